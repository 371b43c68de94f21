package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Resources are objects of one component that go to one cluster.
type Resources struct {
	Cluster, Component string
	Objects            []*unstructured.Unstructured
}

// Mutate calls MutateResources, and changes the objects.
func (s Selection) Mutate(ctx context.Context, common hooks.Request, r Resources) error {
	return callHandlers(ctx, s, hooks.MutateResources, common, r.request, func(e *registered, handler string, response answer) error {
		for _, patch := range response.Items {
			if err := r.patchItem(patch, e.Spec.SendSecretData); err != nil {
				return &Error{Reason: v1beta1.ReasonRejected, Handler: handler, Message: cut("its patch cannot be used: " + err.Error())}
			}
		}
		return nil
	})
}

func (r Resources) patchItem(patch hooks.Patch, withSecretData bool) error {
	i, err := strconv.Atoi(patch.UID)
	if err != nil || i < 0 || i >= len(r.Objects) {
		return fmt.Errorf("no item has the uid %q", patch.UID)
	}
	if err := applyPatch(r.Objects[i], patch, withSecretData); err != nil {
		return fmt.Errorf("%s: %w", live.RefOf(r.Objects[i]), err)
	}
	return nil
}

// Validate calls ValidateResources.
func (s Selection) Validate(ctx context.Context, common hooks.Request, r Resources) error {
	return callHandlers(ctx, s, hooks.ValidateResources, common, r.request, takeNothing)
}

func (r Resources) request(e *registered, common hooks.Request) hooks.MutateResourcesRequest {
	request := hooks.MutateResourcesRequest{Request: common, Cluster: r.Cluster, Component: r.Component}
	for i, object := range r.Objects {
		request.Items = append(request.Items, hooks.Item{UID: strconv.Itoa(i), Object: runtime.RawExtension{Object: redacted(object, e.Spec.SendSecretData)}})
	}
	return request
}

var secretFields = []string{"data", "stringData"}

// redacted returns an object as an extension sees it: a Secret's values are blank, unless withSecretData is set.
func redacted(object *unstructured.Unstructured, withSecretData bool) *unstructured.Unstructured {
	if withSecretData || !live.RefOf(object).IsSecret() {
		return object
	}
	object = object.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	for _, field := range secretFields {
		values, _ := object.Object[field].(map[string]any)
		for key := range values {
			values[key] = ""
		}
	}
	return object
}

// applyPatch patches what the extension has seen, so that no patch can copy a hidden value to where it would be shown.
func applyPatch(object *unstructured.Unstructured, patch hooks.Patch, withSecretData bool) error {
	seen := redacted(object, withSecretData)
	text, err := json.Marshal(seen.Object)
	if err == nil {
		text, err = patched(text, patch)
	}
	result := &unstructured.Unstructured{}
	if err == nil {
		err = result.UnmarshalJSON(text)
	}
	if err != nil {
		return err
	}
	if live.RefOf(result) != live.RefOf(object) || !maps.Equal(ownLabels(result), ownLabels(object)) {
		return errors.New("it changes the apiVersion, kind, name, namespace or an app.oam.dev label")
	}
	for _, field := range secretFields {
		values, _ := result.Object[field].(map[string]any)
		hidden, _ := object.Object[field].(map[string]any)
		for key, value := range hidden {
			if seen != object && values[key] == "" {
				values[key] = value
			}
		}
	}
	object.Object = result.Object
	return nil
}

func patched(text []byte, patch hooks.Patch) ([]byte, error) {
	switch patch.PatchType {
	case hooks.JSONMergePatch:
		return jsonpatch.MergePatch(text, patch.Patch)
	case hooks.JSONPatch:
		steps, err := jsonpatch.DecodePatch(patch.Patch)
		if err != nil {
			return nil, err
		}
		options := jsonpatch.NewApplyOptions()
		options.AccumulatedCopySizeLimit = maxResponseBytes
		return steps.ApplyWithOptions(text, options)
	}
	return nil, fmt.Errorf("patchType is %q; use JSONPatch or JSONMergePatch", patch.PatchType)
}

func ownLabels(object *unstructured.Unstructured) map[string]string {
	labels := object.GetLabels()
	maps.DeleteFunc(labels, func(key, _ string) bool { return !strings.HasPrefix(key, "app.oam.dev/") })
	return labels
}
