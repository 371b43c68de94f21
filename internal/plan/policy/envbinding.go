package policy

import (
	"cmp"
	"encoding/json"
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// TypeEnvBinding is the deprecated predecessor of topology and override.
const TypeEnvBinding = "env-binding"

// typeEnvBindingSchema is the name of the definition that describes it. As a type it fails under vela-core too, before anything
// is applied, so taking it for the other would deliver to places that have never had anything.
const typeEnvBindingSchema = "envbinding"

type envBinding struct {
	Envs []environment `json:"envs"`
}

type environment struct {
	Name      string `json:"name"`
	Placement struct {
		ClusterSelector, NamespaceSelector struct {
			Name   string            `json:"name"`
			Labels map[string]string `json:"labels"`
		}
	} `json:"placement"`
	Selector struct {
		Components []string `json:"components"`
	} `json:"selector"`
	Patch struct {
		Components []ComponentPatch `json:"components"`
	} `json:"patch"`
}

// Environment returns the components and the place of one environment of an env-binding policy.
// Without a name, the first such policy is meant.
func Environment(snapshot *v1beta1.Snapshot, policyName, envName string) ([]v1beta1.Component, render.Placement, error) {
	for i, policy := range snapshot.Application.Spec.Policies {
		name := workflow.PolicyName(policy, i)
		isOther := policyName != "" && policyName != name
		if isOther || policy.Type != TypeEnvBinding || policy.Properties == nil {
			continue
		}
		components, placement, err := environmentIn(policy.Properties.Raw, envName, snapshot.Application.Spec.Components)
		if err != nil {
			err = fmt.Errorf("policy %q: %w", name, err)
		}
		return components, placement, err
	}
	return nil, render.Placement{}, fmt.Errorf("there is no %s policy %q", TypeEnvBinding, policyName)
}

func environmentIn(properties json.RawMessage, name string, components []v1beta1.Component) ([]v1beta1.Component, render.Placement, error) {
	var binding envBinding
	if err := json.Unmarshal(properties, &binding); err != nil {
		return nil, render.Placement{}, err
	}
	for _, env := range binding.Envs {
		if env.Name != name {
			continue
		}
		cluster, namespace := env.Placement.ClusterSelector, env.Placement.NamespaceSelector
		if len(cluster.Labels) > 0 || len(namespace.Labels) > 0 {
			return nil, render.Placement{}, fmt.Errorf("environment %q selects by labels; use a name, or a topology policy", name)
		}
		components, err := Override{Components: env.Patch.Components, Selector: env.Selector.Components}.Apply(components, components)
		return components, render.Placement{Cluster: cmp.Or(cluster.Name, oam.LocalCluster), Namespace: namespace.Name}, err
	}
	return nil, render.Placement{}, fmt.Errorf("there is no environment %q", name)
}
