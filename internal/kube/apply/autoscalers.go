package apply

import (
	"context"
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/utils/lru"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
)

const rememberedAutoscalers = 16384

// autoscalers finds out whether a HorizontalPodAutoscaler targets a workload, whoever made it.
// "No" always comes from the server, since it leads to a write; "yes" is remembered.
type autoscalers struct {
	cluster *objcache.Cluster
	recheck time.Duration
	found   *lru.Cache
}

type foundAutoscaler struct {
	ref live.Ref
	at  time.Time
	// owned is true when an Application owns the autoscaler, so that a watch shows its removal.
	owned bool
}

func newAutoscalers(cluster *objcache.Cluster, recheck time.Duration) *autoscalers {
	return &autoscalers{cluster: cluster, recheck: recheck, found: lru.New(rememberedAutoscalers)}
}

func (a *autoscalers) scales(ctx context.Context, workload live.Ref) (bool, error) {
	if remembered, known := a.found.Get(workload.Key); known && a.stillScales(ctx, remembered.(foundAutoscaler), workload) {
		return true, nil
	}
	a.found.Remove(workload.Key)
	if workload.Namespace == "" {
		return false, nil
	}
	resource, err := a.cluster.Resource(live.Ref{Version: autoscalingv2.SchemeGroupVersion.Version, Key: live.Key{
		Cluster:        workload.Cluster,
		GroupKind:      schema.GroupKind{Group: autoscalingv2.GroupName, Kind: "HorizontalPodAutoscaler"},
		NamespacedName: types.NamespacedName{Namespace: workload.Namespace},
	}})
	if err != nil {
		return false, err
	}
	// Asked as the controller: an Application's identity need not be allowed to list autoscalers to keep its replicas.
	// Under least privilege this is the tenant's request all the same.
	list, err := resource.List(request.WithUser(ctx, nil), metav1.ListOptions{})
	if err != nil {
		return false, fmt.Errorf("looking for an autoscaler of %s: %w", workload, err)
	}
	for i := range list.Items {
		if autoscaler := &list.Items[i]; targets(autoscaler, workload) {
			ref := live.RefOf(autoscaler)
			ref.Cluster = workload.Cluster
			a.found.Add(workload.Key, foundAutoscaler{ref: ref, at: time.Now(), owned: live.OwnerOf(autoscaler.GetLabels()).Name != ""})
			return true, nil
		}
	}
	return false, nil
}

func (a *autoscalers) stillScales(ctx context.Context, found foundAutoscaler, workload live.Ref) bool {
	if !found.owned {
		return time.Since(found.at) < a.recheck
	}
	object, _ := a.cluster.Peek(ctx, found.ref)
	if object == nil {
		return false
	}
	autoscaler, err := object.Content()
	return err == nil && targets(autoscaler, workload)
}

func targets(autoscaler *unstructured.Unstructured, workload live.Ref) bool {
	target, _, _ := unstructured.NestedStringMap(autoscaler.Object, "spec", "scaleTargetRef")
	return target["kind"] == workload.Kind && target["name"] == workload.Name
}
