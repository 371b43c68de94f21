package steps

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
)

// fieldManager is not the one that delivers objects, whose fields a template's apply would otherwise take away.
const fieldManager = "mizzen-template"

var dryRun = []string{metav1.DryRunAll}

var patchTypes = map[string]types.PatchType{
	"merge": types.MergePatchType, "json": types.JSONPatchType, "strategic": types.StrategicMergePatchType,
}

func applyObject(ctx context.Context, c kubeCall) (json.Marshaler, error) {
	// A template may send back what it has read, and an apply refuses this field.
	c.Resource.SetManagedFields(nil)
	data, err := c.Resource.MarshalJSON()
	if err != nil {
		return nil, err
	}
	prunes := ptr.Deref(c.Options.ThreeWayMergePatch.Enabled, true)
	return c.write(ctx, func(w *write) (*unstructured.Unstructured, error) {
		if prunes && !w.unwatchable {
			return w.apply(ctx, c.Resource.DeepCopy())
		}
		if w.current == nil {
			return w.create(ctx, c.Resource.DeepCopy())
		}
		return w.patch(ctx, types.MergePatchType, data)
	})
}

func patchObject(ctx context.Context, c kubeCall) (json.Marshaler, error) {
	patchType, ok := patchTypes[c.Patch.Type]
	if !ok {
		return nil, plainError("patch.type must be merge, json or strategic")
	}
	return c.write(ctx, func(w *write) (*unstructured.Unstructured, error) { return w.patch(ctx, patchType, c.Patch.Data) })
}

// write is one attempt to change an object. A dry run shows the result, the guard checks it, and the real request is
// conditional on the version that was checked.
type write struct {
	guard WriteGuard
	api   dynamic.ResourceInterface
	ref   live.Ref
	// unwatchable says that the kind takes no dry run and no apply.
	unwatchable bool
	// current is nil if the object does not exist.
	current *unstructured.Unstructured
}

// write starts again if someone else has written in between.
func (c kubeCall) write(ctx context.Context, do func(*write) (*unstructured.Unstructured, error)) (result *unstructured.Unstructured, err error) {
	w := &write{ref: c.kind}
	w.guard, _ = ctx.Value(guardKey{}).(WriteGuard)
	if w.guard == nil {
		return nil, plainError("a template may not write here")
	}
	w.api, err = c.object()
	if err != nil {
		return nil, err
	}
	w.unwatchable, err = c.cluster.IsUnwatchable(c.kind)
	if err != nil {
		return nil, err
	}
	w.ref.Name = c.Resource.GetName()
	if c.namespaced {
		w.ref.Namespace = c.Resource.GetNamespace()
	}
	isRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, isRace, func() (err error) {
		err = w.begin(ctx)
		if err == nil {
			result, err = do(w)
		}
		return err
	})
	return result, err
}

func (w *write) begin(ctx context.Context) (err error) {
	w.current, err = w.api.Get(ctx, w.ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		w.current = nil
	} else if err != nil {
		return err
	}
	// Policies and PostDispatch traits are rendered at every reconcile. What they wrote before a rule was added may stay as it
	// is, so after the run a call is refused only if it would change something.
	if w.guard.RunHasFinished() && w.current != nil {
		return nil
	}
	return w.check(nil)
}

func (w *write) apply(ctx context.Context, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	result, err := w.api.Apply(ctx, w.ref.Name, manifest, metav1.ApplyOptions{FieldManager: fieldManager, Force: true, DryRun: dryRun})
	if w.current == nil && apply.IsCreateRefused(err, w.ref) {
		return w.create(ctx, manifest)
	}
	if err != nil || w.changesNothing(result) {
		return w.current, err
	}
	if err := w.admit(ctx, result, manifest); err != nil {
		return nil, err
	}
	manifest.SetResourceVersion(apply.CreateOnly)
	if w.current != nil {
		manifest.SetResourceVersion(w.current.GetResourceVersion())
	}
	return w.api.Apply(ctx, w.ref.Name, manifest, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
}

func (w *write) create(ctx context.Context, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := w.admit(ctx, manifest, manifest); err != nil {
		return nil, err
	}
	return w.api.Create(ctx, manifest, metav1.CreateOptions{FieldManager: fieldManager})
}

// patch shows lifecycle hooks the patched object, since a patch alone says little. It then sends the difference between the
// current object and the hooks' result.
func (w *write) patch(ctx context.Context, patchType types.PatchType, data []byte) (*unstructured.Unstructured, error) {
	result, err := w.tryPatch(ctx, patchType, data)
	if err != nil || w.changesNothing(result) {
		return w.current, err
	}
	if w.current == nil || result.GetResourceVersion() != w.current.GetResourceVersion() {
		return nil, apierrors.NewConflict(w.ref.GVK().GroupVersion().WithResource(w.ref.Kind).GroupResource(), w.ref.Name, errors.New("it keeps changing"))
	}
	result = withoutManagedFields(result)
	if err := w.admit(ctx, result, result); err != nil {
		return nil, err
	}
	var lock []client.MergeFromOption
	if w.current.GetResourceVersion() != "" {
		lock = append(lock, client.MergeFromWithOptimisticLock{})
	}
	result.SetName(w.ref.Name) // vela-prism answers for "board" with "board@default", and refuses a patch that leaves that name in place
	difference, err := client.MergeFromWithOptions(withoutManagedFields(w.current), lock...).Data(result)
	if err != nil {
		return nil, err
	}
	return w.api.Patch(ctx, w.ref.Name, types.MergePatchType, difference, metav1.PatchOptions{FieldManager: fieldManager})
}

func (w *write) changesNothing(result *unstructured.Unstructured) bool {
	return w.current != nil && reflect.DeepEqual(withoutManagedFields(w.current), withoutManagedFields(result))
}

// admit checks the result of the write, and lets hooks change what is to be sent.
func (w *write) admit(ctx context.Context, result, sent *unstructured.Unstructured) error {
	if err := w.check(result); err != nil {
		return err
	}
	if err := w.guard.Review(ctx, w.ref.Cluster, sent, w.ref.IsSecret() || hasSensitiveInputs(ctx)); err != nil {
		return redact.WithSummary(err, "a lifecycle hook has refused the object")
	}
	return nil
}

func (w *write) check(result *unstructured.Unstructured) error {
	before, beforeErr := compact(w.current)
	after, afterErr := compact(result)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	if err := w.guard.Check(w.ref, before, after); err != nil {
		return redact.WithSummary(err, "the object's owner, a policy or an --allow flag forbids the write")
	}
	return nil
}

func compact(object *unstructured.Unstructured) (*live.Object, error) {
	if object == nil {
		return nil, nil
	}
	return live.Compact(object)
}

func withoutManagedFields(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	object.SetManagedFields(nil)
	return object
}
