package query

import (
	"cmp"
	"fmt"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/kube/live"
)

// health is for display. It goes by Kubernetes' conventions, and not by any definition.
type health struct {
	Code    string `json:"statusCode"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

const healthUnknown = "UnKnown"

var healthCodes = map[kstatus.Status]string{
	kstatus.CurrentStatus: "Healthy", kstatus.InProgressStatus: "Progressing", kstatus.TerminatingStatus: "Progressing", kstatus.FailedStatus: "UnHealthy",
}

func healthOf(object *unstructured.Unstructured) health {
	result, err := kstatus.Compute(object)
	if err != nil {
		return health{Code: healthUnknown, Message: err.Error()}
	}
	h := health{Code: cmp.Or(healthCodes[result.Status], healthUnknown), Message: result.Message}
	if len(result.Conditions) > 0 {
		h.Reason = result.Conditions[0].Reason
	}
	// To kstatus a pod that has ended is as it should be, however it ended.
	if phase, _, _ := unstructured.NestedString(object.Object, "status", "phase"); object.GetKind() == "Pod" && phase == string(corev1.PodFailed) {
		h.Code = healthCodes[kstatus.FailedStatus]
	}
	return h
}

// details are the columns that kubectl would show.
type details struct {
	Ready      string `json:"Ready,omitempty"`
	Status     string `json:"Status,omitempty"`
	Restarts   *int32 `json:"Restarts,omitempty"`
	Updated    *int32 `json:"Update,omitempty"`
	Available  *int32 `json:"Available,omitempty"`
	Age        string `json:"Age,omitempty"`
	ExternalIP string `json:"EIP,omitempty"`
}

func detailsOf(ref live.Ref, object *live.Object) *details {
	switch ref.GroupKind.String() {
	case "Pod":
		return describe(object, podDetails)
	case "Service":
		return describe(object, serviceDetails)
	case "Deployment.apps":
		return describe(object, func(d *appsv1.Deployment) *details {
			return &details{
				Ready: ready(d.Status.ReadyReplicas, ptr.Deref(d.Spec.Replicas, 1)), Age: age(d.ObjectMeta),
				Updated: &d.Status.UpdatedReplicas, Available: &d.Status.AvailableReplicas,
			}
		})
	case "StatefulSet.apps":
		return describe(object, func(s *appsv1.StatefulSet) *details {
			return &details{Ready: ready(s.Status.ReadyReplicas, ptr.Deref(s.Spec.Replicas, 1)), Age: age(s.ObjectMeta)}
		})
	}
	return nil
}

func describe[T any](object *live.Object, do func(*T) *details) *details {
	typed, err := kube.As[T](object)
	if err != nil {
		return nil
	}
	return do(typed)
}

func podDetails(pod *corev1.Pod) *details {
	var up, restarts int32
	status := cmp.Or(pod.Status.Reason, string(pod.Status.Phase))
	for _, c := range pod.Status.ContainerStatuses {
		restarts += c.RestartCount
		switch state := c.State; {
		case c.Ready:
			up++
		case state.Waiting != nil:
			status = cmp.Or(state.Waiting.Reason, status)
		case state.Terminated != nil:
			status = cmp.Or(state.Terminated.Reason, status)
		}
	}
	if pod.DeletionTimestamp != nil {
		status = "Terminating"
	}
	return &details{Ready: ready(up, int32(len(pod.Spec.Containers))), Status: status, Restarts: &restarts, Age: age(pod.ObjectMeta)}
}

func serviceDetails(service *corev1.Service) *details {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return nil
	}
	if hosts := balancerHosts(service); len(hosts) > 0 {
		return &details{ExternalIP: hosts[0]}
	}
	return &details{ExternalIP: "pending"}
}

func ready(up, wanted int32) string { return fmt.Sprintf("%d/%d", up, wanted) }

func age(object metav1.ObjectMeta) string {
	return duration.HumanDuration(time.Since(object.CreationTimestamp.Time))
}
