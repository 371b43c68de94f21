package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/kube/live"
)

// clientSide merges a manifest into its object, and writes the result whole. That is for one that server-side apply refuses, as for
// an unknown field or a repeated list key, and where it would leave a dropped field.
func (m merger) clientSide(ctx context.Context, resource dynamic.ResourceInterface, change *Change, dryRun bool) (*unstructured.Unstructured, error) {
	merged, err := m.mergeIntoCurrent(ctx, resource, change)
	if err != nil {
		return nil, err
	}
	answer, err := writeWhole(ctx, resource, change, merged, dryRun)
	if change.current == nil || !apierrors.IsInvalid(err) {
		return answer, err
	}
	displaced, err := m.displaceConflicts(ctx, resource, change, merged, err)
	if err != nil {
		return nil, err
	}
	if !dryRun {
		change.Refusal = describeRefusal(change.Manifest, fmt.Sprintf("the manifest cannot be combined with %s, which is removed", strings.Join(displaced, ", ")))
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

func (m merger) mergeIntoCurrent(ctx context.Context, resource dynamic.ResourceInterface, change *Change) (*unstructured.Unstructured, error) {
	want := change.body.DeepCopy()
	if change.current == nil {
		return want, nil
	}
	full, err := readAssessed(ctx, resource, change)
	if err != nil {
		return nil, err
	}
	managers, err := m.managersOf(ctx, change)
	if err != nil {
		return nil, err
	}
	if len(full.GetManagedFields()) == 0 && len(change.learned) == 1 {
		// An update starts no record of who writes what, so it brings the one that an apply would start with.
		full.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Manager: "before-first-apply", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: full.GetAPIVersion(),
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(change.learned[0])),
		}})
	}
	for _, previous := range change.previous {
		rest, dropped := fields.WithoutDropped(previous, nil, want.Object, full.Object, managers)
		if dropped.HasRemnant {
			if err := undoSwaps(ctx, resource, full, dropped.Swaps); err != nil {
				return nil, err
			}
			rest, _ = fields.WithoutDropped(previous, withDefaults(ctx, resource, previous, change.current), want.Object, full.Object, managers)
		}
		full.Object = rest
	}
	merged := &unstructured.Unstructured{Object: fields.Overlay(want.Object, full.Object, managers)}
	if !fields.ReplacesUnownedList(want.Object, full.Object, managers) {
		return merged, nil
	}
	// The list's owners are gone, as with a version of its CRD. The managed fields of a dry run show whether it has keys.
	trial, err := compacted(writeWhole(ctx, resource, change, merged, true))
	if IsTransient(err) {
		return nil, err
	}
	if trial == nil {
		return merged, nil // the write itself will meet the same refusal
	}
	managers, err = fields.ParseManagers(change.current.OurFields, slices.Concat(change.current.OtherFields, change.learned, trial.OurFields))
	return &unstructured.Unstructured{Object: fields.Overlay(want.Object, full.Object, managers)}, err
}

// withDefaults has the server fill in its defaults in an earlier manifest of an object. It returns nil if the server will not.
func withDefaults(ctx context.Context, resource dynamic.ResourceInterface, manifest map[string]any, current *live.Object) map[string]any {
	trial := (&unstructured.Unstructured{Object: manifest}).DeepCopy()
	trial.SetAPIVersion(gjson.GetBytes(current.JSON, "apiVersion").Str)
	trial.SetResourceVersion(current.ResourceVersion)
	answer, err := resource.Update(ctx, trial, metav1.UpdateOptions{
		FieldManager: oam.FieldManager, FieldValidation: metav1.FieldValidationIgnore, DryRun: dryRunOption(true)})
	if err != nil {
		return nil
	}
	return answer.Object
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
