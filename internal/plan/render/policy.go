package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

var builtInPolicies = []string{
	"apply-once", "debug", "env-binding", "garbage-collect", "override", "read-only",
	"release", "replication", "resource-update", "shared-resource", "take-over", "topology", "waves",
}

// IsBuiltInPolicy reports whether a type of policy is the controller's own, so that its definition gives only a schema.
func IsBuiltInPolicy(policyType string) bool { return slices.Contains(builtInPolicies, policyType) }

// FindPolicy returns the definition of a policy type, or nil.
func FindPolicy(defs *v1beta1.Definitions, policyType string) *v1beta1.PolicyDefinitionSpec {
	if defs == nil {
		return nil
	}
	if def := find(defs.PolicyDefinitions, policyType); def != nil {
		return &def.Spec
	}
	return nil
}

// ObjectPolicies returns the policies of a spec whose templates make objects. One without a name gets its usual one.
func ObjectPolicies(defs *v1beta1.Definitions, spec *v1beta1.ApplicationSpec) []v1beta1.ApplicationPolicy {
	var policies []v1beta1.ApplicationPolicy
	for i, policy := range spec.Policies {
		if def := FindPolicy(defs, policy.Type); !IsBuiltInPolicy(policy.Type) && (def == nil || def.Scope == "") {
			policy.Name = cmp.Or(policy.Name, fmt.Sprintf("%s-auto-gen-%d", ExposedType(policy.Type), i))
			policies = append(policies, policy)
		}
	}
	return policies
}

// Policy renders the objects of a policy. It ignores the Component, Placement and LiveWorkload of in.
func (r *Renderer) Policy(ctx context.Context, in Input, policy v1beta1.ApplicationPolicy) (*Result, error) {
	in.Component = v1beta1.Component{Name: cmp.Or(policy.Name, policy.Type)}
	in.Placement, in.LiveWorkload, in.isPolicy = Placement{}, nil, true
	template, err := r.policyTemplate(&in, policy)
	if err != nil {
		return nil, in.invalid(cueeval.NoTrait, err.Error())
	}
	answer, err := r.evaluate(ctx, &in, cueeval.ComponentRequest{Component: template})
	if err != nil {
		return nil, err
	}
	result := &Result{Sensitive: answer.Sensitive}
	for _, output := range slices.Concat([]cueeval.Output{{Object: answer.Workload}}, answer.Outputs) {
		obj, err := decode(output.Object)
		if err != nil {
			return nil, in.invalid(cueeval.NoTrait, fmt.Sprintf("%s: %v", cmp.Or(output.Key, "output"), err))
		}
		obj.SetName(cmp.Or(obj.GetName(), in.Component.Name))
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), in.Application.Namespace))
		obj.SetLabels(merged(map[string]string{oam.LabelCluster: ""}, obj.GetLabels(), map[string]string{
			oam.LabelAppName:      in.Application.Name,
			oam.LabelAppNamespace: in.Application.Namespace,
			oam.LabelComponent:    in.Component.Name,
			oam.LabelAppRevision:  RevisionLabel(in.Revision.Name),
		}))
		result.Objects = append(result.Objects, obj)
	}
	return result, nil
}

func (r *Renderer) policyTemplate(in *Input, policy v1beta1.ApplicationPolicy) (t cueeval.Template, err error) {
	def := FindPolicy(in.Definitions, policy.Type)
	switch {
	case def == nil:
		return t, fmt.Errorf("there is no PolicyDefinition %q", policy.Type)
	case def.Scope != "":
		return t, errors.New("the definition rewrites the Application, and makes no objects")
	}
	text, err := source(def.Schematic, nil)
	if err != nil {
		return t, err
	}
	t, err = r.template(text, policy.Properties)
	if err != nil {
		return t, err
	}
	reads := r.inspector.Usage(text).Context
	t.Context, err = (templateContext{in: in}).shared(reads)
	if err != nil {
		return t, err
	}
	for name, value := range map[string]string{"cluster": `""`, "revision": `""`, "artifacts": "{}"} {
		if reads.Field(name) != nil {
			t.Context[name] = json.RawMessage(value)
		}
	}
	return t, nil
}
