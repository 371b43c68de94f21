package testenv

import (
	"cmp"
	"context"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"mizzen.dev/mizzen/api/oam"
)

// DeleteLeftovers deletes the objects of those kinds that are in the namespaces, or that belong to an Application in one
// of them, and removes their finalizers. Every later manager would otherwise load them, so that a package's cost would
// grow with the square of its tests. The managers that served the namespaces must have ended.
func (e *Env) DeleteLeftovers(t testing.TB, namespaces []string, kinds ...client.Object) {
	t.Helper()
	ctx := context.Background() // the test's own has ended when its cleanups run
	dropFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
	for _, kind := range kinds {
		gvk, err := apiutil.GVKForObject(kind, e.Scheme)
		Must(t, err)
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		Must(t, e.Client.List(ctx, list))
		for _, object := range list.Items {
			if !slices.Contains(namespaces, cmp.Or(object.Namespace, object.Labels[oam.LabelAppNamespace])) {
				continue
			}
			object.SetGroupVersionKind(gvk)
			if len(object.Finalizers) > 0 {
				Must(t, client.IgnoreNotFound(e.Client.Patch(ctx, object.DeepCopy(), dropFinalizers)))
			}
			Must(t, client.IgnoreNotFound(e.Client.Delete(ctx, &object)))
		}
	}
}
