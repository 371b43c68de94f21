package steps

import (
	"context"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// tryPatch returns the object as a patch would leave it. For an unwatchable kind, whose API might carry out a dry run, that is
// worked out here.
func (w *write) tryPatch(ctx context.Context, patchType types.PatchType, data []byte) (*unstructured.Unstructured, error) {
	if !w.unwatchable {
		return w.api.Patch(ctx, w.ref.Name, patchType, data, metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun})
	}
	if w.current == nil {
		return nil, apierrors.NewNotFound(w.ref.GVK().GroupVersion().WithResource(w.ref.Kind).GroupResource(), w.ref.Name)
	}
	before, err := w.current.MarshalJSON()
	if err != nil {
		return nil, err
	}
	after, err := patchJSON(before, patchType, data)
	if err != nil {
		return nil, fmt.Errorf("patch.data: %w", err)
	}
	result := &unstructured.Unstructured{}
	return result, result.UnmarshalJSON(after)
}

func patchJSON(object []byte, patchType types.PatchType, data []byte) ([]byte, error) {
	if patchType == types.MergePatchType {
		return jsonpatch.MergePatch(object, data)
	}
	if patchType != types.JSONPatchType {
		return nil, plainError("this kind takes only the patch types merge and json")
	}
	patch, err := jsonpatch.DecodePatch(data)
	if err != nil {
		return nil, err
	}
	return patch.Apply(object)
}
