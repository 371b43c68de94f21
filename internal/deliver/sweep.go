package deliver

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Sweep removes what only earlier runs wanted, and then their trackers. It is for after a finished run; failed says that
// this may not have reached all that it wants. Before any object goes, confirm must vouch that the Application is still as
// this delivery saw it, and the trackers are read again from the server.
func (d *Delivery) Sweep(ctx context.Context, failed bool, confirm func(context.Context) error) (Leftovers, error) {
	if len(d.retiring()) == 0 {
		return Leftovers{}, nil
	}
	passive := slices.ContainsFunc(d.guards(), func(rules *policy.Rules) bool { return rules.KeepLegacy })
	if unwanted, _ := d.sortOut(failed); len(unwanted) > 0 && !passive {
		if err := mayDelete(d.guards()...); err != nil {
			return Leftovers{}, err
		}
		if err := confirm(ctx); err != nil {
			return Leftovers{}, err
		}
		if err := d.reload(ctx); err != nil {
			return Leftovers{}, err
		}
	}
	if len(d.unrecorded()) > 0 {
		return Leftovers{}, errors.New("the trackers of earlier runs are kept, because that of the current run is missing or incomplete")
	}
	if err := d.updateRoot(ctx, !failed); err != nil {
		return Leftovers{}, err
	}
	unwanted, serving := d.sortOut(failed)
	if err := d.recordAbsent(ctx, d.Ledger.AbsentClusters(d.Run), unwanted); err != nil {
		return Leftovers{}, err
	}
	pruning, err := d.pruningOf(ctx, unwanted)
	if err != nil {
		return Leftovers{}, err
	}
	c := d.newCollection(d.retiring(), unwanted)
	c.serving, c.wanted, c.remaining = serving, twinsOf(entriesIn(d.staying())), keysOf(d.staying()).Union(serving)
	c.lasting = keysOf(slices.DeleteFunc(d.staying(), (*tracker.Tracker).IsVersioned))
	for _, it := range c.items {
		it.Passive, it.Pruning = passive, pruning
	}
	return c.run(ctx)
}

// TearDown removes everything that a deleted Application has applied, and then its trackers.
// latest is its latest revision, or nil if that is not at hand. orphan releases the objects instead of deleting them.
// gate reviews the delete hooks of its charts.
func (d *Deliverer) TearDown(ctx context.Context, app *v1beta1.Application, latest *revision.Revision, gate Gate, orphan bool) (Leftovers, error) {
	delivery := &Delivery{App: app, Revision: latest, Gate: gate, shared: d}
	if err := delivery.reload(ctx); err != nil {
		return Leftovers{}, err
	}
	if err := delivery.ForgetAbandoned(ctx); err != nil {
		return Leftovers{}, err
	}
	all := delivery.Ledger.All()
	// Status still names the objects of a tracker that was removed by force.
	c := delivery.newCollection(all, append(entriesIn(all), delivery.listedInStatus()...))
	// A fault in the revision does not count, since nobody could mend it now.
	if len(c.items) > 0 && !orphan {
		if err := mayDelete(delivery.book.spec); err != nil {
			return Leftovers{}, err
		}
	}
	for _, it := range c.items {
		it.Orphan = it.Orphan || orphan
	}
	return c.run(ctx)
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

// sortOut divides what only the retiring trackers list into the unwanted, and what a failed run may yet have wanted.
func (d *Delivery) sortOut(failed bool) (unwanted []v1beta1.ManagedResource, serving sets.Set[live.Key]) {
	wanted := keysOf(d.staying())
	unwanted = slices.DeleteFunc(entriesIn(d.retiring()), func(entry v1beta1.ManagedResource) bool { return wanted.Has(tracker.KeyOf(entry)) })
	if !failed {
		return unwanted, nil
	}
	components := d.componentsByName()
	serving = sets.New[live.Key]()
	for _, entry := range unwanted {
		if !d.wasPassedOver(entry, components) {
			serving.Insert(tracker.KeyOf(entry))
		}
	}
	return slices.DeleteFunc(unwanted, func(entry v1beta1.ManagedResource) bool { return serving.Has(tracker.KeyOf(entry)) }), serving
}

func (d *Delivery) componentsByName() map[string]v1beta1.Component {
	components := map[string]v1beta1.Component{}
	for _, component := range d.components() {
		components[component.Name] = component
	}
	return components
}

// wasPassedOver reports whether the run is known not to want an earlier run's object: what made it has left the spec, or
// has been delivered without it.
func (d *Delivery) wasPassedOver(entry v1beta1.ManagedResource, components map[string]v1beta1.Component) bool {
	component, inSpec := components[entry.Component]
	switch {
	case entry.Component == "":
		return false // a step's
	case entry.Creator == creatorPolicy:
		return !slices.ContainsFunc(d.objectPolicies(), func(p v1beta1.ApplicationPolicy) bool { return p.Name == entry.Component })
	case !inSpec:
		return !slices.ContainsFunc(d.Revision.Snapshot.Application.Spec.Policies, func(p v1beta1.ApplicationPolicy) bool {
			return p.Type == "override" // it may add the component
		})
	}
	d.indexSites()
	if slices.ContainsFunc(d.bySite[d.siteOfEntry(entry)], func(own v1beta1.ManagedResource) bool { return tracker.KeyOf(own).IsHelmRecord() }) {
		return false // a Helm release's record goes ahead of its objects
	}
	// A stage's objects are recorded together, but for the foundations, which go ahead.
	return slices.ContainsFunc(d.bySite[d.siteOfEntry(entry)], func(own v1beta1.ManagedResource) bool {
		return !isFoundation(tracker.KeyOf(own).GroupKind) && d.stageOf(component, own) == d.stageOf(component, entry)
	})
}

func entriesIn(trackers []*tracker.Tracker) []v1beta1.ManagedResource {
	var entries []v1beta1.ManagedResource
	for _, t := range trackers {
		entries = append(entries, t.Entries...)
	}
	return entries
}
