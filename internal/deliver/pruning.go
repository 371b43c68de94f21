package deliver

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Output counts the objects that a run has delivered, or would deliver.
type Output struct{ Objects, OfComponents int }

// IsEmpty reports whether the run counts as having delivered nothing, given what it drops. An object of a policy or a step
// is no sign that the components were meant to go.
func (o Output) IsEmpty(dropped []v1beta1.ManagedResource) bool {
	return o.Objects == 0 || o.OfComponents == 0 && slices.ContainsFunc(dropped, isOfComponent)
}

func isOfComponent(entry v1beta1.ManagedResource) bool {
	return entry.Component != "" && entry.Creator != creatorPolicy
}

// losesState reports whether the object would lose its operator's state if its policies had it recreated.
func (d *Delivery) losesState(ctx context.Context, key live.Key, treatment policy.Treatment) (bool, error) {
	if len(treatment.RecreateFields) == 0 {
		return false, nil
	}
	return d.Gate.HasUnmovedState(ctx, key)
}

// pruningOf describes the deletion of what the finished run has dropped.
func (d *Delivery) pruningOf(ctx context.Context, dropped []v1beta1.ManagedResource) (*apply.Pruning, error) {
	stateful := sets.New[live.Key]()
	for _, entry := range dropped {
		has, err := d.Gate.HasUnmovedState(ctx, tracker.KeyOf(entry))
		if err != nil {
			return nil, err
		}
		if has {
			stateful.Insert(tracker.KeyOf(entry))
		}
	}
	var output Output
	for _, entry := range d.runEntries() {
		if entry.Deleted {
			continue
		}
		output.Objects++
		if isOfComponent(entry) {
			output.OfComponents++
		}
	}
	return &apply.Pruning{Rules: d.consenting(), Empty: output.IsEmpty(dropped), Missed: d.missed(dropped), Stateful: stateful}, nil
}

// missed returns those of the dropped objects that are on a cluster which was absent during the run. Once a step has gone on
// for that cluster, it leaves out what is unwanted whatever labels the cluster may yet get.
func (d *Delivery) missed(dropped []v1beta1.ManagedResource) sets.Set[live.Key] {
	absent := d.Ledger.AbsentClusters(d.Run)
	if len(absent) == 0 {
		return nil
	}
	missed, reached, components := sets.New[live.Key](), clustersOf(d.runEntries()), d.componentsByName()
	for _, entry := range dropped {
		key := tracker.KeyOf(entry)
		if absent.Has(key.Cluster) && (!reached.Has(key.Cluster) || !d.wasPassedOver(entry, components)) {
			missed.Insert(key)
		}
	}
	return missed
}

// consenting returns the policies that can consent to a deletion. Those of a spec that has not run cannot.
func (d *Delivery) consenting() []*policy.Rules {
	if d.book.undone != nil {
		return []*policy.Rules{d.Rules(), d.book.undone}
	}
	return []*policy.Rules{d.Rules()}
}
