package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	fieldManager, helmFieldManager = "mizzen-handover", "helm"
	// Helm reads this annotation from the live object at an upgrade, though not at an uninstall.
	annotationPolicy, policyKeep = "helm.sh/resource-policy", "keep"
)

func keep(ctx context.Context, c client.Client, live *unstructured.Unstructured) error {
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, annotationPolicy, policyKeep)
	return c.Patch(ctx, live, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(fieldManager))
}

// replace makes a live object the chart's, as if Helm had installed it, and keeps the labels and annotations that others have added.
// original is what the Helm release had installed, or nil.
//
// Helm cannot do this. With a client-side apply it adopts a custom resource and writes nothing, and with a server-side apply it
// leaves the fields of other managers, such as the hook of KubeVela's chart.
func replace(ctx context.Context, c client.Client, live, original, ours *unstructured.Unstructured) error {
	if original == nil {
		original = &unstructured.Unstructured{}
	}
	// The content changes in one write, so that a definition gets one revision.
	next := withContent(live, ours)
	next.SetLabels(exchange(live.GetLabels(), original.GetLabels(), ours.GetLabels()))
	next.SetAnnotations(exchange(live.GetAnnotations(), original.GetAnnotations(), ours.GetAnnotations()))
	if err := c.Update(ctx, next, client.FieldOwner(fieldManager)); apierrors.IsConflict(err) {
		return errors.New("it has changed meanwhile; run the command again")
	} else if err != nil {
		return err
	}

	// A field that Helm shares with another manager would be a conflict at a later upgrade, and could not be removed.
	applied := ours.DeepCopy()
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner(helmFieldManager), client.ForceOwnership); err != nil {
		return err
	}
	managers := slices.DeleteFunc(applied.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return !isHelmsApply(entry) })
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {ManagedFields: managers}})
	if err != nil {
		return err
	}
	return c.Patch(ctx, applied, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(fieldManager))
}

// exchange returns have without the keys of old, and with those of next.
func exchange(have, old, next map[string]string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, have)
	maps.DeleteFunc(result, func(key, _ string) bool { _, isOld := old[key]; return isOld })
	maps.Copy(result, next)
	return result
}

func isHelmsApply(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == helmFieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
}

// isHelms reports whether replace has finished with an object that has the chart's content.
func isHelms(live, ours *unstructured.Unstructured) bool {
	managers := live.GetManagedFields()
	isHalfDone := slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager })
	return !isHalfDone && slices.ContainsFunc(managers, isHelmsApply) && hasMetadata(live, ours, func(string) bool { return false })
}
