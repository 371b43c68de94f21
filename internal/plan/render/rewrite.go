package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// ScopeApplication is the scope of a policy that rewrites its Application.
const ScopeApplication = "Application"

// ScopedPolicy is one use of such a policy. A global one is named after its definition.
type ScopedPolicy struct {
	v1beta1.ApplicationPolicy
	Definition *v1beta1.PolicyDefinition
	Version    v1beta1.PolicyVersion
}

// IsGlobal reports whether the policy has attached itself.
func (p ScopedPolicy) IsGlobal() bool { return p.Definition.Spec.Global }

// VersionKey is the policy's key in a snapshot's policyVersions.
func (p ScopedPolicy) VersionKey() string {
	if p.IsGlobal() {
		return "global:" + p.Name
	}
	return p.Name
}

// ScopedPolicies returns, in the order in which they run, the policies of a spec that rewrite it and the global ones among definitions.
func ScopedPolicies(definitions map[string]*v1beta1.PolicyDefinition, spec *v1beta1.ApplicationSpec, withGlobals bool) ([]ScopedPolicy, error) {
	var policies []ScopedPolicy
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		if def := definitions[name]; withGlobals && def != nil && def.Spec.Global && def.Spec.Scope == ScopeApplication {
			policies = append(policies, ScopedPolicy{ApplicationPolicy: v1beta1.ApplicationPolicy{Name: name, Type: name}, Definition: def})
		}
	}
	for i, policy := range spec.Policies {
		policy.Name = cmp.Or(policy.Name, fmt.Sprintf("%s-auto-gen-%d", ExposedType(policy.Type), i))
		switch def := find(definitions, policy.Type); {
		case def == nil || IsBuiltInPolicy(policy.Type):
		case def.Spec.Global:
			return nil, &InvalidError{Policy: policy.Name, TraitIndex: cueeval.NoTrait, Problem: fmt.Sprintf("%s is global and attaches itself; do not list it", policy.Type)}
		case def.Spec.Scope == ScopeApplication:
			policies = append(policies, ScopedPolicy{ApplicationPolicy: policy, Definition: def})
		}
	}
	priority := func(p ScopedPolicy) int32 {
		if p.IsGlobal() {
			return p.Definition.Spec.Priority
		}
		return 0
	}
	slices.SortStableFunc(policies, func(a, b ScopedPolicy) int { return cmp.Compare(priority(a), priority(b)) })
	return policies, nil
}

// Rewrite is what scoped policies make of an Application.
type Rewrite struct {
	Spec v1beta1.ApplicationSpec
	// Labels, Annotations and Custom hold only what the policies gave.
	Labels, Annotations map[string]string
	Custom              map[string]json.RawMessage
	Effects             []Effect
}

// Effect is what one policy did. Output is nil if it was switched off, or was global and failed.
type Effect struct {
	ScopedPolicy
	Output        *ScopedOutput
	Err           error
	Before, After v1beta1.ApplicationSpec
}

// Rewrite runs policies in turn, each on the result of those before it. It uses only the Application and ClusterVersion of in.
func (r *Renderer) Rewrite(ctx context.Context, in Input, policies []ScopedPolicy) (*Rewrite, error) {
	app := &v1beta1.Application{ObjectMeta: in.Application.ObjectMeta, Spec: in.Application.Spec}
	in.Application = app
	result := &Rewrite{Custom: map[string]json.RawMessage{}}
	for _, policy := range policies {
		effect := Effect{ScopedPolicy: policy, Before: app.Spec}
		effect.Output, effect.Err = r.scoped(ctx, in, policy)
		_, slow := errors.AsType[*cueeval.SlowError](effect.Err)
		if effect.Err != nil && (!policy.IsGlobal() || slow || ctx.Err() != nil) {
			return nil, effect.Err
		}
		if output := effect.Output; output != nil {
			output.replaceIn(&app.Spec)
			app.Labels, app.Annotations = labels.Merge(app.Labels, output.Labels), labels.Merge(app.Annotations, output.Annotations)
			result.Labels, result.Annotations = labels.Merge(result.Labels, output.Labels), labels.Merge(result.Annotations, output.Annotations)
			maps.Copy(result.Custom, output.Ctx)
		}
		effect.After = app.Spec
		result.Effects = append(result.Effects, effect)
	}
	result.Spec = app.Spec
	return result, nil
}

// An empty list of components replaces nothing, so that a policy whose filter went wrong deletes nothing.
func (o *ScopedOutput) replaceIn(spec *v1beta1.ApplicationSpec) {
	if len(o.Components) > 0 {
		spec.Components = o.Components
	}
	if o.Workflow != nil {
		spec.Workflow = o.Workflow
	}
	if o.Policies != nil {
		spec.Policies = o.Policies
	}
}

// SetsSpec reports whether the output replaces any part of the spec.
func (o *ScopedOutput) SetsSpec() bool {
	return len(o.Components) > 0 || o.Workflow != nil || o.Policies != nil
}
