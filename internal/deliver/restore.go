package deliver

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"mizzen.dev/mizzen/internal/deliver/companion"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Recorder keeps a delivery's trackers true between applies: it restores lost ones, and records what has become of Jobs and clusters.
type Recorder struct{ d *Delivery }

// Restore writes the run's records again if someone has removed any. applied returns the instances that the run has applied
// and that can be rendered again; that writes to no object that is already as wanted.
func (r *Recorder) Restore(ctx context.Context, applied func() []render.Instance) error {
	if err := r.d.trackers.ReplaceDeleted(ctx, r.d.Target.Run); err != nil {
		return err
	}
	// The cache also loses a tracker when another program gives it the label of another shard.
	if len(r.untracked()) > 0 {
		if err := r.d.trackers.Reload(ctx); err != nil {
			return err
		}
	}
	lost, err := r.hasLostRecords(ctx)
	if err != nil {
		return err
	}
	if !lost {
		if r.d.trackers.All().Root() == nil && r.d.Target.Rules().HasObjectRules() {
			return r.updateRoot(ctx, false)
		}
		return nil
	}
	if err := r.d.applyAgain(ctx, applied(), true); err != nil {
		return err
	}
	// What cannot be rendered stays tracked, without a manifest, so that it still has a health and is cleaned up.
	// Its protections follow from the live object, so one that cannot be read is left for a later try.
	var entries []inventory.Entry
	var unread outages
	for _, entry := range r.untracked() {
		object, err := r.d.shared.Cluster.Get(ctx, inventory.RefOf(entry))
		if err != nil && !meta.IsNoMatchError(err) {
			unread.add(fmt.Errorf("reading %s, which no tracker lists: %w", inventory.RefOf(entry), err))
			continue
		}
		entries = append(entries, restoredEntry(r.d.Target, entry, object, cluster.TenantOf(ctx) != nil))
	}
	return errors.Join(r.d.trackers.Record(ctx, r.d.Target.Run, entries), unread.err("tracked again"))
}

// restoredEntry completes an entry that only status had from its live object, which may be nil.
func restoredEntry(target *revision.Target, entry inventory.Entry, object *live.Object, leastPrivilege bool) inventory.Entry {
	// Whoever wrote this into status could supply a companion or a Helm release's record too, and have it applied as the author.
	unverified := leastPrivilege && inventory.HasCompanion(entry)
	if unverified && (object == nil || object.Owner != target.Owner()) {
		return inventory.WithMetadata(entry, inventory.Metadata{Unmanaged: true})
	}
	if object == nil {
		return entry
	}
	partial := policy.PartialObject(object.JSON)
	subject := policy.SubjectOf(partial)
	if subject.OAMType != "" {
		entry.Component, entry.Trait = subject.Component, subject.TraitType
	}
	metadata := inventory.Metadata{PolicyMarks: inventory.MarksOf(target.Rules(), partial)}
	if unverified {
		metadata.Digest = companion.DigestOfNothing
	}
	entry.SkipGC = target.Rules().For(subject).IsOrphaned()
	return inventory.WithMetadata(entry, metadata)
}

// KeepTrackers is Restore for an Application without an author. It takes nothing from status or from a revision, which tenants
// can write, so it only reports a tracker that is gone.
func (r *Recorder) KeepTrackers(ctx context.Context) error {
	if err := r.d.trackers.ReplaceDeleted(ctx, r.d.Target.Run); err != nil {
		return err
	}
	if lost := r.untracked(); len(lost) > 0 {
		return fmt.Errorf("no tracker lists %s, and none is written: %w", inventory.RefOf(lost[0]), cluster.ErrNoIdentity)
	}
	return nil
}

// MigrateCompanions brings the companions and digests that Mizzen 0.1 or vela-core stored up to today's format.
func (r *Recorder) MigrateCompanions(ctx context.Context) error {
	return r.d.companions.Migrate(ctx, r.d.trackers, r.d.Client.read)
}

// Reapply applies instances once more. A rollback needs that if apply-once has left the good run without manifests.
func (d *Delivery) Reapply(ctx context.Context, instances []render.Instance) error {
	return d.applyAgain(ctx, instances, false)
}

// Reinstall renders, records and applies the instances of a revision whose manifests no tracker has any more. It starts no Job.
func (d *Delivery) Reinstall(ctx context.Context, instances []render.Instance) []Result {
	again := d.For(d.Target)
	again.reinstalls = true
	return again.repeat(ctx, instances, false)
}

func (d *Delivery) applyAgain(ctx context.Context, instances []render.Instance, restores bool) error {
	for _, result := range d.repeat(ctx, instances, restores) {
		if result.Err != nil {
			return result.Err
		}
	}
	return nil
}

func (d *Delivery) repeat(ctx context.Context, instances []render.Instance, restores bool) []Result {
	b, requests := d.newBatch(len(instances)), make([]Request, len(instances))
	b.repeats, b.restores = true, restores
	for i, instance := range instances {
		requests[i].Instance = instance
	}
	return b.applyInStages(ctx, requests)
}

func (r *Recorder) hasLostRecords(ctx context.Context) (bool, error) {
	t := r.d.Inventory().Current
	if t == nil || len(r.untracked()) > 0 {
		return true, nil
	}
	if r.d.Target.OmitsManifests() {
		return false, nil
	}
	for _, entry := range inventory.LastOfEach(t.Entries) {
		if inventory.HasCompanion(entry) && !entry.Deleted && inventory.IsOfComponent(entry) {
			if manifest, err := r.d.companions.Manifest(ctx, t, entry); err != nil || manifest.JSON == nil {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// untracked returns the objects that status says the run applied, and that its trackers do not list.
func (r *Recorder) untracked() []inventory.Entry {
	return r.d.Inventory().Untracked(r.d.trackers.ListedInStatus())
}
