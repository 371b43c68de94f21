package deliver

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// Remaining are the objects that a removal has not got rid of yet.
type Remaining struct {
	// Deleting are on their way, or wait for those before them.
	Deleting []live.Ref
	// NeedsPolling says that no event may come when the removal of one of those can go on.
	NeedsPolling bool
	// Unconfirmed wait for a person.
	Unconfirmed []*prune.UnconfirmedError
	// Serving counts those that stay because the run may not have reached them.
	Serving int
}

// remover carries out a prune.Plan.
type remover struct {
	d     *Delivery
	plan  prune.Plan
	items []*item
}

// item is how far the removal of one object has got.
type item struct {
	prune.Object
	tried, done bool
	// closed says that err is from a ClusterCheck, which sees to the next try.
	closed bool
	err    error
}

// remove removes the objects of a plan, and then its trackers.
func (d *Delivery) remove(ctx context.Context, plan prune.Plan) (Remaining, error) {
	r := &remover{d: d, plan: plan}
	for _, object := range plan.Objects {
		r.items = append(r.items, &item{Object: object})
	}
	r.spareContents(ctx)
	r.holdOnClosedClusters(ctx)
	r.removeInOrder(ctx)
	r.findLaterHolds(ctx)

	remaining := Remaining{Serving: len(plan.Serving)}
	var waiting []live.Ref
	var failures outages
	left, told := map[live.Key]prune.Removal{}, sets.New[string]()
	for _, it := range slices.DeleteFunc(r.items, func(it *item) bool { return it.done }) {
		left[it.Ref.Key] = it.removal()
		switch unconfirmed, held := errors.AsType[*prune.UnconfirmedError](it.err); {
		case held:
			remaining.Unconfirmed = append(remaining.Unconfirmed, unconfirmed)
		case it.Passive && it.err == nil:
		case !it.tried:
			waiting = append(waiting, it.Ref)
		default:
			remaining.Deleting = append(remaining.Deleting, it.Ref)
			remaining.NeedsPolling = remaining.NeedsPolling || r.needsPolling(ctx, it)
			if !it.closed || !told.Has(it.Ref.Cluster) {
				failures.add(it.err)
			}
			if it.closed {
				told.Insert(it.Ref.Cluster)
			}
		}
	}
	if len(remaining.Deleting) > 0 {
		remaining.Deleting = append(remaining.Deleting, waiting...)
	}
	for _, err := range r.removeTrackers(ctx, left) {
		failures.add(err)
	}
	return remaining, failures.err("removed")
}

// needsPolling is false for an object whose watch will tell of its end, as while a finalizer holds it. It is false after a
// failure too, which is tried again with a back-off.
func (r *remover) needsPolling(ctx context.Context, it *item) bool {
	if it.err != nil {
		return apply.IsWaiting(it.err) && !it.closed // a chart's hook has a time limit
	}
	object, _ := r.d.shared.Cluster.Peek(cluster.WithoutTenant(ctx), it.Ref)
	return object == nil || !object.Deleting || !object.IsHeldBy(r.d.Target.Owner())
}

func (r *remover) spareContents(ctx context.Context) {
	removals := make([]*prune.Removal, len(r.items))
	for i, it := range r.items {
		removals[i] = &it.Removal
	}
	failures := r.d.shared.Applier.ProtectContents(r.d.Client.AsApplication(ctx), r.d.Target.Owner(), removals, r.plan.Staying, r.plan.Lasting)
	for _, it := range r.items {
		it.err = failures[it.Ref.Key]
		it.tried = it.err != nil
	}
}

// holdOnClosedClusters holds what a release prunes.
func (r *remover) holdOnClosedClusters(ctx context.Context) {
	for _, it := range r.items {
		if it.tried || it.Passive {
			continue
		}
		if err := r.d.CheckCluster(ctx, it.Ref.Cluster); err != nil {
			it.tried, it.closed, it.err = true, true, err
		}
	}
}

// removeInOrder goes in rounds, each of the objects that no remaining one needs. Without an order, that is all at once.
func (r *remover) removeInOrder(ctx context.Context) {
	dependencies, charts := prune.Order(r.d.Target), r.findUninstalls()
	for {
		var present []string
		for _, it := range r.items {
			if !it.done && !it.Passive {
				present = append(present, it.Components...)
			}
		}
		needed := dependencies.NeededBy(present)
		// An object that a component and its dependent both render goes with the dependent.
		due := slices.DeleteFunc(slices.Clone(r.items), func(it *item) bool {
			return it.tried || len(it.Components) > 0 && needed.HasAll(it.Components...)
		})
		due = r.runDeleteHooks(ctx, charts, due)
		if len(due) == 0 {
			return
		}
		forEach(len(due), r.d.shared.Concurrency, func(i int) {
			it := due[i]
			it.tried = true
			if member := it.Ref.Cluster; r.d.absent.Has(member) {
				it.err = r.d.shared.Cluster.Fleet().Health(member)
			} else {
				it.done, it.err = r.d.Client.remove(ctx, it.Removal)
			}
		})
	}
}

// findLaterHolds looks at the objects whose turn has not come because of a hold, so that one confirmation can cover them all.
func (r *remover) findLaterHolds(ctx context.Context) {
	if !slices.ContainsFunc(r.items, func(it *item) bool { return prune.IsUnconfirmed(it.err) }) {
		return
	}
	for _, it := range r.items {
		if it.tried {
			continue
		}
		// An error will show when the object's turn comes.
		if preview, _ := r.d.Client.previewRemoval(ctx, it.Removal); preview.Unconfirmed != nil {
			it.err = preview.Unconfirmed
		}
	}
}

// removeTrackers cuts down the trackers that have objects left, and then deletes the others. Each loses first those of its
// companions that no other tracker reads.
func (r *remover) removeTrackers(ctx context.Context, left map[live.Key]prune.Removal) (errs []error) {
	var unneeded []string
	cut := func(t *inventory.Tracker) error {
		entries := r.plan.EntriesLeft(t, left)
		if len(entries) == 0 {
			unneeded = append(unneeded, t.Name())
			return nil
		}
		if err := r.d.removeCompanions(ctx, t, r.plan.Serving); err != nil {
			return err
		}
		return r.d.trackers.Cut(ctx, t, entries)
	}
	for _, t := range r.plan.Trackers {
		if err := cut(r.d.trackers.All().Named(t.Name())); err != nil {
			errs = append(errs, err)
		}
	}
	if len(errs) > 0 {
		return errs // a protection may not have reached the tracker that is to keep it
	}
	for _, name := range unneeded {
		t := r.d.trackers.All().Named(name)
		err := r.d.removeCompanions(ctx, t, r.plan.Serving)
		if err == nil {
			err = r.d.trackers.Drop(ctx, t)
		}
		errs = append(errs, err)
	}
	return errs
}

// removeCompanions removes those of a tracker that no other tracker reads, except the ones of the objects in kept.
func (d *Delivery) removeCompanions(ctx context.Context, t *inventory.Tracker, kept sets.Set[live.Key]) error {
	prefix := d.companions.PrefixOf(t)
	inUse := d.trackers.All().Where(func(other *inventory.Tracker) bool { return other != t && d.companions.PrefixOf(other) == prefix }).Keys()
	for _, entry := range inventory.LastOfEach(t.Entries) {
		if key := inventory.KeyOf(entry); !inUse.Has(key) && !kept.Has(key) {
			if err := d.companions.Remove(ctx, prefix, entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// removal has the protection that held the object too, which only the live object may have shown.
func (it *item) removal() prune.Removal {
	removal := it.Removal
	if unconfirmed, held := errors.AsType[*prune.UnconfirmedError](it.err); held && unconfirmed.Reason == policy.HoldProtected {
		removal.Protected = true
	}
	return removal
}
