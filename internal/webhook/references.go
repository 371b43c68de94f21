package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// exists reads an object from the server.
func (a *admitter) exists(ctx context.Context, namespace, name string, into client.Object) (bool, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return false, nil
	}
	err := a.server.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("reading %s/%s: %w", namespace, name, err)
	}
	return err == nil, nil
}

// reportMissing only warns of a Workflow or a Policy while the publishVersion stays. The run then has its own copies, in its revision.
func (r *review) reportMissing(v *result) func(*field.Path, string, ...any) {
	version := r.object.Annotations[oam.AnnotationPublishVersion]
	if r.old != nil && version != "" && version == r.old.Annotations[oam.AnnotationPublishVersion] {
		return v.warn
	}
	return v.refuse
}

func (r *review) loadSteps(ctx context.Context, v *result) error {
	own := r.object.Spec.Workflow
	if own == nil {
		return nil
	}
	steps, path := own.Steps, workflowPath.Child("steps")
	switch refPath := workflowPath.Child("ref"); {
	case own.Ref != "" && len(steps) > 0:
		v.refuse(refPath, "give either ref or steps")
	case own.Ref != "":
		named := &v1alpha1.Workflow{}
		found, err := r.exists(ctx, r.object.Namespace, own.Ref, named)
		if err != nil {
			return err
		}
		if !found && !r.SkipDryRun {
			r.reportMissing(v)(refPath, "Workflow %q not found in namespace %s", own.Ref, r.object.Namespace)
		}
		for _, finding := range support.InWorkflow(named, r.Support.ReadExpressionsIn(r.object)) {
			v.refuse(refPath.Key(own.Ref).Child(finding.Path), "%s", finding.Problem)
		}
		steps, path = named.Steps, refPath.Key(own.Ref).Child("steps")
	}
	r.steps = placeSteps(steps, path)
	return nil
}

func placeSteps(steps []v1alpha1.Step, path *field.Path) (placed []placedStep) {
	for i, step := range steps {
		placed = append(placed, placedStep{SubStep: step.SubStep, path: path.Index(i)})
		for j, sub := range step.SubSteps {
			placed = append(placed, placedStep{SubStep: sub, path: path.Index(i).Child("subSteps").Index(j), isSub: true})
		}
	}
	return placed
}

// loadPolicies finds what deploy steps name: a policy of the Application, or else a Policy object.
func (r *review) loadPolicies(ctx context.Context, v *result) error {
	r.policies = slices.Clone(r.object.Spec.Policies)
	seen := sets.New[string]()
	for i, policy := range r.policies {
		seen.Insert(workflow.PolicyName(policy, i))
	}
	for _, step := range r.steps {
		for path, name := range catalog.PoliciesNamedBy(step.SubStep) {
			if seen.Has(name) {
				continue
			}
			seen.Insert(name)
			named := &v1alpha1.Policy{}
			found, err := r.exists(ctx, r.object.Namespace, name, named)
			if err != nil {
				return err
			}
			for _, finding := range support.InPolicy(named, r.Support.ReadExpressionsIn(r.object)) {
				v.refuse(policiesPath.Key(name).Child(finding.Path), "%s", finding.Problem)
			}
			if found {
				r.policies = append(r.policies, v1beta1.ApplicationPolicy{Name: name, Type: named.Type, Properties: named.Properties})
			} else if !r.SkipDryRun {
				r.reportMissing(v)(step.path.Child("properties", path),
					"policy %q is neither in spec.policies nor a Policy in namespace %s", name, r.object.Namespace)
			}
		}
	}
	return nil
}

// definitionType is a type as an Application writes it, with any pin.
type definitionType struct{ kind, name string }

func (t definitionType) use() catalog.Use {
	return catalog.Use{Kind: v1beta1.DefinitionType(strings.TrimSuffix(t.kind, "Definition")), Type: t.name}
}

func (t definitionType) unpinned() definitionType { return definitionType{t.kind, bareName(t.name)} }

// mention is a place where an Application names a type.
type mention struct {
	definitionType
	path *field.Path
	// generated is set for a step that the controller adds.
	generated bool
}

const (
	componentKind, traitKind = "ComponentDefinition", "TraitDefinition"
	policyKind, stepKind     = "PolicyDefinition", "WorkflowStepDefinition"
)

func (r *review) mentions() []mention {
	var all []mention
	for i, component := range r.object.Spec.Components {
		all = append(all, mentionAt(componentKind, component.Type, componentsPath.Index(i)))
		for j, trait := range component.Traits {
			all = append(all, mentionAt(traitKind, trait.Type, componentsPath.Index(i).Child("traits").Index(j)))
		}
	}
	for i, policy := range r.policies {
		all = append(all, mentionsInPolicy(policy, r.policyPath(i))...)
	}
	for _, step := range r.steps {
		all = append(all, mentionsInStep(step)...)
	}
	if len(r.steps) == 0 {
		if generated := catalog.WithRunSteps(&r.object.Spec, nil).Workflow.Steps; len(generated) > 0 {
			all = append(all, mention{definitionType{stepKind, generated[0].Type}, workflowPath, true})
		}
	}
	return all
}

func mentionAt(kind, name string, path *field.Path) mention {
	return mention{definitionType: definitionType{kind, name}, path: path.Child("type")}
}

func mentionsInPolicy(policy v1beta1.ApplicationPolicy, path *field.Path) []mention {
	return withProperties(mentionAt(policyKind, policy.Type, path), catalog.UsesInPolicy(policy), path)
}

func mentionsInStep(step placedStep) []mention {
	return withProperties(mentionAt(stepKind, step.Type, step.path), catalog.UsesInStep(step.SubStep), step.path)
}

func withProperties(own mention, uses []catalog.Use, path *field.Path) []mention {
	all := []mention{own}
	for _, use := range uses {
		all = append(all, mention{definitionType: typeOf(use), path: path.Child("properties")})
	}
	return all
}

func typeOf(use catalog.Use) definitionType {
	return definitionType{catalog.KindOf(use.Kind), use.Type}
}

type resolution struct {
	definitions v1beta1.Definitions
	missing     map[definitionType]*catalog.NotFoundError
}

// resolve goes on past a missing type, so that one answer names them all.
func (r *review) resolve(ctx context.Context, reader client.Reader) (resolution, error) {
	found := resolution{missing: map[definitionType]*catalog.NotFoundError{}}
	for len(found.missing) <= maxLines {
		var err error
		found.definitions, err = catalog.New(reader, r.SystemNamespace).ResolveUses(ctx, r.object, slices.DeleteFunc(r.uses(), func(use catalog.Use) bool {
			return found.missing[typeOf(use)] != nil
		}))
		missing, isMissing := errors.AsType[*catalog.NotFoundError](err)
		if !isMissing || found.missing[definitionType{missing.Kind, missing.Type}] != nil {
			return found, err
		}
		found.missing[definitionType{missing.Kind, missing.Type}] = missing
	}
	return found, nil
}

// uses lists what a revision would need the definitions of.
func (r *review) uses() []catalog.Use {
	steps := &v1alpha1.Workflow{}
	for _, step := range r.steps {
		steps.Steps = append(steps.Steps, v1alpha1.Step{SubStep: step.SubStep})
	}
	spec := catalog.WithRunSteps(&r.object.Spec, steps)
	spec.Policies = r.policies
	return catalog.AllUses(&spec)
}
