package apply

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/kube/live"
)

// clientSide writes a manifest that server-side apply refuses, such as one with an unknown field or a repeated list key.
func clientSide(ctx context.Context, resource dynamic.ResourceInterface, change *Change, dryRun bool) (*unstructured.Unstructured, error) {
	merged, err := mergeIntoCurrent(ctx, resource, change)
	if err != nil {
		return nil, err
	}
	return writeWhole(ctx, resource, change, merged, dryRun)
}

// writeWhole creates or updates with a plain request.
func writeWhole(ctx context.Context, resource dynamic.ResourceInterface, change *Change, merged *unstructured.Unstructured, dryRun bool) (*unstructured.Unstructured, error) {
	write := func(dryRun bool) (*unstructured.Unstructured, error) {
		if change.current == nil {
			return resource.Create(ctx, merged, metav1.CreateOptions{
				FieldManager: oam.FieldManager, FieldValidation: metav1.FieldValidationIgnore, DryRun: dryRunOption(dryRun)})
		}
		return resource.Update(ctx, merged, metav1.UpdateOptions{
			FieldManager: oam.FieldManager, FieldValidation: metav1.FieldValidationIgnore, DryRun: dryRunOption(dryRun)})
	}
	trial, err := write(true)
	if err != nil || dryRun {
		return trial, err
	}
	if err := noteDropped(merged, change.body, trial); err != nil {
		return nil, err
	}
	return write(false)
}

func mergeIntoCurrent(ctx context.Context, resource dynamic.ResourceInterface, change *Change) (*unstructured.Unstructured, error) {
	if change.current == nil {
		return change.body.DeepCopy(), nil
	}
	full, err := readAssessed(ctx, resource, change)
	if err != nil {
		return nil, err
	}
	owned, err := fields.ParseOwned(change.current.OurFields...)
	if err != nil {
		return nil, err
	}
	return &unstructured.Unstructured{Object: fields.Overlay(change.body.DeepCopy().Object, full.Object, owned)}, nil
}

func noteDropped(merged, body, trial *unstructured.Unstructured) error {
	stored, err := live.Compact(trial)
	if err != nil {
		return err
	}
	dropped, err := compare(body, stored)
	if err != nil {
		return err
	}
	dropped = slices.Compact(dropped)
	if len(dropped) == 0 {
		return nil
	}
	text, err := json.Marshal(dropped)
	if err != nil {
		return err
	}
	return setMetadata(merged, "annotations", live.AnnotationDropped, string(text))
}

// readAssessed reads the whole object, and gives a conflict unless it is still the version that was assessed.
func readAssessed(ctx context.Context, resource dynamic.ResourceInterface, change *Change) (*unstructured.Unstructured, error) {
	ref := change.Manifest.Ref
	full, err := resource.Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && full.GetResourceVersion() != change.current.ResourceVersion {
		return nil, apierrors.NewConflict(schema.GroupResource{Group: ref.Group, Resource: ref.Kind}, ref.Name, errors.New("the object keeps changing"))
	}
	return full, err
}
