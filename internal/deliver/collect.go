package deliver

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Leftovers are the objects that a collection has not got rid of yet.
type Leftovers struct {
	// Deleting are on their way, or wait for those before them.
	Deleting []live.Ref
	// Unconfirmed wait for a person.
	Unconfirmed []*apply.UnconfirmedError
	// Serving counts those that stay because the run may not have reached them.
	Serving int
}

// IsEmpty reports whether the collection has ended.
func (l Leftovers) IsEmpty() bool { return len(l.Deleting)+len(l.Unconfirmed) == 0 }

// collection is the objects of some trackers on their way out.
type collection struct {
	*Delivery
	trackers []*tracker.Tracker
	items    []*item
	// serving are objects of the trackers that are still wanted, and still repaired.
	serving sets.Set[live.Key]
	// wanted are the objects of the trackers that stay. remaining has their keys, and those that are serving.
	wanted    twins
	remaining sets.Set[live.Key]
	// lasting are those of them that outlive revisions.
	lasting sets.Set[live.Key]
}

type item struct {
	apply.Removal
	components  []string
	tried, done bool
	err         error
}

// newCollection lists each object of entries once.
func (d *Delivery) newCollection(trackers []*tracker.Tracker, entries []v1beta1.ManagedResource) *collection {
	c := &collection{Delivery: d, trackers: trackers}
	byObject := map[live.Key][]v1beta1.ManagedResource{}
	for _, entry := range entries {
		byObject[tracker.KeyOf(entry)] = append(byObject[tracker.KeyOf(entry)], entry)
	}
	for _, entry := range entries {
		ref := live.RefFrom(entry.ClusterObjectReference)
		if own := byObject[ref.Key]; own != nil {
			delete(byObject, ref.Key)
			next := &item{Removal: d.removalOf(ref, own)}
			for _, entry := range own {
				if entry.Component != "" {
					next.components = append(next.components, entry.Component)
				}
			}
			c.items = append(c.items, next)
		}
	}
	return c
}

// run removes the objects, and retires the trackers.
func (c *collection) run(ctx context.Context) (Leftovers, error) {
	asApplication := c.AsApplication(ctx)
	c.spareContents(asApplication)
	c.removeInOrder(ctx)
	c.findLaterHolds(asApplication)
	leftovers := Leftovers{Serving: len(c.serving)}
	var waiting []live.Ref
	var failures outages
	left := map[live.Key]*item{}
	for _, it := range slices.DeleteFunc(c.items, func(it *item) bool { return it.done }) {
		left[it.Ref.Key] = it
		switch unconfirmed, held := errors.AsType[*apply.UnconfirmedError](it.err); {
		case held:
			leftovers.Unconfirmed = append(leftovers.Unconfirmed, unconfirmed)
		case it.Passive && it.err == nil:
		case !it.tried:
			waiting = append(waiting, it.Ref)
		default:
			leftovers.Deleting = append(leftovers.Deleting, it.Ref)
			failures.add(it.err)
		}
	}
	if len(leftovers.Deleting) > 0 {
		leftovers.Deleting = append(leftovers.Deleting, waiting...)
	}
	for _, t := range c.trackers {
		failures.add(c.retire(ctx, t, left))
	}
	return leftovers, failures.err("removed")
}

func (c *collection) spareContents(ctx context.Context) {
	removals := make([]*apply.Removal, len(c.items))
	for i, it := range c.items {
		removals[i] = &it.Removal
	}
	failures := c.shared.Applier.SpareContents(ctx, c.owner(), removals, c.remaining, c.lasting)
	for _, it := range c.items {
		it.err = failures[it.Ref.Key]
		it.tried = it.err != nil
	}
}

// findLaterHolds looks at the objects whose turn has not come because of a hold, so that one confirmation can cover them all.
func (c *collection) findLaterHolds(ctx context.Context) {
	if !slices.ContainsFunc(c.items, func(it *item) bool { return apply.IsUnconfirmed(it.err) }) {
		return
	}
	for _, it := range c.items {
		if it.tried {
			continue
		}
		// An error will show when the object's turn comes.
		outcome, _ := c.shared.Applier.PreviewRemoval(ctx, c.owner(), it.Removal)
		if outcome.Unconfirmed != nil {
			it.err = outcome.Unconfirmed
		}
	}
}

// removeInOrder goes in waves, each of the objects that no remaining one needs. Without an order, that is all at once.
func (c *collection) removeInOrder(ctx context.Context) {
	dependencies, releases, asApplication := c.dependencies(), c.findUninstalls(), c.AsApplication(ctx)
	for {
		var present []string
		for _, it := range c.items {
			if !it.done && !it.Passive {
				present = append(present, it.components...)
			}
		}
		needed := dependencies.NeededBy(present)
		// An object that a component and its dependent both render goes with the dependent.
		due := slices.DeleteFunc(slices.Clone(c.items), func(it *item) bool {
			return it.tried || len(it.components) > 0 && needed.HasAll(it.components...)
		})
		due = c.runDeleteHooks(ctx, releases, due)
		if len(due) == 0 {
			return
		}
		c.forEach(len(due), func(i int) {
			due[i].tried = true
			due[i].done, due[i].err = c.remove(asApplication, due[i].Removal)
		})
	}
}

func (c *collection) remove(ctx context.Context, removal apply.Removal) (done bool, err error) {
	if name := removal.Ref.Cluster; c.absent.Has(name) {
		return false, c.shared.Cluster.Fleet().Health(name)
	}
	if wanted, err := c.wanted.include(ctx, c.shared.Cluster, removal.Ref); wanted || err != nil {
		return wanted, err
	}
	return c.shared.Applier.Remove(ctx, c.owner(), removal)
}

func (c *collection) dependencies() policy.Dependencies {
	if !slices.ContainsFunc(c.guards(), func(rules *policy.Rules) bool { return rules.ByDependency }) {
		return nil
	}
	return policy.DependenciesOf(c.components())
}

func (d *Delivery) components() []v1beta1.Component {
	if d.Revision == nil {
		return d.App.Spec.Components
	}
	return d.Revision.Snapshot.Application.Spec.Components
}

// retire deletes a tracker, after those of its companions that no other tracker reads. While any of its objects
// are left, it is cut down to a bare list of those, so that nothing that was swept can be repaired back.
func (c *collection) retire(ctx context.Context, t *tracker.Tracker, left map[live.Key]*item) error {
	inUse := keysOf(slices.DeleteFunc(c.Ledger.All(), func(other *tracker.Tracker) bool { return other == t || c.shelfOf(other) != c.shelfOf(t) }))
	for _, entry := range lastEntries(t) {
		if key := tracker.KeyOf(entry); !inUse.Has(key) && !c.serving.Has(key) {
			if err := c.removeCompanion(ctx, c.shelfOf(t), entry); err != nil {
				return err
			}
		}
	}
	var remaining []v1beta1.ManagedResource
	for _, entry := range t.Entries {
		key := tracker.KeyOf(entry)
		if it := left[key]; it != nil {
			entry.Raw = nil
			entry.SkipGC = entry.SkipGC || it.Orphan // what made it so may not be seen again
			if unconfirmed, held := errors.AsType[*apply.UnconfirmedError](it.err); held && unconfirmed.Reason == policy.HoldProtected {
				notes := tracker.NotesOf(entry)
				notes.Protected = true // the policy may be newer than the entry, and may go again
				entry.FieldPath = notes.FieldPath()
			}
		} else if !c.serving.Has(key) {
			continue
		}
		remaining = append(remaining, entry)
	}
	if len(remaining) > 0 {
		return c.Ledger.Cut(ctx, t, remaining)
	}
	return c.Ledger.Drop(ctx, t)
}
