package revision

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Restart is what to do about the annotation app.oam.dev/restart-workflow, and a restart that status has scheduled.
type Restart struct {
	// At is the new status.workflowRestartScheduledAt.
	At *metav1.Time
	// Due says that a new run starts now.
	Due bool
	// ConsumesAnnotation says that the annotation asks for one restart. At is stored before it is removed, so that a crash neither
	// loses nor doubles the request.
	ConsumesAnnotation bool
	// Periodic says that the annotation gives a period.
	Periodic bool
	// Invalid says why the annotation is ignored.
	Invalid error
}

// PlanRestart decides on a restart.
func PlanRestart(app *v1beta1.Application, now time.Time) Restart {
	plan, run := Restart{At: app.Status.WorkflowRestartScheduledAt}, app.Status.Workflow
	if text, asked := app.Annotations[oam.AnnotationRestartWorkflow]; asked {
		request, err := workflow.ParseRestart(text)
		at, known := request.Time(run, now)
		if known && request.IsOnce() {
			return Restart{At: &metav1.Time{Time: at}, ConsumesAnnotation: true}
		}
		if known {
			plan.At = &metav1.Time{Time: at}
		}
		plan.Invalid, plan.Periodic = err, !request.IsOnce()
	} else if app.Status.Conditions.Get(v1beta1.ConditionPeriodicRestart).Status == corev1.ConditionTrue {
		plan.At = nil // the period has been taken away, and its next turn with it
	}
	if plan.At != nil && run != nil && run.Finished && !now.Before(plan.At.Time) {
		plan.Due = run.EndTime.Before(plan.At) // a run that ended later has met the request
		plan.At = nil
	}
	return plan
}

// Record puts the decision into status.
func (r Restart) Record(status *v1beta1.ApplicationStatus, now metav1.Time) {
	status.WorkflowRestartScheduledAt = r.At
	if !r.Periodic {
		status.Conditions.Remove(v1beta1.ConditionPeriodicRestart)
		return
	}
	status.Conditions.Set(v1beta1.Condition{Type: v1beta1.ConditionPeriodicRestart, Status: corev1.ConditionTrue, Reason: v1beta1.ReasonRequested, LastTransitionTime: now})
}
