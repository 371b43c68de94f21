package health

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhichProblemOfPodsIsNamed(t *testing.T) {
	pod := func(name string, state corev1.ContainerState, ready bool) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "main", State: state, Ready: ready}}},
		}
	}
	waiting := func(reason, message string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
	}
	running, pulling := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, waiting("ErrImagePull", "no such image")
	exited := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 3, Message: "its own output"}}
	leaving := pod("a", pulling, false)
	leaving.DeletionTimestamp = &metav1.Time{}
	crashing := pod("a", waiting("CrashLoopBackOff", "back-off 10s"), false)
	crashing.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}

	for name, tc := range map[string]struct {
		pods      []*corev1.Pod
		sensitive bool
		want      string
	}{
		"ready, starting and leaving pods show none": {pods: []*corev1.Pod{pod("b", running, true), pod("c", waiting("ContainerCreating", ""), false), leaving}},
		"a failing probe names no pod": {
			pods: []*corev1.Pod{pod("a", running, true), pod("b", running, false)}, want: "container main runs, but does not pass its readiness or startup probe",
		},
		"a fault goes before a probe":             {pods: []*corev1.Pod{pod("a", running, false), pod("b", pulling, false)}, want: "pod b: ErrImagePull: no such image"},
		"of two faults, the first by name":        {pods: []*corev1.Pod{pod("b", pulling, false), pod("a", exited, false)}, want: "pod a: Error: container main exited with code 3"},
		"a crash loop says how the last one went": {pods: []*corev1.Pod{crashing}, want: "pod a: CrashLoopBackOff: container main exited with code 137 (OOMKilled)"},
		"a reason may come with no message":       {pods: []*corev1.Pod{pod("a", waiting("CrashLoopBackOff", ""), false)}, want: "pod a: CrashLoopBackOff"},
		"a sensitive workload has a reason only":  {pods: []*corev1.Pod{pod("a", pulling, false)}, sensitive: true, want: "pod a: ErrImagePull"},
	} {
		t.Run(name, func(t *testing.T) {
			var first PodProblem
			for _, pod := range tc.pods {
				first = FirstProblem(first, ProblemOf(pod))
			}
			if got := first.Describe(tc.sensitive); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
