package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/validate"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// instances returns what the workflow delivers. Where a step is not understood, it adds the other components once each.
func (r *run) instances(ctx context.Context) []placement.Instance {
	c, understood := r.deliveries(ctx)
	r.followsPolicies = understood && !slices.ContainsFunc(c.Unknown, func(step placement.UnknownStep) bool { return step.Err != nil })
	for _, step := range c.Unknown {
		switch at := r.app.doc.At(r.stepPath(step.Step)); {
		case step.Err == nil:
			r.Report.Addf(report.Note, at, "step %q (%s) is not run here; it may apply or delete objects", step.Step, step.Type)
		case errors.Is(step.Err, placement.ErrNeedsFleet):
			r.Report.Addf(report.Note, at, "step %q is not followed here, since %v; --members reads those", step.Step, placement.ErrNeedsFleet)
		default:
			r.Report.Addf(report.Error, at, "step %q: %v", step.Step, step.Err)
		}
	}
	for _, name := range c.Conditional {
		r.Report.Addf(report.Note, r.app.doc.At(r.stepPath(name)+".if"), "step %q is taken to run, whatever its condition", name)
	}
	instances := c.Instances
	for i, component := range r.app.Spec.Components {
		switch {
		case c.Delivers(component.Name):
		case understood && len(c.Unknown) == 0:
			r.Report.Addf(report.Note, r.app.doc.At(componentPath(i)), "component %q is left out, since no step delivers it", component.Name)
		default:
			r.unplaced[len(instances)] = i
			instances = append(instances, placement.Instance{Instance: render.Instance{Component: component}})
		}
	}
	return instances
}

func (r *run) deliveries(ctx context.Context) (c placement.Deliveries, understood bool) {
	if r.app.isMalformed {
		return c, false
	}
	snapshot, err := r.Library.References(ctx, &r.app.Application)
	if err != nil {
		r.Report.Addf(report.Note, r.app.doc.At("spec.workflow"),
			"the workflow is not followed here, and each component is rendered once; give what it refers to with -f: %v", err)
		return c, false
	}
	plan, err := workflow.Build(snapshot)
	if err != nil {
		r.Report.Addf(report.Error, r.app.doc.At("spec.workflow"), "%v", err)
		return c, false
	}
	snapshot.Definitions = *r.input.Definitions
	for _, step := range plan.Steps {
		if !step.RunsTemplate() {
			continue
		}
		// A step whose definition is not at hand is noted as one that is not run.
		if definition, err := r.Library.Find(ctx, r.app.ObjectMeta, v1beta1.DefinitionWorkflowStep, step.Type); err == nil {
			definition.AddTo(&snapshot.Definitions, step.Type)
		}
	}
	for _, m := range validate.Warnings(snapshot.Application.Spec.Policies) {
		r.Report.Addf(report.Warning, r.app.doc.At(r.pathOfMistake(m)), "%v", m)
	}
	mistakes := validate.Run(snapshot, plan, true) // the controller's gates are not known here
	for _, m := range mistakes {
		r.Report.Addf(report.Error, r.app.doc.At(r.pathOfMistake(m)), "%v", m)
	}
	if len(mistakes) > 0 {
		return c, false
	}
	fleet := placement.NamedFleet(snapshot)
	if r.Members != nil {
		fleet = policy.Fleet{DeprecatedSpec: true, Members: cluster.ForTopology(r.Members)}
	}
	return placement.New(snapshot, plan, fleet).All(), true
}

func (r *run) pathOfMistake(m validate.Mistake) string {
	switch {
	case m.Policy == "":
		return r.stepPath(m.Step) + "." + m.Field
	case m.Index < len(r.app.Spec.Policies):
		return policyPath(m.Index) + "." + m.Field
	default:
		return "spec.workflow" // a step names a Policy object
	}
}

// stepPath leads to a listed step. Any other comes from the policies, or from a Workflow object.
func (r *run) stepPath(name string) string {
	if !r.app.hasOwnWorkflow() {
		return "spec.policies"
	}
	for i, step := range r.app.Spec.Workflow.Steps {
		path := fmt.Sprintf("spec.workflow.steps[%d]", i)
		if step.Name == name {
			return path
		}
		for j, member := range step.SubSteps {
			if member.Name == name {
				return fmt.Sprintf("%s.subSteps[%d]", path, j)
			}
		}
	}
	return "spec.workflow"
}

// pathsOf says where the spec has an instance's component and each of its traits. What only a policy or a step gives has a path
// below that step, which leads to its line.
func (r *run) pathsOf(ctx context.Context, instance placement.Instance, i int) (path string, traitPaths []string) {
	var written v1beta1.Component
	if i >= 0 {
		written = r.app.Spec.Components[i]
	}
	added := func(kind v1beta1.DefinitionType, typ string) string {
		path := fmt.Sprintf("%s.%q", r.stepPath(instance.Step), fmt.Sprint(kind, " ", typ))
		r.find(ctx, path, instance.String(), kind, typ)
		return path
	}
	path = componentPath(i)
	if i < 0 || written.Type != instance.Component.Type {
		path = added(v1beta1.DefinitionComponent, instance.Component.Type)
	}
	next := 0
	for _, trait := range instance.Component.Traits {
		if j := slices.IndexFunc(written.Traits[next:], func(t v1beta1.Trait) bool { return t.Type == trait.Type }); j >= 0 {
			traitPaths, next = append(traitPaths, traitPath(componentPath(i), next+j)), next+j+1
		} else {
			traitPaths = append(traitPaths, added(v1beta1.DefinitionTrait, trait.Type))
		}
	}
	return path, traitPaths
}
