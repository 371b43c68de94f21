// Package placement says which components the steps of a run deliver, and where, as far as that can be told without running them.
package placement

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Instance is a component in a place, as a step delivers it. Inputs are not filled in, nor are the objects of ref-objects.
type Instance struct {
	render.Instance
	Step string
	// TakesInputs is true if some of its properties come from other steps or components.
	TakesInputs bool
}

// String names the instance as `component "web", namespace eu`. It leaves out what is as usual.
func (in Instance) String() string {
	name := fmt.Sprintf("component %q", in.Component.Name)
	if cluster := live.ClusterName(in.Placement.Cluster); cluster != "" {
		name += ", cluster " + cluster
	}
	if in.Placement.Namespace != "" {
		name += ", namespace " + in.Placement.Namespace
	}
	if in.Placement.ReplicaKey != "" {
		name += ", replica " + in.Placement.ReplicaKey
	}
	return name
}

// Steps places the components of one revision's steps. It remembers its results, and is not safe for concurrent use.
type Steps struct {
	snapshot *v1beta1.Snapshot
	plan     *workflow.Plan
	fleet    policy.Fleet
	placed   map[*workflow.Step]placed
}

// placed is what one step delivers. known is false for a step that is not one of the built-in ways to deliver components.
type placed struct {
	instances []Instance
	known     bool
	err       error
}

// New returns the Steps of a plan that was built from snapshot.
func New(snapshot *v1beta1.Snapshot, plan *workflow.Plan, fleet policy.Fleet) *Steps {
	return &Steps{snapshot: snapshot, plan: plan, fleet: fleet, placed: map[*workflow.Step]placed{}}
}

// Of returns what a step is known to deliver. The step itself reports what is wrong with its policies.
func (s *Steps) Of(step *workflow.Step) []Instance { return s.place(step).instances }

func (s *Steps) place(step *workflow.Step) placed {
	if p, done := s.placed[step]; done {
		return p
	}
	var p placed
	var instances []render.Instance
	instances, p.known, p.err = s.instancesOf(step)
	if p.err == nil {
		for _, instance := range instances {
			p.instances = append(p.instances, Instance{Instance: instance, Step: step.Name, TakesInputs: setsProperties(step) || len(instance.Component.Inputs) > 0})
		}
	}
	s.placed[step] = p
	return p
}

func (s *Steps) instancesOf(step *workflow.Step) (instances []render.Instance, known bool, err error) {
	switch {
	case step.Applies != nil:
		return []render.Instance{InstanceOf(step)}, true, nil
	case !step.RunsTemplate():
		return nil, true, nil
	case setsProperties(step):
		return nil, false, nil
	}
	return s.instancesOfTemplate(step)
}

// InstanceOf returns what an apply-component step delivers.
func InstanceOf(step *workflow.Step) render.Instance {
	return render.Instance{Component: step.Applies.Component, Placement: render.Placement{Cluster: step.Applies.Cluster, Namespace: step.Applies.Namespace}}
}

// setsProperties is false for inputs without a key, which only a condition reads.
func setsProperties(step *workflow.Step) bool {
	return slices.ContainsFunc(step.Inputs, func(input v1alpha1.Input) bool { return input.ParameterKey != "" })
}

// Deliveries is what a whole run would deliver.
type Deliveries struct {
	// Instances has each component once for each of its places, as the last step to deliver it there has it.
	Instances []Instance
	// Unknown holds the steps that may apply or delete any object.
	Unknown []UnknownStep
	// Conditional names the steps whose condition may keep an instance from being delivered. Instances takes it that they run.
	Conditional []string
}

// UnknownStep is a step whose effect is not known.
type UnknownStep struct {
	Step, Type string
	// Err is set if it delivers components, and they could not be placed.
	Err error
}

// All follows the steps in their listed order.
func (s *Steps) All() (d Deliveries) {
	for i := range s.plan.Steps {
		step := &s.plan.Steps[i]
		p := s.place(step)
		if step.If != "" && step.If != "always" && (len(p.instances) > 0 || step.IsGroup() || s.isDependedOn(step.Name)) {
			d.Conditional = append(d.Conditional, step.Name)
		}
		if p.err != nil || !p.known && !isHarmless(&s.snapshot.Definitions, step.Type) {
			d.Unknown = append(d.Unknown, UnknownStep{Step: step.Name, Type: step.Type, Err: p.err})
		}
		d.Instances = append(d.Instances, p.instances...)
	}
	d.Instances = s.lastOfEach(d.Instances)
	return d
}

func (s *Steps) isDependedOn(name string) bool {
	return slices.ContainsFunc(s.plan.Steps, func(step workflow.Step) bool { return slices.Contains(step.DependsOn, name) })
}

func (s *Steps) lastOfEach(all []Instance) (instances []Instance) {
	positions := map[inventory.InstanceID]int{}
	for _, instance := range all {
		id := inventory.NewInstanceID(s.snapshot.Application.Namespace, instance.Component.Name, instance.Placement)
		if i, again := positions[id]; again {
			instances[i] = instance
		} else {
			positions[id], instances = len(instances), append(instances, instance)
		}
	}
	return instances
}

// HasApplied reports whether a step has got as far as applying all that it delivers.
func HasApplied(step *workflow.Step, state v1beta1.SubStepStatus) bool {
	return state.Phase == v1beta1.StepSucceeded || step.Applies != nil && state.Reason == v1beta1.StepReasonWait
}

// Applied returns what the steps of a run are known to have applied. A step chose among the members of its time, so reached
// says whether the run has been on a member. named is true if the step names it outright.
func (s *Steps) Applied(run *v1beta1.WorkflowStatus, reached func(member string, named bool) bool) (instances []Instance) {
	states := workflow.States(run)
	for i := range s.plan.Steps {
		step := &s.plan.Steps[i]
		if !HasApplied(step, states[step.Name]) {
			continue
		}
		for _, instance := range s.Of(step) {
			if member := live.ClusterName(instance.Placement.Cluster); member == "" || reached(member, step.Applies != nil) {
				instances = append(instances, instance)
			}
		}
	}
	return s.lastOfEach(instances)
}

// Certain returns the instances that the run is sure to deliver as given. If one of them does not render, the run cannot end well.
func (s *Steps) Certain() (instances []Instance) {
	if s.plan.SuspendOnFailure || slices.ContainsFunc(s.plan.Steps, func(step workflow.Step) bool { return step.If != "" }) {
		return nil
	}
	for i := range s.plan.Steps {
		instances = append(instances, s.Of(&s.plan.Steps[i])...)
	}
	return WithoutInputs(instances)
}

// WithoutInputs leaves out the instances that can be rendered only while their step runs.
func WithoutInputs(instances []Instance) []Instance {
	return slices.DeleteFunc(slices.Clone(instances), func(instance Instance) bool { return instance.TakesInputs })
}

// Renderable returns instances as they are rendered, with the objects that ref-objects has copied. It leaves out one whose
// copies are missing, which its step reports.
func (s *Steps) Renderable(instances []Instance) (renderable []render.Instance) {
	for _, instance := range instances {
		if component, err := revision.ReferredBy(s.snapshot, instance.Component); err == nil {
			renderable = append(renderable, render.Instance{Component: component, Placement: instance.Placement})
		}
	}
	return renderable
}

// Delivers reports whether a step is known to deliver a component.
func (d Deliveries) Delivers(component string) bool {
	return slices.ContainsFunc(d.Instances, func(instance Instance) bool { return instance.Component.Name == component })
}

// Clusters names the cluster of each instance.
func (d Deliveries) Clusters() (names []string) {
	for _, instance := range d.Instances {
		names = append(names, instance.Placement.Cluster)
	}
	return names
}

// CheckProperties compares the properties of all that the run may deliver with what the templates declare.
// Only of what it is sure to deliver as given can a property be missing.
func (s *Steps) CheckProperties(renderer *render.Renderer) (all render.Findings) {
	deliveries, certain := s.All(), len(s.Certain()) > 0
	instances := deliveries.Instances
	for _, component := range s.snapshot.Application.Spec.Components {
		if len(deliveries.Unknown) > 0 && !deliveries.Delivers(component.Name) {
			instances = append(instances, Instance{Instance: render.Instance{Component: component}, TakesInputs: true})
		}
	}
	seen := sets.New[render.InvalidError]()
	add := func(to, found []*render.InvalidError) []*render.InvalidError {
		for _, finding := range found {
			if !seen.Has(*finding) {
				seen.Insert(*finding)
				to = append(to, finding)
			}
		}
		return to
	}
	for _, instance := range instances {
		if revision.RefersToObjects(instance.Component) {
			continue
		}
		found := renderer.Properties(render.Input{Definitions: &s.snapshot.Definitions, Component: instance.Component})
		all.Unknown, all.Misspelt = add(all.Unknown, found.Unknown), add(all.Misspelt, found.Misspelt)
		if certain && !instance.TakesInputs {
			all.Missing = add(all.Missing, found.Missing)
		}
	}
	return all
}

// StepOf names the last step that is known to deliver a component, if one is.
func (s *Steps) StepOf(component string) (name string) {
	for i := range s.plan.Steps {
		if slices.ContainsFunc(s.Of(&s.plan.Steps[i]), func(instance Instance) bool { return instance.Component.Name == component }) {
			name = s.plan.Steps[i].Name
		}
	}
	return name
}

// UnservedMembers returns the member clusters that a step chooses, and where nothing of it is recorded.
func (s *Steps) UnservedMembers(step *workflow.Step, recorded *inventory.Instances) []string {
	chosen, served := sets.New[string](), sets.New("")
	for _, instance := range s.Of(step) {
		id := recorded.IDOf(instance.Instance)
		chosen.Insert(id.Cluster)
		if len(recorded.EntriesOf(id)) > 0 {
			served.Insert(id.Cluster)
		}
	}
	return sets.List(chosen.Difference(served))
}
