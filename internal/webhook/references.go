package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/catalog"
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

func (r *review) loadSteps(ctx context.Context, v *verdict) error {
	workflow := r.object.Spec.Workflow
	if workflow == nil {
		return nil
	}
	steps, path := workflow.Steps, workflowPath.Child("steps")
	switch refPath := workflowPath.Child("ref"); {
	case workflow.Ref != "" && len(steps) > 0:
		v.refuse(refPath, "give either ref or steps")
	case workflow.Ref != "":
		named := &v1alpha1.Workflow{}
		found, err := r.exists(ctx, r.object.Namespace, workflow.Ref, named)
		if err != nil {
			return err
		}
		if !found && !r.SkipTrial {
			v.refuse(refPath, "Workflow %q not found in namespace %s", workflow.Ref, r.object.Namespace)
		}
		steps, path = named.Steps, refPath.Key(workflow.Ref).Child("steps")
	}
	for i, step := range steps {
		r.steps = append(r.steps, placedStep{SubStep: step.SubStep, path: path.Index(i)})
		for j, sub := range step.SubSteps {
			r.steps = append(r.steps, placedStep{SubStep: sub, path: path.Index(i).Child("subSteps").Index(j), isSub: true})
		}
	}
	return nil
}

// loadPolicies finds what deploy steps name: a policy of the Application, or else a Policy object.
func (r *review) loadPolicies(ctx context.Context, v *verdict) error {
	if r.SkipTrial {
		return nil
	}
	r.policies = slices.Clone(r.object.Spec.Policies)
	seen := sets.New[string]()
	for _, policy := range r.policies {
		seen.Insert(policy.Name)
	}
	for _, step := range r.steps {
		if step.Type != "deploy" {
			continue
		}
		for i, name := range decoded[struct{ Policies []string }](step.Properties).Policies {
			if seen.Has(name) {
				continue
			}
			seen.Insert(name)
			named := &v1alpha1.Policy{}
			found, err := r.exists(ctx, r.object.Namespace, name, named)
			if err != nil {
				return err
			}
			if !found {
				v.refuse(step.path.Child("properties", "policies").Index(i),
					"policy %q is neither in spec.policies nor a Policy in namespace %s", name, r.object.Namespace)
			}
			r.policies = append(r.policies, v1beta1.ApplicationPolicy{Name: name, Type: named.Type, Properties: named.Properties})
		}
	}
	return nil
}

// decoded returns as much of the properties as fits. Their types are for the step or policy to judge.
func decoded[T any](properties *runtime.RawExtension) (value T) {
	if properties != nil {
		_ = json.Unmarshal(properties.Raw, &value)
	}
	return value
}

// definitionType is a type as an Application writes it, with any pin.
type definitionType struct{ kind, name string }

// mention is a place where an Application names a type.
type mention struct {
	definitionType
	path *field.Path
}

const (
	componentKind, traitKind = "ComponentDefinition", "TraitDefinition"
	policyKind, stepKind     = "PolicyDefinition", "WorkflowStepDefinition"
)

func (r *review) mentions() []mention {
	var all []mention
	add := func(kind, name string, path *field.Path) {
		all = append(all, mention{definitionType{kind, name}, path.Child("type")})
	}
	for i, component := range r.object.Spec.Components {
		add(componentKind, component.Type, componentsPath.Index(i))
		for j, trait := range component.Traits {
			add(traitKind, trait.Type, componentsPath.Index(i).Child("traits").Index(j))
		}
	}
	for i, policy := range r.object.Spec.Policies {
		add(policyKind, policy.Type, policiesPath.Index(i))
	}
	for _, step := range r.steps {
		add(stepKind, step.Type, step.path)
	}
	return all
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
		found.definitions, err = catalog.New(reader, r.SystemNamespace).Resolve(ctx, r.without(found.missing))
		missing, isMissing := errors.AsType[*catalog.NotFoundError](err)
		if !isMissing || found.missing[definitionType{missing.Kind, missing.Type}] != nil {
			return found, err
		}
		found.missing[definitionType{missing.Kind, missing.Type}] = missing
	}
	return found, nil
}

// without returns an Application that names the same types, except those.
func (r *review) without(missing map[definitionType]*catalog.NotFoundError) *v1beta1.Application {
	keeps := func(kind, name string) bool { return missing[definitionType{kind, name}] == nil }
	spec := v1beta1.ApplicationSpec{Workflow: &v1beta1.ApplicationWorkflow{}}
	for _, component := range r.object.Spec.Components {
		if keeps(componentKind, component.Type) {
			component.Traits = slices.DeleteFunc(slices.Clone(component.Traits), func(t v1beta1.Trait) bool { return !keeps(traitKind, t.Type) })
			spec.Components = append(spec.Components, component)
		}
	}
	spec.Policies = slices.DeleteFunc(slices.Clone(r.object.Spec.Policies), func(p v1beta1.ApplicationPolicy) bool { return !keeps(policyKind, p.Type) })
	for _, step := range r.steps {
		if keeps(stepKind, step.Type) {
			spec.Workflow.Steps = append(spec.Workflow.Steps, v1alpha1.Step{SubStep: step.SubStep})
		}
	}
	return &v1beta1.Application{ObjectMeta: r.object.ObjectMeta, Spec: spec}
}
