package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Clusters returns the members to which the run has delivered, by its tracker or by status.
func (d *Delivery) Clusters() sets.Set[string] {
	d.indexSites()
	clusters := sets.New[string]()
	for _, site := range d.sites {
		clusters.Insert(site.Cluster)
	}
	for _, applied := range d.App.Status.AppliedResources {
		clusters.Insert(live.ClusterName(applied.Cluster))
	}
	return clusters.Delete("")
}

// ClustersToSweep returns the members that have objects which only earlier runs have recorded.
func (d *Delivery) ClustersToSweep() sets.Set[string] {
	if len(d.retiring()) == 0 {
		return nil
	}
	unwanted, _ := d.sortOut(false)
	return clustersOf(unwanted)
}

// noteAbsent keeps a cluster that joins during the delivery out of its sweep, since no step has been able to choose it.
func (d *Delivery) noteAbsent() {
	d.absent = sets.New[string]()
	for _, t := range d.Ledger.All() {
		for name := range clustersOf(t.Entries) {
			if !d.shared.Cluster.Fleet().Has(name) {
				d.absent.Insert(name)
			}
		}
	}
}

// RecordAbsentClusters notes which clusters with objects of earlier runs are not members. No step can choose them, and they may
// come back before their labels do, so the run must not prune them. starting says that the run has just begun.
func (d *Delivery) RecordAbsentClusters(ctx context.Context, starting bool) error {
	known := d.Ledger.AbsentClusters(d.Run)
	if starting {
		known.Clear()
	}
	var earlier []v1beta1.ManagedResource
	if len(d.absent) > 0 {
		earlier = entriesIn(d.retiring())
	}
	return d.recordAbsent(ctx, known, earlier)
}

func (d *Delivery) recordAbsent(ctx context.Context, known sets.Set[string], earlier []v1beta1.ManagedResource) error {
	return d.Ledger.SetAbsentClusters(ctx, d.Run, known.Union(d.absent.Intersection(clustersOf(earlier))))
}

func clustersOf(entries []v1beta1.ManagedResource) sets.Set[string] {
	clusters := sets.New[string]()
	for _, entry := range entries {
		clusters.Insert(live.ClusterName(entry.Cluster))
	}
	return clusters.Delete("")
}

// HasRecorded reports whether the run has recorded any object of a unit.
func (d *Delivery) HasRecorded(unit Unit) bool { return len(d.entriesOf(unit)) > 0 }

// ForgetAbandoned takes the objects on abandoned clusters out of the trackers. Whoever abandoned them has listed them elsewhere.
func (d *Delivery) ForgetAbandoned(ctx context.Context) error {
	fleet := d.shared.Cluster.Fleet()
	for _, t := range d.Ledger.All() {
		if !slices.ContainsFunc(t.Entries, func(entry v1beta1.ManagedResource) bool { return fleet.IsAbandoned(entry.Cluster) }) {
			continue
		}
		var kept []v1beta1.ManagedResource
		forgotten := map[string]int{}
		for _, entry := range t.Entries {
			if !fleet.IsAbandoned(entry.Cluster) {
				kept = append(kept, entry)
			} else if err := d.removeCompanion(ctx, d.shelfOf(t), entry); err != nil {
				return err
			} else {
				forgotten[entry.Cluster]++
			}
		}
		if err := d.Ledger.Rewrite(ctx, t, kept); err != nil {
			return err
		}
		d.forgetDerived()
		for name, count := range forgotten {
			d.shared.Events.Eventf(d.App, corev1.EventTypeWarning, "Abandoned",
				"Cluster %s has been abandoned; objects that are left there and no longer tracked: %d", name, count)
		}
	}
	return nil
}

// outages gathers the errors of many objects, so that a member which cannot be asked is named once.
type outages struct {
	others []error
	causes map[string]error
	counts map[string]int
}

func (o *outages) add(err error) {
	var name string
	if down, is := errors.AsType[*cluster.UnreachableError](err); is {
		name, err = down.Cluster, down
	} else if unknown, is := errors.AsType[*cluster.UnknownError](err); is {
		name, err = unknown.Cluster, unknown
	} else {
		o.others = append(o.others, err)
		return
	}
	if o.causes == nil {
		o.causes, o.counts = map[string]error{}, map[string]int{}
	}
	o.causes[name] = err
	o.counts[name]++
}

// err says what the objects on those members cannot be.
func (o *outages) err(done string) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(o.causes)) {
		objects := fmt.Sprintf("%d objects", o.counts[name])
		if o.counts[name] == 1 {
			objects = "1 object"
		}
		errs = append(errs, fmt.Errorf("%s cannot be %s: %w", objects, done, o.causes[name]))
	}
	return errors.Join(append(errs, o.others...)...)
}
