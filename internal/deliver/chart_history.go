package deliver

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// conclude stores a deployed revision, and settles what earlier ones have left. Each part can be done twice.
func (in *installation) conclude(ctx context.Context, objects []*parcel) error {
	if err := in.save(ctx, objects...); err != nil {
		return err
	}
	var former []*unstructured.Unstructured
	var retired []*parcel
	var kept []v1beta1.ManagedResource
	var pruned []live.Ref
	for i, revision := range in.History {
		ref := helm.RecordRef(in.Cluster, in.release, revision.Version)
		if len(in.History)-i >= in.MaxHistory {
			pruned = append(pruned, ref)
		} else if revision.Owned {
			kept = append(kept, in.listing(ref, false))
		}
		if revision.IsRetired() {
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
		record.Retire()
		secret, err := record.Secret()
		if err != nil {
			return err
		}
		retired = append(retired, in.listed(secret))
	}
	// A record says what its revision has applied only for as long as it counts as deployed.
	if err := in.sortLeftovers(ctx, former); err != nil {
		return err
	}
	if err := in.retireRecords(ctx, retired, kept); err != nil {
		return err
	}
	return in.drop(ctx, pruned)
}

// readRecord returns nil if the record is gone or damaged.
func (in *installation) readRecord(ctx context.Context, revision helm.Revision) (*helm.Record, error) {
	object, err := in.read(ctx, helm.RecordRef(in.Cluster, in.release, revision.Version))
	if object == nil {
		return nil, err
	}
	record, _ := helm.ReadRecord(object.JSON)
	return record, nil
}

// retireRecords leaves the earlier records listed, with no manifest to be repaired toward.
func (in *installation) retireRecords(ctx context.Context, retired []*parcel, kept []v1beta1.ManagedResource) error {
	before := in.recorded()
	if err := in.ship(ctx, retired...); err != nil {
		return err
	}
	if err := in.list(ctx, in.unlisted(kept...)); err != nil {
		return err
	}
	for key, entry := range in.recorded() {
		if old, found := before[key]; found && !tracker.HasCompanion(entry) && key.IsHelmRecord() {
			if err := in.removeCompanion(ctx, in.trackerRevision(), old); err != nil {
				return err
			}
		}
	}
	return nil
}

// sortLeftovers keeps what hooks and groundwork have made, as Helm does, and drops the objects that the manifest has lost
// and the Jobs and Pods of earlier revisions' hooks.
func (in *installation) sortLeftovers(ctx context.Context, former []*unstructured.Unstructured) error {
	objects, err := in.Record.Objects()
	if err != nil {
		return err
	}
	settled, hooks := in.keysOfObjects(objects), sets.New[live.Key]()
	for _, p := range in.objects {
		settled.Insert(p.manifest.Ref.Key)
	}
	for _, hook := range slices.Concat(in.before, in.after) {
		hooks.Insert(in.refOf(hook.Object).Key)
	}
	var kept []v1beta1.ManagedResource
	var dropped []live.Ref
	for _, entry := range entriesIn(in.Ledger.All()) {
		ref := live.RefFrom(entry.ClusterObjectReference)
		if !in.isOfRelease(entry) || settled.Has(ref.Key) || ref.IsHelmRecord() {
			continue
		}
		switch settled.Insert(ref.Key); {
		case !tracker.NotesOf(entry).Listed || helm.Runs(ref.GroupKind) && !hooks.Has(ref.Key):
			dropped = append(dropped, ref)
		case !entry.Deleted:
			kept = append(kept, in.listing(ref, entry.SkipGC))
		}
	}
	for _, ref := range in.refsOf(former) {
		if !settled.Has(ref.Key) {
			dropped = append(dropped, ref)
		}
	}
	if err := in.list(ctx, in.unlisted(kept...)); err != nil {
		return err
	}
	return in.drop(ctx, dropped)
}

// refsOf leaves out the objects that the Application could not touch.
func (in *installation) refsOf(objects []*unstructured.Unstructured) (refs []live.Ref) {
	for _, object := range objects {
		if ref, err := in.shared.Applier.Permit(in.owner(), in.refOf(object)); err == nil {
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

// drop leaves objects to the sweep that follows a successful run. Those that only Helm has ever owned become the
// Application's first, so that the sweep protects them like any others.
func (in *installation) drop(ctx context.Context, refs []live.Ref) error {
	if len(refs) == 0 {
		return nil
	}
	tracked, doomed := keysOf(in.Ledger.All()), sets.New[live.Key]()
	var aside []v1beta1.ManagedResource
	for _, ref := range refs {
		if doomed.Insert(ref.Key); tracked.Has(ref.Key) {
			continue
		}
		object, err := in.shared.Cluster.Fetch(in.AsApplication(ctx), ref)
		switch {
		case object == nil || object.Helm.Release != in.release:
		case object.Owner == in.owner():
			aside = append(aside, in.listing(ref, false))
		case object.Owner.Name == "" && !object.Helm.Keep:
			if in.Rules().For(policy.SubjectOf(policy.Heading(object.JSON))).ReadOnly {
				continue
			}
			labels := map[string]string{oam.LabelAppName: in.App.Name, oam.LabelAppNamespace: in.App.Namespace}
			if in.head.entry.Component != "" {
				labels[oam.LabelComponent] = in.head.entry.Component // for garbage-collect rules to select
			}
			_, err = in.shared.Applier.Amend(in.AsApplication(ctx), ref, object, apply.Amendment{Labels: labels})
			aside = append(aside, in.listing(ref, false))
		}
		if err != nil {
			return err
		}
	}
	if t := in.Ledger.Current(in.Run); t != nil {
		for _, entry := range t.Entries {
			if entry.Component == in.head.entry.Component && doomed.Has(tracker.KeyOf(entry)) && (in.isOfRelease(entry) || entry.Trait == in.head.entry.Trait && !tracker.IsNoted(entry)) {
				aside = append(aside, entry)
			}
		}
	}
	defer in.forgetDerived()
	return in.Ledger.SetAside(ctx, in.Run, aside)
}
