package components

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

type loadParams struct {
	App string `json:"app"`
}

// snapshot returns the revision that is running, or the spec of another Application in its namespace.
func (p loadParams) snapshot(ctx context.Context, c *call.Call) (*v1beta1.Snapshot, error) {
	own := c.App
	if p.App == "" || p.App == own.Name {
		return c.Snapshot, nil
	}
	ref := live.Ref{Version: v1beta1.GroupVersion.Version, Key: live.Key{
		GroupKind:      v1beta1.GroupVersion.WithKind("Application").GroupKind(),
		NamespacedName: types.NamespacedName{Namespace: own.Namespace, Name: p.App},
	}}
	object, err := c.Client.Fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	if object == nil {
		return nil, fmt.Errorf("there is no %s", ref)
	}
	var snapshot v1beta1.Snapshot
	return &snapshot, json.Unmarshal(object.JSON, &snapshot.Application)
}

func ownComponents(c *call.Call) ([]v1beta1.Component, error) {
	return componentsOf(c.Snapshot)
}

// componentsOf returns the components as templates get them, with the objects that ref-objects has copied.
func componentsOf(snapshot *v1beta1.Snapshot) (components []v1beta1.Component, err error) {
	components = append([]v1beta1.Component{}, policy.Unconnected(snapshot)...)
	for i, component := range components {
		components[i], err = revision.ReferredBy(snapshot, component)
		if err != nil {
			return nil, &render.InvalidError{Component: component.Name, Problem: err.Error()}
		}
	}
	return components, nil
}

func loadInOrder(ctx context.Context, c *call.Call, params loadParams) (result value[[]v1beta1.Component], err error) {
	snapshot, err := params.snapshot(ctx, c)
	if err == nil {
		result.Value, err = componentsOf(snapshot)
	}
	return result, err
}

func loadByName(ctx context.Context, c *call.Call, params loadParams) (value[map[string]v1beta1.Component], error) {
	inOrder, err := loadInOrder(ctx, c, params)
	byName := map[string]v1beta1.Component{}
	for _, component := range inOrder.Value {
		byName[component.Name] = component
	}
	return value[map[string]v1beta1.Component]{byName}, err
}

func loadPolicies(ctx context.Context, c *call.Call, params loadParams) (result value[map[string]v1beta1.ApplicationPolicy], err error) {
	snapshot, err := params.snapshot(ctx, c)
	if err == nil {
		result.Value = policy.All(snapshot)
	}
	return result, err
}

type componentList struct {
	Components []v1beta1.Component `json:"components"`
}

func loadTerraform(_ context.Context, c *call.Call, _ struct{}) (outputs[componentList], error) {
	components, err := ownComponents(c)
	return outputs[componentList]{componentList{onlyTerraform(c, components)}}, err
}

func onlyTerraform(c *call.Call, components []v1beta1.Component) []v1beta1.Component {
	return slices.DeleteFunc(append([]v1beta1.Component{}, components...), func(component v1beta1.Component) bool {
		return !policy.IsTerraform(c.Snapshot, component)
	})
}
