package application

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// dropAbandoned takes the clusters that have been given up out of status.
func dropAbandoned(s *v1beta1.ApplicationStatus, fleet *cluster.Fleet) {
	s.Services = slices.DeleteFunc(s.Services, func(service v1beta1.ComponentStatus) bool { return fleet.IsAbandoned(service.Cluster) })
	s.AppliedResources = slices.DeleteFunc(s.AppliedResources, func(applied v1beta1.ClusterObjectReference) bool { return fleet.IsAbandoned(applied.Cluster) })
}

// continuation is a deploy step that has gone on for a cluster's sake.
type continuation struct{ step, cluster string }

// continueForNewClusters has the deploy steps of a run that succeeded go on, if they now choose a cluster to which they have not
// delivered. No other step is repeated. The Application must ask for that, unless the cluster has objects of an earlier run:
// it may only have lacked its Secret when the step chose, and pruning would empty it.
func (a *activeRun) continueForNewClusters() {
	fleet, run := a.deliverer.Cluster.Fleet(), a.app.Status.Workflow
	// One that joins again under its name may be empty.
	maps.DeleteFunc(a.memory.run.continued, func(c continuation, _ sets.Empty) bool { return !fleet.Has(c.cluster) })
	if !workflow.Succeeded(run) {
		return
	}
	inv := a.delivery.Inventory()
	unwanted, _ := prune.Unwanted(inv, prune.Everything)
	asked, toPrune := a.app.Annotations[oam.AnnotationFollowClusters] == "true", inventory.ClustersOf(unwanted)
	if !asked && len(toPrune) == 0 {
		return
	}
	states := workflow.States(run)
	for i := range a.plan.Steps {
		step := &a.plan.Steps[i]
		if step.Applies != nil || states[step.Name].Phase != v1beta1.StepSucceeded {
			continue
		}
		due := slices.DeleteFunc(a.placements.UnservedMembers(step, inv.Instances()), func(name string) bool {
			// A step whose components have no objects would otherwise go on for ever.
			hasContinued := a.memory.run.continued.Has(continuation{step.Name, name}) || a.continued.Has(continuation{step.Name, name})
			return !fleet.Has(name) || hasContinued || !asked && !toPrune.Has(name)
		})
		if len(due) == 0 {
			continue
		}
		for _, name := range due {
			a.continued.Insert(continuation{step.Name, name})
		}
		a.onSaved = append(a.onSaved, func() { a.memory.run.continued = a.continued.Union(a.memory.run.continued) })
		a.plan.Continue(run, i, a.now)
		a.event(corev1.EventTypeNormal, "NewCluster", fmt.Sprintf("Step %s goes on, for cluster %s", step.Name, strings.Join(due, ", ")))
	}
}
