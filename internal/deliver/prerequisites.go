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

// awaitKinds waits until the CRDs that were just written serve the kinds that the other objects need.
func (b *batch) awaitKinds(ctx context.Context, prerequisites, others []*rendered) {
	ctx, cancel := context.WithTimeout(ctx, kindPatience)
	defer cancel()
	for _, o := range prerequisites {
		if o.change == nil || o.manifest.Ref.GroupKind != live.CRDKind {
			continue
		}
		var defined schema.GroupKind
		defined.Group, _, _ = unstructured.NestedString(o.object.Object, "spec", "group")
		defined.Kind, _, _ = unstructured.NestedString(o.object.Object, "spec", "names", "kind")
		if i := slices.IndexFunc(others, func(other *rendered) bool { return live.RefOf(other.object).GroupKind == defined }); i >= 0 {
			// If the wait runs out, planning reports the missing kind.
			_ = wait.PollUntilContextCancel(ctx, kindPoll, true, func(context.Context) (bool, error) {
				_, err := b.d.shared.Cluster.IsNamespaced(live.DestinationOf(others[i].object))
				return !meta.IsNoMatchError(err), nil
			})
		}
	}
}
