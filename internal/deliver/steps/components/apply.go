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

func (p componentParams) unit() deliver.Unit {
	return deliver.Unit{Component: p.Value, Placement: render.Placement{Cluster: p.Cluster, Namespace: p.Namespace}}
}

func applyComponent(ctx context.Context, c *call.Call, params componentParams) (call.Reply, error) {
	unit := params.unit()
	waiting, err := dispatch(ctx, c, []deliver.Order{{Unit: unit, Amend: patcher(ctx, c)}}, params.WaitHealthy)
	if err != nil || waiting != "" {
		return call.Reply{Waiting: waiting}, err
	}
	observed, err := c.Delivery.Observe(ctx, unit)
	if err != nil {
		return call.Reply{}, err
	}
	return call.Answer(observed, observed.Sensitive)
}

// dispatch delivers orders together. Unless wait is false, it returns a message while any is not healthy.
func dispatch(ctx context.Context, c *call.Call, orders []deliver.Order, wait *bool) (waiting string, err error) {
	for i := range orders {
		orders[i].Sensitive = c.Sensitive
	}
	receipts := c.Delivery.Dispatch(ctx, orders)
	for _, receipt := range receipts {
		if receipt.Err != nil {
			return "", receipt.Err
		}
	}
	for i, order := range orders {
		if wait != nil && !*wait && receipts[i].Complete {
			continue
		}
		if verdict := c.Delivery.Health(ctx, forHealth(order)); !verdict.Healthy || !receipts[i].Complete {
			return strings.TrimSuffix("wait healthy: "+verdict.Cause, ": "), nil
		}
	}
	return "", nil
}

// forHealth keeps values from Secrets away from status snippets, which could print them.
func forHealth(order deliver.Order) deliver.Unit {
	if !order.Sensitive {
		return order.Unit
	}
	unit := order.Unit
	unit.Component.Properties, unit.Component.Traits = nil, slices.Clone(unit.Component.Traits)
	for i := range unit.Component.Traits {
		unit.Component.Traits[i].Properties = nil
	}
	return unit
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
	objects, sensitive, err := c.Delivery.Render(ctx, params.unit())
	if err != nil {
		return call.Reply{}, err
	}
	rendered := deliver.Observed{Outputs: map[string]json.RawMessage{}}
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
	var orders []deliver.Order
	for _, component := range components {
		if !slices.Contains(params.Exceptions, component.Name) {
			orders = append(orders, deliver.Order{Unit: deliver.Unit{Component: component}})
		}
	}
	reply.Waiting, err = dispatch(ctx, c, orders, params.WaitHealthy)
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
	objects, sensitive, err := c.Delivery.Render(ctx, deliver.Unit{Component: components[i]})
	if err != nil {
		return reply, err
	}
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		key, isOutput := outputKey(object)
		return isOutput && slices.Contains(params.Exceptions, key)
	})
	_, err = c.Delivery.ApplyObjects(ctx, objects, sensitive)
	return reply, err
}
