package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// obstacle looks past the steps that only wait for others, to what holds them all up.
func (f facts) obstacle() string {
	steps := leavesOf(f.app.Status.Workflow)
	first := func(phase v1beta1.StepPhase) int {
		return slices.IndexFunc(steps, func(step v1beta1.SubStepStatus) bool { return step.Phase == phase && step.Message != "" })
	}
	if i := first(v1beta1.StepFailed); i >= 0 {
		return fmt.Sprintf("step %q failed: %s", steps[i].Name, steps[i].Message)
	}
	for _, service := range f.app.Status.Services {
		if !service.Healthy {
			return strings.TrimSuffix(fmt.Sprintf("%s is not healthy: %s", subjectOf(service), complaintOf(service)), ": ")
		}
	}
	for _, phase := range []v1beta1.StepPhase{v1beta1.StepRunning, v1beta1.StepPending} {
		if i := first(phase); i >= 0 {
			return fmt.Sprintf("step %q is waiting: %s", steps[i].Name, steps[i].Message)
		}
	}
	return ""
}

func subjectOf(service v1beta1.ComponentStatus) string {
	if member := live.ClusterName(service.Cluster); member != "" {
		return fmt.Sprintf("component %q in cluster %s", service.Name, member)
	}
	return fmt.Sprintf("component %q", service.Name)
}

// complaintOf prefers a trait's word where the workload is well, since the component's message is about the workload.
func complaintOf(service v1beta1.ComponentStatus) string {
	for _, trait := range service.Traits {
		if service.WorkloadHealthy && !trait.Healthy {
			return fmt.Sprintf("trait %q: %s", trait.Type, cmp.Or(trait.Message, "not healthy"))
		}
	}
	return service.Message
}

func suspension(run *v1beta1.WorkflowStatus) string {
	for _, step := range leavesOf(run) {
		switch {
		case step.Phase == v1beta1.StepSuspending && step.Reason == v1beta1.StepReasonSuspend && workflow.IsSuspendedByHand(run):
			return fmt.Sprintf("the workflow was suspended by hand, at step %q", step.Name)
		case step.Phase == v1beta1.StepSuspending && step.Reason == v1beta1.StepReasonSuspend:
			return strings.TrimSuffix(fmt.Sprintf("step %q has suspended the workflow: %s", step.Name, step.Message), ": ")
		case step.Phase == v1beta1.StepFailed && run.Message != "":
			return fmt.Sprintf("the workflow is suspended, because step %q failed: %s", step.Name, step.Message)
		}
	}
	return "the workflow was suspended by hand"
}

// leavesOf returns the steps that are not groups.
func leavesOf(run *v1beta1.WorkflowStatus) (steps []v1beta1.SubStepStatus) {
	for _, step := range run.Steps {
		if steps = append(steps, step.SubSteps...); len(step.SubSteps) == 0 {
			steps = append(steps, step.SubStepStatus)
		}
	}
	return steps
}
