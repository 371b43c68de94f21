package apply

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// goesWithNamespace reports whether a refused removal can be left to the deletion of the Application's namespace.
// That takes the tenant's role bindings too, so each would otherwise wait for the other for ever.
func goesWithNamespace(ctx context.Context, objects *objcache.Cluster, owner types.NamespacedName, ref live.Ref, refusal error) bool {
	if cluster.TenantOf(ctx) == nil || ref.Cluster != "" || ref.Namespace != owner.Namespace ||
		!apierrors.IsForbidden(refusal) && !errors.Is(refusal, cluster.ErrNoIdentity) {
		return false
	}
	namespace := live.Ref{Version: "v1"}
	namespace.Kind, namespace.Name = "Namespace", ref.Namespace
	object, err := objects.Fetch(cluster.AsController(ctx), namespace)
	return err == nil && object != nil && object.Deleting
}

// displacesAuthor reports whether a write would make the tenant the author of another's Application, Workflow or Policy.
// Such an object is written whole: a merge would keep what the other added, and admission would seal it as the tenant's.
// The trusted identity never merges, since the annotations that name it may have been written past admission.
func displacesAuthor(ctx context.Context, change *Change) bool {
	tenant, ref := cluster.TenantOf(ctx), change.Manifest.Ref
	if tenant == nil || ref.Group != v1beta1.GroupVersion.Group || ref.Kind != "Application" && ref.Kind != "Workflow" && ref.Kind != "Policy" {
		return false
	}
	held := &metav1.ObjectMeta{Namespace: ref.Namespace, Annotations: policy.PartialObject(change.current.JSON).GetAnnotations()}
	return tenancy.Named(held).Name != tenant.Name || tenancy.ActsAsTrusted(ctx)
}

// checkKeptFields fails if the trusted identity would become the author of fields that apply-once takes from the live object.
func checkKeptFields(ctx context.Context, change *Change) error {
	if len(change.Manifest.Treatment.Kept.Paths) == 0 || !tenancy.ActsAsTrusted(ctx) || !displacesAuthor(ctx, change) {
		return nil
	}
	return fmt.Errorf("apply-once keeps fields of it that tenants can change: %w", cluster.ErrNoIdentity)
}
