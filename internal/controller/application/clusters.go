package application

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// forgetAbandoned lets go of the objects on clusters that have been given up.
func (p *pass) forgetAbandoned(ctx context.Context) error {
	fleet, status := p.deliverer.Cluster.Fleet(), &p.app.Status
	if err := p.delivery.ForgetAbandoned(ctx); err != nil {
		return err
	}
	status.Services = slices.DeleteFunc(status.Services, func(service v1beta1.ComponentStatus) bool { return fleet.IsAbandoned(service.Cluster) })
	status.AppliedResources = slices.DeleteFunc(status.AppliedResources, func(applied v1beta1.ClusterObjectReference) bool {
		return fleet.IsAbandoned(applied.Cluster)
	})
	return nil
}

// followed is a deploy step that has gone on for a cluster's sake.
type followed struct{ step, cluster string }

// followClusters has the deploy steps of a run that succeeded go on, if they now choose a cluster to which they have not
// delivered. No other step is repeated. The Application must ask for that, unless the cluster has objects of an earlier run:
// it may only have lacked its Secret when the step chose, and the sweep would empty it.
func (p *pass) followClusters() {
	// One that joins again under its name may be empty.
	maps.DeleteFunc(p.memory.followed, func(f followed, _ sets.Empty) bool { return !p.deliverer.Cluster.Fleet().Has(f.cluster) })
	run := p.app.Status.Workflow
	if !workflow.Succeeded(run) {
		return
	}
	asked, toSweep := p.app.Annotations[oam.AnnotationFollowClusters] == "true", p.delivery.ClustersToSweep()
	if !asked && len(toSweep) == 0 {
		return
	}
	plan, _ := p.planOfRun()
	states := workflow.States(run)
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if step.Target != nil || states[step.Name].Phase != v1beta1.StepSucceeded {
			continue
		}
		due := slices.DeleteFunc(p.unservedClusters(step), func(name string) bool { return !asked && !toSweep.Has(name) })
		for _, name := range due {
			p.following = append(p.following, followed{step.Name, name})
		}
		if len(due) > 0 {
			plan.Continue(run, i, p.now)
			p.announce(corev1.EventTypeNormal, "NewCluster", fmt.Sprintf("Step %s goes on, for cluster %s", step.Name, strings.Join(due, ", ")))
		}
	}
}

// unservedClusters returns the members that a step chooses, and where nothing of it is recorded.
func (p *pass) unservedClusters(step *workflow.Step) []string {
	chosen, served := sets.New[string](), sets.New(oam.LocalCluster)
	for _, unit := range p.unitsOf(step) {
		if chosen.Insert(unit.Placement.Cluster); p.delivery.HasRecorded(unit) {
			served.Insert(unit.Placement.Cluster)
		}
	}
	return slices.DeleteFunc(sets.List(chosen.Difference(served)), func(name string) bool {
		// A step whose components have no objects would otherwise go on for ever.
		key := followed{step.Name, name}
		return !p.deliverer.Cluster.Fleet().Has(name) || p.memory.followed.Has(key) || slices.Contains(p.following, key)
	})
}

// reached returns those of a step's units that are on a cluster where the run has been. The step chose by the members of its time.
func (p *pass) reached(step *workflow.Step) []deliver.Unit {
	units := p.unitsOf(step)
	if step.Target != nil {
		return slices.DeleteFunc(units, func(unit deliver.Unit) bool { return p.deliverer.Cluster.Fleet().IsAbandoned(unit.Placement.Cluster) })
	}
	isRemote := func(unit deliver.Unit) bool { return live.ClusterName(unit.Placement.Cluster) != "" }
	if !slices.ContainsFunc(units, isRemote) {
		return units
	}
	clusters := p.delivery.Clusters()
	return slices.DeleteFunc(slices.Clone(units), func(unit deliver.Unit) bool { return isRemote(unit) && !clusters.Has(unit.Placement.Cluster) })
}

// awaitsMember reports whether err says only that members cannot be asked. Their return wakes the Application.
func awaitsMember(err error) bool {
	return isOnly(err, func(err error) bool { return cluster.IsUnreachable(err) || cluster.IsUnknown(err) })
}
