package catalog

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Snapshot returns what a revision of app would hold today, but for the objects that a Copier reads.
func (c *Catalog) Snapshot(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error) {
	snapshot, err := c.References(ctx, app)
	if err != nil {
		return nil, err
	}
	whole := WithRunSteps(&app.Spec, snapshot.Workflow)
	for _, name := range PolicyObjectsOf(&whole) {
		held := snapshot.Policies[app.Namespace+"/"+name]
		whole.Policies = append(slices.Clip(whole.Policies), v1beta1.ApplicationPolicy{Name: name, Type: held.Type, Properties: held.Properties})
	}
	snapshot.Definitions, err = c.resolveWithStepTypes(ctx, app, AllUses(&whole))
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

// References returns a snapshot without definitions: app, and the Workflow and Policy objects that it names.
func (c *Catalog) References(ctx context.Context, app *v1beta1.Application) (*v1beta1.Snapshot, error) {
	s := search{reader: c.reader, namespaces: []string{app.Namespace}}
	snapshot := revision.Take(app, v1beta1.Definitions{})
	if name := WorkflowObjectOf(&app.Spec); name != "" {
		held := &v1alpha1.Workflow{}
		if err := s.get(ctx, "Workflow", name, held); err != nil {
			return nil, fmt.Errorf("workflow.ref: %w", err)
		}
		held.ObjectMeta, snapshot.Workflow = identity(held.ObjectMeta), held
		held.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Workflow"))
	}
	for _, name := range PolicyObjectsOf(new(WithRunSteps(&app.Spec, snapshot.Workflow))) {
		var held v1alpha1.Policy
		if err := s.get(ctx, "Policy", name, &held); err != nil {
			return nil, fmt.Errorf("a deploy step names a policy that is not in spec.policies: %w", err)
		}
		held.ObjectMeta = identity(held.ObjectMeta)
		held.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Policy"))
		if snapshot.Policies == nil {
			snapshot.Policies = map[string]v1alpha1.Policy{}
		}
		snapshot.Policies[client.ObjectKeyFromObject(&held).String()] = held
	}
	return snapshot, nil
}

// WorkflowObjectOf returns the name of the Workflow from which a spec takes its steps, or "".
func WorkflowObjectOf(spec *v1beta1.ApplicationSpec) string {
	if spec.Workflow == nil || len(spec.Workflow.Steps) > 0 {
		return ""
	}
	return spec.Workflow.Ref
}

// WithRunSteps returns a spec with the steps that a run would have written out. referred is its Workflow object, or nil.
func WithRunSteps(spec *v1beta1.ApplicationSpec, referred *v1alpha1.Workflow) v1beta1.ApplicationSpec {
	var steps []v1alpha1.Step
	if referred != nil {
		steps = referred.Steps
	} else if spec.Workflow != nil {
		steps = spec.Workflow.Steps
	}
	if len(steps) == 0 {
		steps, _ = workflow.Generated(spec) // the run reports the fault
	}
	return v1beta1.ApplicationSpec{Components: spec.Components, Policies: spec.Policies, Workflow: &v1beta1.ApplicationWorkflow{Steps: steps}}
}

// PolicyObjectsOf returns the policies that a spec's deploy steps name and that the spec itself lacks, once each.
func PolicyObjectsOf(spec *v1beta1.ApplicationSpec) []string {
	known := map[string]bool{}
	for i, policy := range spec.Policies {
		known[workflow.PolicyName(policy, i)] = true
	}
	var names []string
	for _, step := range stepsOf(spec) {
		for _, name := range PoliciesNamedBy(step) {
			if !known[name] {
				known[name], names = true, append(names, name)
			}
		}
	}
	return names
}

// PoliciesNamedBy gives the policies of a deploy or deploy-components step, each after its path in the step's properties.
func PoliciesNamedBy(step v1alpha1.SubStep) iter.Seq2[string, string] {
	return func(yield func(path, name string) bool) {
		for _, list := range policy.ListsIn(step) {
			for i, name := range list.Names {
				if !yield(fmt.Sprintf("%s[%d]", list.Field, i), name) {
					return
				}
			}
		}
	}
}

func stepsOf(spec *v1beta1.ApplicationSpec) (steps []v1alpha1.SubStep) {
	if spec.Workflow != nil {
		for _, step := range spec.Workflow.Steps {
			steps = append(append(steps, step.SubStep), step.SubSteps...)
		}
	}
	return steps
}
