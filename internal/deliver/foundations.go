package deliver

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"mizzen.dev/mizzen/internal/kube/live"
)

// A new kind is served a moment after its CRD is written. If it takes longer, the step is retried.
const (
	kindPoll     = 100 * time.Millisecond
	kindPatience = 3 * time.Second
)

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// isFoundation reports whether other objects cannot even pass a dry run until one of this kind exists.
func isFoundation(kind schema.GroupKind) bool {
	return kind == schema.GroupKind{Kind: "Namespace"} || kind == crdKind
}

// awaitKinds waits until the CRDs that were just written serve the kinds that the other parcels need.
func (b *batch) awaitKinds(ctx context.Context, foundations, others []*parcel) {
	ctx, cancel := context.WithTimeout(ctx, kindPatience)
	defer cancel()
	for _, p := range foundations {
		if p.change == nil || p.manifest.Ref.GroupKind != crdKind {
			continue
		}
		var defined schema.GroupKind
		defined.Group, _, _ = unstructured.NestedString(p.object.Object, "spec", "group")
		defined.Kind, _, _ = unstructured.NestedString(p.object.Object, "spec", "names", "kind")
		if i := slices.IndexFunc(others, func(other *parcel) bool { return live.RefOf(other.object).GroupKind == defined }); i >= 0 {
			// If the wait runs out, planning reports the missing kind.
			_ = wait.PollUntilContextCancel(ctx, kindPoll, true, func(context.Context) (bool, error) {
				_, err := b.shared.Cluster.IsNamespaced(live.DestinationOf(others[i].object))
				return !meta.IsNoMatchError(err), nil
			})
		}
	}
}
