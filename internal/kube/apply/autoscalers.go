package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/utils/lru"

	"mizzen.dev/mizzen/internal/kube/fields"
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

// AutoscaledAmong returns a test of whether one of the objects is an autoscaler of a workload. Any kind counts that names its target
// as a HorizontalPodAutoscaler does, since KEDA and others make one from it.
// The placement does not count, so that the objects can be rendered without one. A wrong yes only keeps a count.
func AutoscaledAmong(objects []*unstructured.Unstructured) func(workload live.Key) bool {
	scaled := sets.New[[2]string]()
	for _, object := range objects {
		if target, found, _ := unstructured.NestedStringMap(object.Object, "spec", "scaleTargetRef"); found {
			scaled.Insert([2]string{cmp.Or(target["kind"], "Deployment"), target["name"]})
		}
	}
	return func(workload live.Key) bool { return scaled.Has([2]string{workload.Kind, workload.Name}) }
}

// yieldReplicas leaves spec.replicas to an autoscaler, if there is one. It returns the drift that remains.
func (a *Applier) yieldReplicas(ctx context.Context, change *Change, drift []string, content *unstructured.Unstructured, ours fields.Owned) ([]string, error) {
	replicas, isLive := fields.GetPath(content.Object, replicasPath)
	_, isWanted := fields.GetPath(change.body.Object, replicasPath)
	isOurs := ours.Has("spec", "replicas")
	wasRendered := slices.ContainsFunc(change.previous, func(previous map[string]any) bool {
		_, found := fields.GetPath(previous, replicasPath)
		return found
	})
	isTaken := isWanted && slices.Contains(drift, replicasPath) && ours != nil && !isOurs
	isDropped := !isWanted && isLive && (isOurs || wasRendered)
	if !isTaken && !isDropped {
		return drift, nil
	}
	if !isDropped || !change.Manifest.Autoscaled {
		if scaled, err := a.autoscalers.scales(ctx, change.Manifest.Ref); err != nil || !scaled {
			return drift, err
		}
	}
	change.autoscaled = true
	for _, previous := range change.previous {
		fields.RemovePath(previous, replicasPath)
	}
	if isOurs {
		// Until the autoscaler first scales it, nobody else owns the field, and the server would reset it to its default.
		return drift, fields.SetPath(change.body.Object, replicasPath, replicas)
	}
	fields.RemovePath(change.body.Object, replicasPath)
	return slices.DeleteFunc(drift, func(path string) bool { return path == replicasPath }), nil
}
