package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// The policies that act in a deploy step which names them.
const (
	TypeTopology    = "topology"
	TypeOverride    = "override"
	TypeReplication = "replication"
)

// Deploy is what a deploy step asks for.
type Deploy struct {
	Policies        []string                    `json:"policies"`
	InlinePolicies  []v1beta1.ApplicationPolicy `json:"inlinePolicies"`
	IgnoreTerraform bool                        `json:"ignoreTerraformComponent"`
}

// DeployOf reads the properties of a step of the built-in type deploy.
func DeployOf(properties *runtime.RawExtension) (Deploy, error) {
	deploy := Deploy{IgnoreTerraform: true}
	if properties == nil {
		return deploy, nil
	}
	return deploy, kjson.UnmarshalCaseSensitivePreserveInts(properties.Raw, &deploy)
}

// Place returns what the step delivers, placement by placement. ref-objects components are as the spec has them.
func (d Deploy) Place(snapshot *v1beta1.Snapshot, fleet Fleet) ([]render.Instance, error) {
	policies, err := Named(snapshot, d.Policies)
	if err != nil {
		return nil, err
	}
	policies = append(policies, d.InlinePolicies...)
	placements, err := fleet.Placements(policies)
	if err != nil {
		return nil, err
	}
	components := snapshot.Application.Spec.Components
	err = eachOfType(policies, TypeOverride, func(override Override) (err error) {
		components, err = override.Apply(components, snapshot.Application.Spec.Components)
		return err
	})
	if err != nil {
		return nil, err
	}
	replicas, err := replicate(components, policies)
	if err != nil {
		return nil, err
	}
	var placed []render.Instance
	for _, placement := range placements {
		for _, replica := range replicas {
			if !d.IgnoreTerraform || !IsTerraform(snapshot, replica.Component) {
				placement.ReplicaKey = replica.Placement.ReplicaKey
				placed = append(placed, render.Instance{Component: replica.Component, Placement: placement})
			}
		}
	}
	return placed, nil
}

// Waves returns the step's waves policy, or nil.
func (d Deploy) Waves(snapshot *v1beta1.Snapshot) (found *waves.Policy, err error) {
	policies, err := Named(snapshot, d.Policies)
	if err != nil {
		return nil, err
	}
	err = eachOfType(append(policies, d.InlinePolicies...), waves.Type, func(policy waves.Policy) error {
		if found != nil {
			return errors.New("the step has another waves policy already; keep one")
		}
		found = &policy
		return policy.Check()
	})
	return found, err
}

// IsTerraform reports whether a component's definition has a Terraform schematic.
func IsTerraform(snapshot *v1beta1.Snapshot, component v1beta1.Component) bool {
	return render.TerraformOf(render.FindComponent(&snapshot.Definitions, component.Type)) != nil
}

// Named finds policies in the spec, or else among the Policy objects that the revision holds.
func Named(snapshot *v1beta1.Snapshot, names []string) ([]v1beta1.ApplicationPolicy, error) {
	known := All(snapshot)
	policies := make([]v1beta1.ApplicationPolicy, len(names))
	for i, name := range names {
		var found bool
		policies[i], found = known[name]
		if !found {
			return nil, fmt.Errorf("there is no policy %q", name)
		}
	}
	return policies, nil
}

// All returns a revision's policies by name.
func All(snapshot *v1beta1.Snapshot) map[string]v1beta1.ApplicationPolicy {
	all := map[string]v1beta1.ApplicationPolicy{}
	for _, object := range snapshot.Policies {
		all[object.Name] = v1beta1.ApplicationPolicy{Name: object.Name, Type: object.Type, Properties: object.Properties}
	}
	for i, policy := range snapshot.Application.Spec.Policies {
		policy.Name = workflow.PolicyName(policy, i)
		all[policy.Name] = policy
	}
	return all
}

// eachOfType reads the policies of one type in order. An unknown property is an error.
func eachOfType[Properties any](policies []v1beta1.ApplicationPolicy, policyType string, use func(Properties) error) error {
	for _, policy := range policies {
		if policy.Type != policyType {
			continue
		}
		var properties Properties
		err := errors.New("it has no properties")
		if policy.Properties != nil {
			err = decodeStrictly(policy.Properties.Raw, &properties)
		}
		if err == nil {
			err = use(properties)
		}
		if err != nil {
			return fmt.Errorf("policy %q: %w", cmp.Or(policy.Name, policy.Type), err)
		}
	}
	return nil
}

type replication struct {
	Keys     []string `json:"keys"`
	Selector []string `json:"selector"`
}

// replicate replaces each selected component by one copy for each key.
func replicate(components []v1beta1.Component, policies []v1beta1.ApplicationPolicy) ([]render.Instance, error) {
	keys := map[string][]string{}
	err := eachOfType(policies, TypeReplication, func(r replication) error {
		selected := selectComponents(components, r.Selector)
		if len(selected) == 0 {
			return fmt.Errorf("the selector %q matches no component", r.Selector)
		}
		if len(r.Keys) == 0 {
			return errors.New("keys is empty")
		}
		for _, component := range selected {
			for _, key := range r.Keys {
				if !slices.Contains(keys[component.Name], key) {
					keys[component.Name] = append(keys[component.Name], key)
				}
			}
		}
		return nil
	})
	var replicas []render.Instance
	for _, component := range components {
		if keys[component.Name] == nil {
			replicas = append(replicas, render.Instance{Component: component})
		}
		for _, key := range keys[component.Name] {
			replicas = append(replicas, render.Instance{Component: component, Placement: render.Placement{ReplicaKey: key}})
		}
	}
	return replicas, err
}
