package deliver

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/tracker"
)

// Restore writes the run's records again if someone has removed any. delivered are the units that the run has
// applied so far and that can be rendered again; that writes to no object that is already as wanted.
func (d *Delivery) Restore(ctx context.Context, delivered []Unit) error {
	if err := d.Ledger.Rescue(ctx, d.Run); err != nil {
		return err
	}
	if lost, err := d.hasLostRecords(ctx); err != nil || !lost {
		return err
	}
	orders := make([]Order, len(delivered))
	for i, unit := range delivered {
		orders[i].Unit = unit
	}
	for _, receipt := range d.Dispatch(ctx, orders) {
		if receipt.Err != nil {
			return receipt.Err
		}
	}
	// What cannot be rendered stays tracked, without a manifest, so that it is still judged and cleaned up.
	entries := d.unrecorded()
	for i, entry := range entries {
		object, _ := d.shared.Cluster.Peek(ctx, live.RefFrom(entry.ClusterObjectReference))
		var labelled metav1.PartialObjectMetadata
		if object != nil && json.Unmarshal(object.JSON, &labelled) == nil && labelled.Labels[oam.LabelResourceType] != "" {
			entries[i].Component, entries[i].Trait = labelled.Labels[oam.LabelComponent], labelled.Labels[oam.LabelTraitType]
		}
	}
	if len(entries) > 0 {
		d.forgetDerived()
	}
	return d.Ledger.Record(ctx, d.Run, entries)
}

func (d *Delivery) hasLostRecords(ctx context.Context) (bool, error) {
	t := d.Ledger.Current(d.Run)
	if t == nil || len(d.unrecorded()) > 0 {
		return true, nil
	}
	for _, entry := range lastEntries(t) {
		if ref := live.RefFrom(entry.ClusterObjectReference); tracker.HasCompanion(entry) && !entry.Deleted && entry.Component != "" && entry.Creator != creatorPolicy {
			if manifest, err := d.loadCompanion(ctx, t.Revision(), ref); err != nil || manifest.JSON == nil {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// unrecorded returns the objects that status says the run applied, and that its trackers do not list.
func (d *Delivery) unrecorded() []v1beta1.ManagedResource {
	recorded := keysOf(d.staying())
	return slices.DeleteFunc(d.listedInStatus(), func(entry v1beta1.ManagedResource) bool { return recorded.Has(tracker.KeyOf(entry)) })
}

func (d *Delivery) listedInStatus() []v1beta1.ManagedResource {
	entries := make([]v1beta1.ManagedResource, len(d.App.Status.AppliedResources))
	for i, applied := range d.App.Status.AppliedResources {
		if d.shared.Cluster.HasStrayNamespace(applied) {
			applied.Namespace = ""
		}
		entries[i].ClusterObjectReference = live.RefFrom(applied).Stored()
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
