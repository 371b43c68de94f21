package deliver

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/plan/inventory"
)

// The objects of a batch are in memory together, each as several trees, and each batch rewrites the tracker. So many clusters are
// applied in a few batches: more than one, but not more for more clusters.
const (
	maxParts        = 5
	minPartRequests = 100
)

// Applied remembers, from one try of a step to the next, the instances that it has applied completely. Losing it only costs
// time. The zero value is ready for use.
type Applied struct {
	// trackerVersion is that of the run's tracker after the last try. After any other write to it, nothing is known.
	trackerVersion string
	instances      sets.Set[inventory.InstanceID]
}

// ApplyRemaining is Apply for a step that asks for the same instances at each try. It skips those that are in applied and cannot
// render differently, since repair handles their drift. So a step that waits for one cluster does not render for all others again.
func (d *Delivery) ApplyRemaining(ctx context.Context, requests []Request, parallelism int, applied *Applied) []Result {
	if version := d.trackerVersion(); version == "" || version != applied.trackerVersion {
		applied.instances = sets.New[inventory.InstanceID]()
	}
	results, in := make([]Result, len(requests)), d.Inventory().Instances()
	var remaining []Request
	var positions []int
	for i, request := range requests {
		if applied.instances.Has(in.IDOf(request.Instance)) {
			results[i].Complete = true
		} else {
			d.shared.Cluster.Fleet().Expect(request.Placement.Cluster)
			remaining, positions = append(remaining, request), append(positions, i)
		}
	}
	for n, result := range d.applyInParts(ctx, remaining, parallelism) {
		results[positions[n]] = result
		if result.Complete && d.staysApplied(remaining[n]) {
			applied.instances.Insert(in.IDOf(remaining[n].Instance))
		}
	}
	applied.trackerVersion = d.trackerVersion()
	return results
}

func (d *Delivery) applyInParts(ctx context.Context, requests []Request, parallelism int) (results []Result) {
	for _, part := range partsOf(requests) {
		results = append(results, d.Apply(ctx, part, parallelism)...)
	}
	return results
}

// partsOf cuts requests only between clusters, since the objects of one may need each other.
func partsOf(requests []Request) (parts [][]Request) {
	lastOn := map[string]int{}
	for i, request := range requests {
		lastOn[request.Placement.Cluster] = i
	}
	size := max(minPartRequests, (len(requests)+maxParts-1)/maxParts)
	start, end := 0, 0
	for i, request := range requests {
		end = max(end, lastOn[request.Placement.Cluster]+1)
		isFull := end-start >= size || end == len(requests)
		if end == i+1 && isFull {
			parts, start = append(parts, requests[start:end]), end
		}
	}
	return parts
}

// staysApplied reports whether making a request again could write nothing. Only a render restores a lost companion during a step.
func (d *Delivery) staysApplied(request Request) bool {
	if request.Patch != nil || len(request.Component.Inputs) > 0 || d.MayChangeWhileWaiting(request.Component) {
		return false
	}
	in := d.Inventory().Instances()
	return !slices.ContainsFunc(in.EntriesOf(in.IDOf(request.Instance)), inventory.HasCompanion)
}

func (d *Delivery) trackerVersion() string {
	if t := d.Inventory().Current; t != nil {
		return t.Object.ResourceVersion
	}
	return ""
}
