package deliver

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/apply"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/tracker"
)

// Sweep removes what only earlier runs wanted, and then their trackers. It is for after a successful run.
// Before any object goes, confirm must vouch that the Application is still as this delivery saw it, and the
// trackers are read again from the server. It returns the objects that are not gone yet.
func (d *Delivery) Sweep(ctx context.Context, confirm func(context.Context) error) ([]live.Ref, error) {
	retiring := d.retiring()
	if len(retiring) == 0 {
		return nil, nil
	}
	if len(d.unwanted(retiring)) > 0 {
		if err := confirm(ctx); err != nil {
			return nil, err
		}
		if err := d.reload(ctx); err != nil {
			return nil, err
		}
		retiring = d.retiring()
	}
	if len(d.unrecorded()) > 0 {
		return nil, errors.New("the trackers of earlier runs are kept, because that of the current run is missing or incomplete")
	}
	return d.collect(ctx, retiring, d.unwanted(retiring), false)
}

// TearDown removes everything that a deleted Application has applied, and then its trackers.
// It returns the objects that are not gone yet.
func (d *Deliverer) TearDown(ctx context.Context, app *v1beta1.Application) ([]live.Ref, error) {
	delivery := &Delivery{App: app, shared: d}
	if err := delivery.reload(ctx); err != nil {
		return nil, err
	}
	all := delivery.Ledger.All()
	// Status still names the objects of a tracker that was removed by force.
	entries := append(entriesIn(all), delivery.listedInStatus()...)
	return delivery.collect(ctx, all, entries, slices.Contains(app.Finalizers, oam.FinalizerOrphan))
}

func (d *Delivery) reload(ctx context.Context) error {
	ledger, err := d.shared.Trackers.LoadFresh(ctx, d.App)
	if err == nil {
		d.Ledger = ledger
		d.forgetDerived()
	}
	return err
}

// staying returns the trackers that a successful run keeps.
func (d *Delivery) staying() []*tracker.Tracker {
	current := d.Ledger.Current(d.Run)
	return slices.DeleteFunc(d.Ledger.All(), func(t *tracker.Tracker) bool { return t.IsVersioned() && t != current })
}

func (d *Delivery) retiring() []*tracker.Tracker {
	staying := d.staying()
	return slices.DeleteFunc(d.Ledger.All(), func(t *tracker.Tracker) bool { return slices.Contains(staying, t) })
}

func (d *Delivery) unwanted(retiring []*tracker.Tracker) []v1beta1.ManagedResource {
	wanted := keysOf(d.staying())
	return slices.DeleteFunc(entriesIn(retiring), func(entry v1beta1.ManagedResource) bool { return wanted.Has(tracker.KeyOf(entry)) })
}

// collect removes the objects of entries, and retires the trackers.
func (d *Delivery) collect(ctx context.Context, trackers []*tracker.Tracker, entries []v1beta1.ManagedResource, orphan bool) ([]live.Ref, error) {
	removals := removalsOf(entries, orphan)
	done, errs := make([]bool, len(removals)), make([]error, len(removals))
	asApplication := d.AsApplication(ctx)
	d.forEach(len(removals), func(i int) { done[i], errs[i] = d.shared.Applier.Remove(asApplication, d.owner(), removals[i]) })

	var left []live.Ref
	leftKeys := sets.New[live.Key]()
	for i, removal := range removals {
		if !done[i] {
			left = append(left, removal.Ref)
			leftKeys.Insert(removal.Ref.Key)
		}
	}
	for _, t := range trackers {
		errs = append(errs, d.retire(ctx, t, leftKeys))
	}
	return left, errors.Join(errs...)
}

// retire deletes a tracker, after those of its companions that no other tracker reads. While any of its objects
// are left, it is cut down to a bare list of those, so that nothing that was swept can be repaired back.
func (d *Delivery) retire(ctx context.Context, t *tracker.Tracker, left sets.Set[live.Key]) error {
	inUse := keysOf(slices.DeleteFunc(d.Ledger.All(), func(other *tracker.Tracker) bool { return other == t || other.Revision() != t.Revision() }))
	for _, entry := range lastEntries(t) {
		if key := tracker.KeyOf(entry); tracker.HasCompanion(entry) && !inUse.Has(key) {
			if _, err := d.shared.Applier.Remove(ctx, d.owner(), apply.Removal{Ref: d.companionRef(t.Revision(), key)}); err != nil {
				return err
			}
		}
	}
	var remaining []v1beta1.ManagedResource
	for _, entry := range t.Entries {
		if entry.Raw = nil; left.Has(tracker.KeyOf(entry)) {
			remaining = append(remaining, entry)
		}
	}
	if len(remaining) > 0 {
		return d.Ledger.Rewrite(ctx, t, remaining)
	}
	return d.Ledger.Drop(ctx, t)
}

// removalsOf lists each object once. One entry that spares it is enough.
func removalsOf(entries []v1beta1.ManagedResource, orphan bool) []apply.Removal {
	var removals []apply.Removal
	position := map[live.Key]int{}
	for _, entry := range entries {
		ref := live.RefFrom(entry.ClusterObjectReference)
		if _, listed := position[ref.Key]; !listed {
			position[ref.Key] = len(removals)
			removals = append(removals, apply.Removal{Ref: ref, Orphan: orphan})
		}
		if entry.SkipGC {
			removals[position[ref.Key]].Orphan = true
		}
	}
	return removals
}

func entriesIn(trackers []*tracker.Tracker) []v1beta1.ManagedResource {
	var entries []v1beta1.ManagedResource
	for _, t := range trackers {
		entries = append(entries, t.Entries...)
	}
	return entries
}
