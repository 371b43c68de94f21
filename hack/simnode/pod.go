package simnode

import (
	"context"
	"hash/crc32"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const podWorkers = 8

func (n *Nodes) servePods(ctx context.Context) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	enqueue := func(obj any) { queue.Add(cache.MetaObjectToName(obj.(*corev1.Pod)).String()) }
	pods, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(n.client.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }},
	})
	var workers sync.WaitGroup
	for range podWorkers {
		workers.Go(func() {
			for {
				key, closed := queue.Get()
				if closed {
					return
				}
				if n.settle(ctx, pods, key, func(after time.Duration) { queue.AddAfter(key, after) }) {
					queue.Forget(key)
				} else {
					queue.AddRateLimited(key)
				}
				queue.Done(key)
			}
		})
	}
	informer.RunWithContext(ctx)
	queue.ShutDown()
	workers.Wait()
}

// settle advances one pod, and reports whether there is no need to try again.
func (n *Nodes) settle(ctx context.Context, pods cache.Store, key string, revisit func(after time.Duration)) bool {
	obj, exists, err := pods.GetByKey(key)
	if err == nil && exists {
		err = n.advance(ctx, obj.(*corev1.Pod), revisit)
	}
	// A conflict means that a newer copy of the pod is on its way.
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) || ctx.Err() != nil {
		return true
	}
	klog.FromContext(ctx).Error(err, "Could not advance a pod", "pod", key)
	return false
}

// advance makes the one write that a pod needs next. That write brings the pod back for the next, or else revisit does.
func (n *Nodes) advance(ctx context.Context, pod *corev1.Pod, revisit func(after time.Duration)) error {
	if pod.Spec.NodeName == "" {
		return n.bind(ctx, pod)
	}
	if !slices.Contains(n.names, pod.Spec.NodeName) {
		return nil
	}
	pods := n.client.CoreV1().Pods(pod.Namespace)
	if phase, due := nextPhase(pod); due {
		wait := n.untilReady(pod)
		isStarting := phase == corev1.PodRunning && wait > 0
		if isStarting && pod.Status.Phase == phase {
			revisit(wait)
			return nil
		}
		pod = pod.DeepCopy()
		setPhase(pod, phase, phase == corev1.PodRunning && !isStarting, metav1.Now())
		_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace > 0 {
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
	return nil
}

// untilReady counts from the pod's start, which status has in whole seconds.
func (n *Nodes) untilReady(pod *corev1.Pod) time.Duration {
	switch {
	case n.ReadyAfter == nil:
		return 0
	case pod.Status.StartTime == nil:
		return n.ReadyAfter(pod)
	default:
		return time.Until(pod.Status.StartTime.Add(n.ReadyAfter(pod)))
	}
}

func (n *Nodes) bind(ctx context.Context, pod *corev1.Pod) error {
	if pod.DeletionTimestamp != nil || len(pod.Spec.SchedulingGates) > 0 {
		return nil
	}
	node, pinned := pinnedNode(pod)
	if !pinned {
		node = n.names[crc32.ChecksumIEEE([]byte(pod.UID))%uint32(len(n.names))]
	}
	return n.client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: node},
	}, metav1.CreateOptions{})
}

// pinnedNode finds the node that a DaemonSet made the pod for. On any other, it would be replaced forever.
func pinnedNode(pod *corev1.Pod) (string, bool) {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return "", false
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0], true
			}
		}
	}
	return "", false
}
