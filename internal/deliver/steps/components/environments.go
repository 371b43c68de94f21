package components

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
)

type environmentParams struct {
	Env        string      `json:"env"`
	Policy     string      `json:"policy"`
	Placements []placement `json:"placements"`
}

type environment struct {
	Components []v1beta1.Component `json:"components"`
	Decisions  []placement         `json:"decisions"`
}

func (p environmentParams) environment(c *call.Call) (environment, error) {
	components, place, err := policy.Environment(c.Snapshot, p.Policy, p.Env)
	return environment{append([]v1beta1.Component{}, components...), []placement{{place.Cluster, place.Namespace}}}, finalUnlessListing(err)
}

type inputs[T any] struct {
	Inputs T `json:"inputs"`
}

func prepareEnvironment(_ context.Context, c *call.Call, params inputs[environmentParams]) (result outputs[environment], err error) {
	result.Outputs, err = params.Inputs.environment(c)
	return result, err
}

func applyEnvironment(ctx context.Context, c *call.Call, params environmentParams) (reply call.Reply, err error) {
	env, err := params.environment(c)
	if err != nil {
		return reply, err
	}
	var requests []deliver.Request
	for _, component := range env.Components {
		place := render.Placement{Cluster: env.Decisions[0].Cluster, Namespace: env.Decisions[0].Namespace}
		requests = append(requests, deliver.Request{Instance: render.Instance{Component: component, Placement: place}})
	}
	reply.Waiting, err = applyAndWait(ctx, c, requests, nil)
	return reply, err
}

// cloudResource is a Terraform component in one environment, where it and its Secret have the environment's name appended.
type cloudResource struct {
	component v1beta1.Component
	// secret is what workloads know the connection Secret as, and source is the one that Terraform writes.
	secret, source types.NamespacedName
}

func (p environmentParams) cloudResources(c *call.Call) (resources []cloudResource, places []placement, err error) {
	env, err := p.environment(c)
	if err != nil {
		return nil, nil, err
	}
	for _, component := range onlyTerraform(c, env.Components) {
		var properties struct {
			Secret types.NamespacedName `json:"writeConnectionSecretToRef"`
		}
		if component.Properties != nil {
			if err := json.Unmarshal(component.Properties.Raw, &properties); err != nil {
				return nil, nil, &render.InvalidError{Component: component.Name, Problem: "writeConnectionSecretToRef: expected a name and a namespace"}
			}
		}
		secret := types.NamespacedName{Name: cmp.Or(properties.Secret.Name, component.Name), Namespace: cmp.Or(properties.Secret.Namespace, c.App.Namespace)}
		source := types.NamespacedName{Name: secret.Name + "-" + p.Env, Namespace: secret.Namespace}
		ref, _ := json.Marshal(map[string]string{"name": source.Name, "namespace": source.Namespace}) // strings always encode
		component, err = render.WithInput(component, "properties.writeConnectionSecretToRef", ref)
		if err != nil {
			return nil, nil, err
		}
		component.Name += "-" + p.Env
		resources = append(resources, cloudResource{component, secret, source})
	}
	return resources, env.Decisions, nil
}

func deployCloudResources(ctx context.Context, c *call.Call, params environmentParams) (reply call.Reply, err error) {
	resources, places, err := params.cloudResources(c)
	if err != nil {
		return reply, err
	}
	requests := make([]deliver.Request, len(resources))
	for i, resource := range resources {
		requests[i].Component = resource.component
	}
	reply.Waiting, err = applyAndWait(ctx, c, requests, nil)
	if err == nil && reply.Waiting == "" {
		reply.Waiting, err = copySecrets(ctx, c, resources, places)
	}
	return reply, err
}

func shareCloudResources(ctx context.Context, c *call.Call, params environmentParams) (reply call.Reply, err error) {
	resources, _, err := params.cloudResources(c)
	if err != nil {
		return reply, err
	}
	for i := range params.Placements {
		params.Placements[i].Namespace = cmp.Or(params.Placements[i].Namespace, c.App.Namespace)
	}
	reply.Waiting, err = copySecrets(ctx, c, resources, params.Placements)
	return reply, err
}

func copySecrets(ctx context.Context, c *call.Call, resources []cloudResource, places []placement) (waiting string, err error) {
	copies := map[string][]*unstructured.Unstructured{}
	for _, resource := range resources {
		if !isHealthy(ctx, c, resource.component.Name) {
			return fmt.Sprintf("component %q is not healthy", resource.component.Name), nil
		}
		ref := live.Ref{Version: "v1", Key: live.Key{GroupKind: schema.GroupKind{Kind: "Secret"}, NamespacedName: resource.source}}
		object, err := c.Client.Fetch(ctx, ref)
		if err != nil {
			return "", err
		}
		if object == nil {
			c.Await(live.Interest{Ref: ref}, "")
			return fmt.Sprintf("%s does not exist yet", ref), nil
		}
		source, err := object.Content()
		if err != nil {
			return "", err
		}
		for _, place := range places {
			secret := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "type": "Opaque"}}
			if data, has := source.Object["data"]; has {
				secret.Object["data"] = data
			}
			secret.SetName(resource.secret.Name)
			secret.SetNamespace(cmp.Or(place.Namespace, resource.secret.Namespace))
			cluster := cmp.Or(place.Cluster, oam.LocalCluster)
			secret.SetLabels(map[string]string{oam.LabelCluster: cluster})
			copies[cluster] = append(copies[cluster], secret)
		}
	}
	// Cluster by cluster, so that one which is down keeps its Secrets from no other.
	for _, cluster := range slices.Sorted(maps.Keys(copies)) {
		_, failure := c.Delivery.ApplyObjects(ctx, deliver.StepOf(c.Step), copies[cluster], true)
		err = cmp.Or(err, failure)
	}
	return "", err
}

func isHealthy(ctx context.Context, c *call.Call, component string) bool {
	instances := c.Delivery.Delivered(nil)
	i := slices.IndexFunc(instances, func(instance render.Instance) bool { return instance.Component.Name == component })
	return i >= 0 && c.Delivery.Health(ctx, instances[i]).IsReady()
}

type connection struct {
	ComponentName string `json:"componentName,omitempty"`
	Healthy       bool   `json:"healthy"`
}

func connectionStatus(ctx context.Context, c *call.Call, params inputs[connection]) (outputs[connection], error) {
	return outputs[connection]{connection{Healthy: isHealthy(ctx, c, params.Inputs.ComponentName)}}, nil
}
