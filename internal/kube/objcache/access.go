package objcache

import (
	"context"
	"fmt"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/endpoints/request"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// reviews caches the results of access reviews.
type reviews struct {
	answers  *cache.Expiring
	lifetime time.Duration
}

// accessKey identifies a review of whether an identity may do something to every object of a kind in a namespace.
type accessKey struct {
	identity, cluster, namespace, verb string
	kind                               schema.GroupKind
}

// ReviewAccess lets a tenant read from the cache what an access review has allowed it to get. A review is trusted for lifetime.
// It must be called before the Cluster is used.
func (c *Cluster) ReviewAccess(lifetime time.Duration) {
	c.reviews = &reviews{answers: cache.NewExpiring(), lifetime: lifetime}
}

// mayReadCache reports whether the tenant of ctx, if it has one, may read ref from the cache, which the controller fills with its
// own rights. If not, the caller asks the server as the tenant, so a wrong "no" only costs a request.
func (c *Cluster) mayReadCache(ctx context.Context, ref live.Ref) bool {
	return cluster.TenantOf(ctx) == nil || c.isAllowed(ctx, "get", ref)
}

// MayPatch reports whether the identity of ctx is known to have that right to ref. The controller's own is taken to have it.
func (c *Cluster) MayPatch(ctx context.Context, ref live.Ref) bool {
	if cluster.TenantOf(ctx) != nil {
		return c.isAllowed(ctx, "patch", ref)
	}
	_, impersonates := request.UserFrom(ctx)
	return !impersonates
}

func (c *Cluster) isAllowed(ctx context.Context, verb string, ref live.Ref) bool {
	if c.reviews == nil {
		return false
	}
	key := accessKey{identity: identityIn(ctx), cluster: ref.Cluster, namespace: ref.Namespace, verb: verb, kind: ref.GroupKind}
	if allowed, known := c.reviews.answers.Get(key); known {
		return allowed.(bool)
	}
	allowed, err := c.review(ctx, verb, ref)
	if err == nil {
		c.reviews.answers.Set(key, allowed, c.reviews.lifetime)
	}
	return allowed
}

// identityIn returns the name and groups of the tenant of ctx as a map key, or "" if it has none.
func identityIn(ctx context.Context) string {
	tenant := cluster.TenantOf(ctx)
	if tenant == nil {
		return ""
	}
	return fmt.Sprintf("%q %q", tenant.Name, tenant.Groups)
}

// review sends a SelfSubjectAccessReview as the tenant. Unlike a SubjectAccessReview, that needs no permission on a member cluster.
func (c *Cluster) review(ctx context.Context, verb string, ref live.Ref) (bool, error) {
	mapper, err := c.MapperOf(ref.Cluster)
	if err != nil {
		return false, err
	}
	mapping, err := mapper.RESTMapping(ref.GroupKind, ref.Version)
	if err != nil {
		return false, err
	}
	kind := authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview")
	resource, err := c.Resource(live.Ref{Version: kind.Version, Key: live.Key{Cluster: ref.Cluster, GroupKind: kind.GroupKind()}})
	if err != nil {
		return false, err
	}
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: ref.Group, Resource: mapping.Resource.Resource, Namespace: ref.Namespace},
	}}
	review.SetGroupVersionKind(kind)
	sent, err := runtime.DefaultUnstructuredConverter.ToUnstructured(review)
	if err != nil {
		return false, err
	}
	answer, err := resource.Create(ctx, &unstructured.Unstructured{Object: sent}, metav1.CreateOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(answer.Object, review)
	}
	return err == nil && review.Status.Allowed, err
}
