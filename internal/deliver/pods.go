package deliver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/internal/kube/live"
)

const (
	// maxDiagnoses bounds the lists and watches that one Application causes.
	maxDiagnoses = 3
	podsExamined = 50
)

// podInspector looks at the pods of unhealthy workloads.
type podInspector struct {
	lists int
	// skipped is set once it would have, had the Application been unready for long enough.
	skipped bool
}

// diagnose says what is wrong with the pods of a workload, if they show it. A failure to ask leaves the cause unsaid.
// Of a sensitive one it gives only the reason, since the kubelet's message quotes the pod's spec.
func (p *podInspector) diagnose(ctx context.Context, d *Delivery, workload placedObject, sensitive bool) string {
	var selecting struct {
		Spec struct {
			Selector metav1.LabelSelector `json:"selector"`
		} `json:"spec"`
	}
	if json.Unmarshal(workload.JSON, &selecting) != nil {
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(&selecting.Spec.Selector)
	if err != nil || selector.Empty() {
		return ""
	}
	p.skipped = !d.setup.Diagnose
	if p.skipped || p.lists == maxDiagnoses {
		return ""
	}
	p.lists++
	interest := live.Interest{Ref: live.Ref{Version: "v1"}, Labels: selector.String()}
	interest.Cluster, interest.Kind, interest.Namespace = workload.cluster, "Pod", workload.Namespace
	resource, err := d.shared.Cluster.Resource(interest.Ref)
	if err != nil {
		return ""
	}
	list, err := resource.List(d.Client.AsApplication(ctx), metav1.ListOptions{LabelSelector: interest.Labels, Limit: podsExamined})
	if err != nil {
		return ""
	}
	d.setup.Waits.ForObjects(interest, list.GetResourceVersion())
	var unready string
	for _, item := range list.Items {
		var pod corev1.Pod
		if runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &pod) != nil || pod.DeletionTimestamp != nil {
			continue
		}
		if problem := problemOf(&pod); problem != "" {
			if sensitive {
				problem, _, _ = strings.Cut(problem, ": ")
			}
			return fmt.Sprintf("pod %s: %s", pod.Name, strings.TrimSuffix(problem, ": "))
		}
		unready = cmp.Or(unready, unreadyIn(&pod))
	}
	return unready
}

// unreadyIn names no pod, since each passes through this as it starts, and that would cost a status write.
func unreadyIn(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if container.State.Running != nil && !container.Ready {
			return fmt.Sprintf("container %s runs, but does not pass its readiness or startup probe", container.Name)
		}
	}
	return ""
}

func problemOf(pod *corev1.Pod) string {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting, ended := container.State.Waiting, container.State.Terminated
		switch {
		case waiting != nil && waiting.Reason != "" && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
			return waiting.Reason + ": " + waiting.Message
		case ended != nil && ended.ExitCode != 0:
			// Its message is the container's own output, which is not for status.
			return fmt.Sprintf("%s: container %s exited with code %d", cmp.Or(ended.Reason, "Error"), container.Name, ended.ExitCode)
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Reason + ": " + condition.Message
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return cmp.Or(pod.Status.Reason, string(corev1.PodFailed)) + ": " + pod.Status.Message
	}
	return ""
}
