package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

// RecordAbsentClusters notes which clusters with objects of earlier runs are not members. No step can choose them, and they may
// come back before their labels do, so the run must not prune them. starting says that the run has just begun.
func (r *Recorder) RecordAbsentClusters(ctx context.Context, starting bool) error {
	known := r.d.Inventory().AbsentClusters()
	if starting {
		known.Clear()
	}
	var earlier []inventory.Entry
	if len(r.d.absent) > 0 {
		earlier = r.d.Inventory().Superseded().Entries()
	}
	return r.recordAbsent(ctx, known, earlier)
}

func (r *Recorder) recordAbsent(ctx context.Context, known sets.Set[string], earlier []inventory.Entry) error {
	absent := known.Union(r.d.absent.Intersection(inventory.ClustersOf(earlier)))
	return r.d.trackers.Annotate(ctx, r.d.Target.Run, inventory.AnnotationAbsentClusters, strings.Join(sets.List(absent), ","))
}

// ForgetAbandoned takes the objects on abandoned clusters out of the trackers. Whoever abandoned them has listed them elsewhere.
func (r *Recorder) ForgetAbandoned(ctx context.Context) error {
	isAbandoned := func(entry inventory.Entry) bool { return r.d.shared.Cluster.Fleet().IsAbandoned(entry.Cluster) }
	for _, t := range r.d.trackers.All() {
		if !slices.ContainsFunc(t.Entries, isAbandoned) {
			continue
		}
		var kept []inventory.Entry
		forgotten := map[string]int{}
		for _, entry := range t.Entries {
			if !isAbandoned(entry) {
				kept = append(kept, entry)
				continue
			}
			if err := r.d.companions.Remove(ctx, r.d.companions.PrefixOf(t), entry); err != nil {
				return err
			}
			forgotten[entry.Cluster]++
		}
		if err := r.d.trackers.Rewrite(ctx, t, kept); err != nil {
			return err
		}
		for name, count := range forgotten {
			r.d.eventf(corev1.EventTypeWarning, "Abandoned", "Cluster %s has been abandoned; objects that are left there and no longer tracked: %d", name, count)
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
