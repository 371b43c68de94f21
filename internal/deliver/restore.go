package deliver

import (
	"cmp"
	"context"
	"fmt"

	"mizzen.dev/mizzen/internal/deliver/companion"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Restore writes the run's records again if someone has removed any. applied returns the instances that the run has applied
// and that can be rendered again; that writes to no object that is already as wanted.
func (d *Delivery) Restore(ctx context.Context, applied func() []render.Instance) error {
	if err := d.trackers.ReplaceDeleted(ctx, d.Target.Run); err != nil {
		return err
	}
	lost, err := d.hasLostRecords(ctx)
	if err != nil {
		return err
	}
	if !lost {
		if d.trackers.All().Root() == nil && d.Target.Rules().HasObjectRules() {
			return d.updateRoot(ctx, false)
		}
		return nil
	}
	if err := d.applyAgain(ctx, applied(), true); err != nil {
		return err
	}
	// What cannot be rendered stays tracked, without a manifest, so that it still has a health and is cleaned up.
	entries := d.untracked()
	for i, entry := range entries {
		object, _ := d.shared.Cluster.Peek(ctx, inventory.RefOf(entry))
		entries[i] = restoredEntry(d.Target, entry, object, cluster.TenantOf(ctx) != nil)
	}
	return d.trackers.Record(ctx, d.Target.Run, entries)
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
	heading := policy.PartialObject(object.JSON)
	subject := policy.SubjectOf(heading)
	if subject.OAMType != "" {
		entry.Component, entry.Trait = subject.Component, subject.TraitType
	}
	metadata := inventory.Metadata{PolicyMarks: inventory.MarksOf(target.Rules(), heading)}
	if unverified {
		metadata.Digest = companion.DigestOfNothing
	}
	entry.SkipGC = target.Rules().For(subject).IsOrphaned()
	return inventory.WithMetadata(entry, metadata)
}

// KeepTrackers is Restore for an Application without an author. It takes nothing from status or from a revision, which tenants
// can write, so it only reports a tracker that is gone.
func (d *Delivery) KeepTrackers(ctx context.Context) error {
	if err := d.trackers.ReplaceDeleted(ctx, d.Target.Run); err != nil {
		return err
	}
	if lost := d.untracked(); len(lost) > 0 {
		return fmt.Errorf("no tracker lists %s, and none is written: %w", inventory.RefOf(lost[0]), cluster.ErrNoIdentity)
	}
	return nil
}

// MigrateCompanions brings the companions and digests that Mizzen 0.1 or vela-core stored up to today's format.
func (d *Delivery) MigrateCompanions(ctx context.Context) error {
	return d.companions.Migrate(ctx, d.trackers, d.Client.read)
}

// Reapply applies instances once more. A rollback needs that if apply-once has left the good run without manifests.
func (d *Delivery) Reapply(ctx context.Context, instances []render.Instance) error {
	return d.applyAgain(ctx, instances, false)
}

func (d *Delivery) applyAgain(ctx context.Context, instances []render.Instance, restores bool) error {
	b, requests := d.newBatch(len(instances)), make([]Request, len(instances))
	b.repeats, b.restores = true, restores
	for i, instance := range instances {
		requests[i].Instance = instance
	}
	b.applyInStages(ctx, requests)
	return cmp.Or(b.errs...)
}

func (d *Delivery) hasLostRecords(ctx context.Context) (bool, error) {
	t := d.Inventory().Current
	if t == nil || len(d.untracked()) > 0 {
		return true, nil
	}
	if d.Target.OmitsManifests() {
		return false, nil
	}
	for _, entry := range inventory.LastOfEach(t.Entries) {
		if inventory.HasCompanion(entry) && !entry.Deleted && inventory.IsOfComponent(entry) {
			if manifest, err := d.companions.Manifest(ctx, t, entry); err != nil || manifest.JSON == nil {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// untracked returns the objects that status says the run applied, and that its trackers do not list.
func (d *Delivery) untracked() []inventory.Entry {
	return d.Inventory().Untracked(d.trackers.ListedInStatus())
}
