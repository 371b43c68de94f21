package deliver

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Restore writes the run's records again if someone has removed any. delivered are the units that the run has
// applied so far and that can be rendered again; that writes to no object that is already as wanted.
func (d *Delivery) Restore(ctx context.Context, delivered []Unit) error {
	if err := d.Ledger.Rescue(ctx, d.Run); err != nil {
		return err
	}
	if lost, err := d.hasLostRecords(ctx); err != nil {
		return err
	} else if !lost {
		return d.restoreRoot(ctx)
	}
	d.restoring = true
	err := d.dispatchAll(ctx, delivered)
	if d.restoring = false; err != nil {
		return err
	}
	// What cannot be rendered stays tracked, without a manifest, so that it is still judged and cleaned up.
	entries := d.unrecorded()
	for i, entry := range entries {
		object, _ := d.shared.Cluster.Peek(ctx, live.RefFrom(entry.ClusterObjectReference))
		isOwned := object != nil && object.Owner == d.owner()
		// Whoever wrote this into status could supply a companion or a release's record too, and have it applied as the author.
		unverified := cluster.TenantOf(ctx) != nil && tracker.HasCompanion(entry)
		if unverified && !isOwned {
			entries[i].FieldPath = (&tracker.Notes{Listed: true}).FieldPath()
			continue
		}
		if object == nil {
			continue
		}
		heading := policy.Heading(object.JSON)
		subject := policy.SubjectOf(heading)
		if subject.OAMType != "" {
			entries[i].Component, entries[i].Trait = subject.Component, subject.TraitType
		}
		treatment := d.Rules().For(subject)
		notes := tracker.Notes{Marks: d.marksOf(heading, treatment)}
		if unverified {
			notes.Digest = digestOfNothing
		}
		entries[i].FieldPath, entries[i].SkipGC = notes.FieldPath(), treatment.Spared()
	}
	if len(entries) > 0 {
		d.forgetDerived()
	}
	return d.Ledger.Record(ctx, d.Run, entries)
}

func (d *Delivery) restoreRoot(ctx context.Context) error {
	if d.Ledger.Root() != nil || !d.Rules().SinglesOut() {
		return nil
	}
	return d.updateRoot(ctx, false)
}

// Redeliver applies units once more if apply-once has left the run without manifests. A rollback needs that.
func (d *Delivery) Redeliver(ctx context.Context, units []Unit) error {
	if !d.omitsManifests() {
		return nil
	}
	return d.dispatchAll(ctx, units)
}

func (d *Delivery) dispatchAll(ctx context.Context, units []Unit) error {
	orders := make([]Order, len(units))
	for i, unit := range units {
		orders[i].Unit = unit
	}
	for _, receipt := range d.Dispatch(ctx, orders) {
		if receipt.Err != nil {
			return receipt.Err
		}
	}
	return nil
}

func (d *Delivery) hasLostRecords(ctx context.Context) (bool, error) {
	t := d.Ledger.Current(d.Run)
	if t == nil || len(d.unrecorded()) > 0 {
		return true, nil
	}
	if d.omitsManifests() {
		return false, nil
	}
	for _, entry := range lastEntries(t) {
		if tracker.HasCompanion(entry) && !entry.Deleted && entry.Component != "" && entry.Creator != creatorPolicy {
			if manifest, err := d.loadCompanion(ctx, t.Revision(), entry); err != nil || manifest.JSON == nil {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// unrecorded returns the objects that status says the run applied, and that its trackers do not list.
func (d *Delivery) unrecorded() []v1beta1.ManagedResource {
	recorded := keysOf(append(d.staying(), slices.DeleteFunc(d.Ledger.All(), func(t *tracker.Tracker) bool { return !t.IsSetAside() })...))
	return slices.DeleteFunc(d.listedInStatus(), func(entry v1beta1.ManagedResource) bool { return recorded.Has(tracker.KeyOf(entry)) })
}

func (d *Delivery) listedInStatus() []v1beta1.ManagedResource {
	entries := make([]v1beta1.ManagedResource, 0, len(d.App.Status.AppliedResources))
	for _, applied := range d.App.Status.AppliedResources {
		if d.shared.Cluster.Fleet().IsAbandoned(applied.Cluster) {
			continue
		}
		if d.shared.Cluster.HasStrayNamespace(applied) {
			applied.Namespace = ""
		}
		entries = append(entries, v1beta1.ManagedResource{ClusterObjectReference: live.RefFrom(applied).Stored()})
	}
	return entries
}

func keysOf(trackers []*tracker.Tracker) sets.Set[live.Key] {
	keys := sets.New[live.Key]()
	for _, t := range trackers {
		for _, entry := range t.Entries {
			keys.Insert(tracker.KeyOf(entry))
		}
	}
	return keys
}
