package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// PodProblem is what keeps a pod from being ready. It is zero if the pod shows nothing.
type PodProblem struct {
	// pod is empty if a container only fails its probe. Each pod passes through that as it starts, and naming it would cost a status write.
	pod             string
	reason, message string
}

// ProblemOf returns the problem of a pod. One that is being deleted has none.
func ProblemOf(pod *corev1.Pod) PodProblem {
	if pod.DeletionTimestamp != nil {
		return PodProblem{}
	}
	if reason, message, found := faultOf(&pod.Status); found {
		return PodProblem{pod: pod.Name, reason: reason, message: message}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.State.Running != nil && !container.Ready {
			return PodProblem{reason: fmt.Sprintf("container %s runs, but does not pass its readiness or startup probe", container.Name)}
		}
	}
	return PodProblem{}
}

func faultOf(status *corev1.PodStatus) (reason, message string, found bool) {
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		waiting, ended := container.State.Waiting, container.State.Terminated
		switch last := container.LastTerminationState.Terminated; {
		case waiting != nil && waiting.Reason == "CrashLoopBackOff" && last != nil:
			// The kubelet's own message says only how long it waits.
			return waiting.Reason, fmt.Sprintf("container %s exited with code %d (%s)", container.Name, last.ExitCode, cmp.Or(last.Reason, "Error")), true
		case waiting != nil && waiting.Reason != "" && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
			return waiting.Reason, waiting.Message, true
		case ended != nil && ended.ExitCode != 0:
			// Its message is the container's own output, which is not for status.
			return cmp.Or(ended.Reason, "Error"), fmt.Sprintf("container %s exited with code %d", container.Name, ended.ExitCode), true
		}
	}
	for _, condition := range status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Reason, condition.Message, true
		}
	}
	return cmp.Or(status.Reason, string(corev1.PodFailed)), status.Message, status.Phase == corev1.PodFailed
}

// FirstProblem returns the one of two that status is to name: a fault before a failing probe, and else the first by name.
func FirstProblem(a, b PodProblem) PodProblem {
	if cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.pod, b.pod), cmp.Compare(a.reason, b.reason)) > 0 {
		return b
	}
	return a
}

func (p PodProblem) rank() int {
	switch {
	case p.pod != "":
		return 0
	case p.reason != "":
		return 1
	default:
		return 2
	}
}

// Describe returns "" for the zero value. With sensitive it gives only the reason, since the kubelet's message quotes the pod's spec.
func (p PodProblem) Describe(sensitive bool) string {
	switch {
	case p.pod == "":
		return p.reason
	case sensitive:
		return fmt.Sprintf("pod %s: %s", p.pod, p.reason)
	default:
		return strings.TrimSuffix(fmt.Sprintf("pod %s: %s: %s", p.pod, p.reason, p.message), ": ")
	}
}
