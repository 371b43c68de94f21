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

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// reviews holds what servers have said of who may read what.
type reviews struct {
	answers  *cache.Expiring
	lifetime time.Duration
}

// question is whether an identity may get every object of a kind in a namespace.
type question struct {
	identity, cluster, namespace string
	kind                         schema.GroupKind
}

// ReviewAccess lets tenants read from the watches, for that long after a server has said that they may read the same from it.
// It must be called before the Cluster is used.
func (c *Cluster) ReviewAccess(lifetime time.Duration) {
	c.reviews = &reviews{answers: cache.NewExpiring(), lifetime: lifetime}
}

// mayPeek reports whether the tenant of ctx, if it has one, may see what the controller watches. Otherwise it asks the server
// for the object, so a doubt costs a request and nothing else.
func (c *Cluster) mayPeek(ctx context.Context, ref live.Ref) bool {
	tenant := cluster.TenantOf(ctx)
	if tenant == nil {
		return true
	}
	if c.reviews == nil {
		return false
	}
	asked := question{identity: identityIn(ctx), cluster: ref.Cluster, namespace: ref.Namespace, kind: ref.GroupKind}
	if allowed, known := c.reviews.answers.Get(asked); known {
		return allowed.(bool)
	}
	allowed, err := c.review(ctx, ref)
	if err == nil {
		c.reviews.answers.Set(asked, allowed, c.reviews.lifetime)
	}
	return allowed
}

// identityIn spells the tenant of ctx, and is empty without one.
func identityIn(ctx context.Context) string {
	tenant := cluster.TenantOf(ctx)
	if tenant == nil {
		return ""
	}
	return fmt.Sprintf("%q %q", tenant.Name, tenant.Groups)
}

// review asks as the tenant, which takes no right that the controller would have to be granted on a member.
func (c *Cluster) review(ctx context.Context, ref live.Ref) (bool, error) {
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
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "get", Group: ref.Group, Resource: mapping.Resource.Resource, Namespace: ref.Namespace},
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
