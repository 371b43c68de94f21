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
	phase, due := nextPhase(pod)
	wantsReady := false
	if phase == corev1.PodRunning {
		var changesIn time.Duration
		wantsReady, changesIn = n.readiness(pod)
		due = pod.Status.Phase != phase || wantsReady != isReady(pod)
		if changesIn > 0 {
			revisit(changesIn)
		}
	}
	if due {
		pod = pod.DeepCopy()
		setPhase(pod, phase, wantsReady, metav1.Now())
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

// readiness says whether a running pod is ready now and, if that is to change, when. It counts from the pod's start, which
// status has in whole seconds.
func (n *Nodes) readiness(pod *corev1.Pod) (ready bool, changesIn time.Duration) {
	var age, readyAt, failsAt time.Duration
	var fails bool
	if pod.Status.StartTime != nil {
		age = max(0, time.Since(pod.Status.StartTime.Time))
	}
	if n.ReadyAfter != nil {
		readyAt = n.ReadyAfter(pod)
	}
	if n.FailsAfter != nil {
		failsAt, fails = n.FailsAfter(pod)
	}
	switch {
	case fails && age >= failsAt:
		return false, 0
	case age < readyAt:
		return false, readyAt - age
	case fails:
		return true, failsAt - age
	default:
		return true, 0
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
