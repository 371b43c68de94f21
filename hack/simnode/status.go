package simnode

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// nextPhase says whether a bound pod's status is due a write, and with which phase.
func nextPhase(pod *corev1.Pod) (phase corev1.PodPhase, due bool) {
	switch {
	case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return "", false
	case pod.DeletionTimestamp != nil:
		// A Job keeps its finalizer on a pod until the pod has ended.
		return corev1.PodFailed, len(pod.Finalizers) > 0
	case pod.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		return corev1.PodSucceeded, true
	default:
		return corev1.PodRunning, !isReady(pod)
	}
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// setPhase fills in the status that a kubelet would report in that phase.
func setPhase(pod *corev1.Pod, phase corev1.PodPhase, isReady bool, now metav1.Time) {
	status := &pod.Status
	status.Phase = phase
	if status.StartTime == nil {
		status.StartTime = &now
	}
	ready := corev1.ConditionFalse
	if isReady {
		ready = corev1.ConditionTrue
	}
	setCondition(status, corev1.PodInitialized, corev1.ConditionTrue, now)
	setCondition(status, corev1.ContainersReady, ready, now)
	setCondition(status, corev1.PodReady, ready, now)

	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range pod.Spec.InitContainers {
		own := corev1.PodSucceeded
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			own = phase // a sidecar lives as long as its pod
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, containerStatus(c, own, isReady, *status.StartTime, now))
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(c, phase, isReady, *status.StartTime, now))
	}
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, value corev1.ConditionStatus, now metav1.Time) {
	status.Conditions = append(
		slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }),
		corev1.PodCondition{Type: kind, Status: value, LastTransitionTime: now},
	)
}

func containerStatus(c corev1.Container, phase corev1.PodPhase, podIsReady bool, start, now metav1.Time) corev1.ContainerStatus {
	running := phase == corev1.PodRunning
	status := corev1.ContainerStatus{Name: c.Name, Image: c.Image, Ready: running && podIsReady, Started: &running}
	switch phase {
	case corev1.PodRunning:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: start}
	case corev1.PodSucceeded:
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: start, FinishedAt: now}
	default:
		const killedBySIGTERM = 143
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: killedBySIGTERM, StartedAt: start, FinishedAt: now}
	}
	return status
}
