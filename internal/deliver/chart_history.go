package deliver

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// conclude stores a deployed revision, and settles what earlier ones have left. Each part can be done twice.
func (in *installation) conclude(ctx context.Context, objects []*rendered) error {
	if err := in.save(ctx, objects...); err != nil {
		return err
	}
	var former []*unstructured.Unstructured
	var retired []*rendered
	var kept []inventory.Entry
	var pruned []live.Ref
	for i, revision := range in.History {
		ref := helm.RecordRef(in.Cluster, in.release, revision.Version)
		if len(in.History)-i >= in.MaxHistory {
			pruned = append(pruned, ref)
		} else if revision.Owned {
			kept = append(kept, in.unmanagedEntry(ref, false))
		}
		if revision.IsFinal() {
			continue
		}
		record, err := in.readRecord(ctx, revision)
		if err != nil {
			return err
		}
		if record == nil {
			continue
		}
		if record.IsDeployed() {
			objects, _ := record.Objects() // what cannot be read cannot be cleaned up
			former = append(former, objects...)
		}
		record.Supersede()
		secret, err := record.Secret()
		if err != nil {
			return err
		}
		retired = append(retired, in.unmanaged(secret))
	}
	// A record says what its revision has applied only for as long as it counts as deployed.
	if err := in.sortEarlierObjects(ctx, former); err != nil {
		return err
	}
	if err := in.supersedeRecords(ctx, retired, kept); err != nil {
		return err
	}
	return in.drop(ctx, pruned)
}

// readRecord returns nil if the record is gone or damaged.
func (in *installation) readRecord(ctx context.Context, revision helm.Revision) (*helm.Record, error) {
	object, err := in.d.Client.read(ctx, helm.RecordRef(in.Cluster, in.release, revision.Version))
	if object == nil {
		return nil, err
	}
	record, _ := helm.ReadRecord(object.JSON)
	return record, nil
}

// supersedeRecords leaves the earlier records listed, with no manifest to be repaired toward.
func (in *installation) supersedeRecords(ctx context.Context, retired []*rendered, kept []inventory.Entry) error {
	before := in.d.Inventory().Recorded()
	if err := in.apply(ctx, retired...); err != nil {
		return err
	}
	if err := in.record(ctx, in.unrecorded(kept...)); err != nil {
		return err
	}
	for key, entry := range in.d.Inventory().Recorded() {
		if old, found := before[key]; found && !inventory.HasCompanion(entry) && key.IsHelmRecord() {
			if err := in.d.companions.Remove(ctx, in.d.companionPrefix(), old); err != nil {
				return err
			}
		}
	}
	return nil
}

// sortEarlierObjects keeps what hooks and prerequisites have made, as Helm does, and drops the objects that the manifest has lost
// and the Jobs and Pods of earlier revisions' hooks.
func (in *installation) sortEarlierObjects(ctx context.Context, former []*unstructured.Unstructured) error {
	objects, err := in.Record.Objects()
	if err != nil {
		return err
	}
	settled, hooks := in.keysOfObjects(objects), sets.New[live.Key]()
	for _, o := range in.objects {
		settled.Insert(o.manifest.Ref.Key)
	}
	for _, hook := range slices.Concat(in.before, in.after) {
		hooks.Insert(in.refOf(hook.Object).Key)
	}
	var kept []inventory.Entry
	var dropped []live.Ref
	for _, entry := range in.d.trackers.All().Entries() {
		ref := inventory.RefOf(entry)
		if !in.isOfRelease(entry) || settled.Has(ref.Key) || ref.IsHelmRecord() {
			continue
		}
		settled.Insert(ref.Key)
		switch {
		case !inventory.MetadataOf(entry).Unmanaged || helm.Runs(ref.GroupKind) && !hooks.Has(ref.Key):
			dropped = append(dropped, ref)
		case !entry.Deleted:
			kept = append(kept, in.unmanagedEntry(ref, entry.SkipGC))
		}
	}
	for _, ref := range in.refsOf(former) {
		if !settled.Has(ref.Key) {
			dropped = append(dropped, ref)
		}
	}
	if err := in.record(ctx, in.unrecorded(kept...)); err != nil {
		return err
	}
	return in.drop(ctx, dropped)
}

// refsOf leaves out the objects that the Application could not touch.
func (in *installation) refsOf(objects []*unstructured.Unstructured) (refs []live.Ref) {
	for _, object := range objects {
		if ref, err := in.d.Client.permit(in.refOf(object)); err == nil {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (in *installation) keysOfObjects(objects []*unstructured.Unstructured) sets.Set[live.Key] {
	keys := sets.New[live.Key]()
	for _, ref := range in.refsOf(objects) {
		keys.Insert(ref.Key)
	}
	return keys
}

// drop leaves objects to the pruning that follows a successful run. Those that only Helm has ever owned become the
// Application's first, so that pruning protects them like any others.
func (in *installation) drop(ctx context.Context, refs []live.Ref) error {
	if len(refs) == 0 {
		return nil
	}
	tracked, dropped := in.d.trackers.All().Keys(), sets.New[live.Key]()
	var aside []inventory.Entry
	for _, ref := range refs {
		dropped.Insert(ref.Key)
		if tracked.Has(ref.Key) {
			continue
		}
		object, err := in.d.Client.Fetch(ctx, ref)
		switch {
		case object == nil || object.Helm.Release != in.release:
		case object.Owner == in.d.Target.Owner():
			aside = append(aside, in.unmanagedEntry(ref, false))
		case object.Owner.Name == "" && !object.Helm.Keep:
			if in.d.Target.Rules().For(policy.SubjectOf(policy.PartialObject(object.JSON))).ReadOnly {
				continue
			}
			labels := map[string]string{oam.LabelAppName: in.d.Target.App.Name, oam.LabelAppNamespace: in.d.Target.App.Namespace}
			if in.head.entry.Component != "" {
				labels[oam.LabelComponent] = in.head.entry.Component // for garbage-collect rules to select
			}
			_, err = in.d.Client.amend(ctx, ref, object, apply.Amendment{Labels: labels})
			aside = append(aside, in.unmanagedEntry(ref, false))
		}
		if err != nil {
			return err
		}
	}
	if t := in.d.Inventory().Current; t != nil {
		for _, entry := range t.Entries {
			if entry.Component == in.head.entry.Component && dropped.Has(inventory.KeyOf(entry)) && (in.isOfRelease(entry) || entry.Trait == in.head.entry.Trait && !inventory.HasMetadata(entry)) {
				aside = append(aside, entry)
			}
		}
	}
	return in.d.trackers.SetAside(ctx, in.d.Target.Run, aside)
}
