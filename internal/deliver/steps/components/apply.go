package components

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/plan/render"
)

type componentParams struct {
	Value       v1beta1.Component `json:"value"`
	Cluster     string            `json:"cluster"`
	Namespace   string            `json:"namespace"`
	WaitHealthy *bool             `json:"waitHealthy"`
}

func (p componentParams) instance() render.Instance {
	return render.Instance{Component: p.Value, Placement: render.Placement{Cluster: p.Cluster, Namespace: p.Namespace}}
}

func applyComponent(ctx context.Context, c *call.Call, params componentParams) (call.Reply, error) {
	instance := params.instance()
	waiting, err := applyAndWait(ctx, c, []deliver.Request{{Instance: instance, Patch: patcher(ctx, c)}}, params.WaitHealthy)
	if err != nil || waiting != "" {
		return call.Reply{Waiting: waiting}, err
	}
	observed, err := c.Delivery.Outputs(ctx, instance)
	if err != nil {
		return call.Reply{}, err
	}
	return call.Answer(observed, observed.Sensitive)
}

// applyAndWait delivers requests together. Unless wait is false, it returns a message while any is not healthy.
func applyAndWait(ctx context.Context, c *call.Call, requests []deliver.Request, wait *bool) (waiting string, err error) {
	for i, request := range requests {
		requests[i] = deliver.Request{Instance: request.Instance, Patch: request.Patch, Step: deliver.StepOf(c.Step), Sensitive: c.Sensitive}
	}
	results := c.Delivery.Apply(ctx, requests, 0)
	for _, result := range results {
		if result.Err != nil {
			return "", result.Err
		}
	}
	for i, request := range requests {
		if wait != nil && !*wait && results[i].Complete {
			continue
		}
		if health := c.Delivery.Health(ctx, forHealth(request)); !health.IsReady() || !results[i].Complete {
			return strings.TrimSuffix("wait healthy: "+health.Cause, ": "), health.Failure
		}
	}
	return "", nil
}

// forHealth keeps values from Secrets away from status snippets, which could print them.
func forHealth(request deliver.Request) render.Instance {
	if !request.Sensitive {
		return request.Instance
	}
	instance := request.Instance
	instance.Component.Properties, instance.Component.Traits = nil, slices.Clone(instance.Component.Traits)
	for i := range instance.Component.Traits {
		instance.Component.Traits[i].Properties = nil
	}
	return instance
}

// patcher applies the call's patch.workload and patch.traits.<key>.
func patcher(ctx context.Context, c *call.Call) func(*unstructured.Unstructured) error {
	return func(object *unstructured.Unstructured) error {
		path := []string{"patch", "workload"}
		if key, isOutput := outputKey(object); isOutput {
			path = []string{"patch", "traits", key}
		}
		encoded, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		patched, err := c.Patch(ctx, encoded, path...)
		if err != nil || slices.Equal(patched, encoded) {
			return err
		}
		return object.UnmarshalJSON(patched)
	}
}

func outputKey(object *unstructured.Unstructured) (key string, isOutput bool) {
	labels := object.GetLabels()
	return labels[oam.LabelTraitResource], labels[oam.LabelTraitType] != ""
}

func renderComponent(ctx context.Context, c *call.Call, params componentParams) (call.Reply, error) {
	objects, sensitive, err := c.Delivery.Render(ctx, params.instance())
	if err != nil {
		return call.Reply{}, err
	}
	rendered := deliver.Outputs{Outputs: map[string]json.RawMessage{}}
	for _, object := range objects {
		if err := patcher(ctx, c)(object); err != nil {
			return call.Reply{}, err
		}
		encoded, err := object.MarshalJSON()
		if err != nil {
			return call.Reply{}, err
		}
		if key, isOutput := outputKey(object); isOutput {
			rendered.Outputs[key] = encoded
		} else {
			rendered.Output = encoded
		}
	}
	return call.Answer(rendered, sensitive)
}

type remainingParams struct {
	Component   string   `json:"component"`
	Exceptions  []string `json:"exceptions"`
	WaitHealthy *bool    `json:"waitHealthy"`
}

func applyAll(ctx context.Context, c *call.Call, params remainingParams) (reply call.Reply, err error) {
	components, err := ownComponents(c)
	if err != nil {
		return reply, err
	}
	var requests []deliver.Request
	for _, component := range components {
		if !slices.Contains(params.Exceptions, component.Name) {
			requests = append(requests, deliver.Request{Instance: render.Instance{Component: component}})
		}
	}
	reply.Waiting, err = applyAndWait(ctx, c, requests, params.WaitHealthy)
	return reply, err
}

func applyRemainingObjects(ctx context.Context, c *call.Call, params remainingParams) (reply call.Reply, err error) {
	components, err := ownComponents(c)
	if err != nil {
		return reply, err
	}
	i := slices.IndexFunc(components, func(component v1beta1.Component) bool { return component.Name == params.Component })
	if i < 0 {
		return reply, &render.InvalidError{Problem: fmt.Sprintf("%q is not a component of this Application", params.Component)}
	}
	objects, sensitive, err := c.Delivery.Render(ctx, render.Instance{Component: components[i]})
	if err != nil {
		return reply, err
	}
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		key, isOutput := outputKey(object)
		return isOutput && slices.Contains(params.Exceptions, key)
	})
	_, err = c.Delivery.ApplyObjects(ctx, deliver.StepOf(c.Step), objects, sensitive)
	return reply, err
}
