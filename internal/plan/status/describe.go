package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

const running = "The workflow is running."

// DetailRefused is a key in the details of a trait's status. It marks a trait whose objects the API server has refused.
const DetailRefused = oam.MizzenDomain + "/refused"

// RefusalIn returns the message of such a trait, if the component has one.
func RefusalIn(service v1beta1.ComponentStatus) string {
	for _, trait := range service.Traits {
		if trait.Pending && trait.Details[DetailRefused] != "" {
			return trait.Message
		}
	}
	return ""
}

// EarlierRevisionOf names the earlier revision that an entry of status.services is about. It is empty for one of the run in status.
func EarlierRevisionOf(service v1beta1.ComponentStatus) string {
	return service.Details[inventory.DetailRevision]
}

// OfEarlierRevision returns services, marked as those of a revision that is still serving. One that is marked already stays so.
func OfEarlierRevision(services []v1beta1.ComponentStatus, name string) []v1beta1.ComponentStatus {
	marked := slices.Clone(services)
	for i, service := range marked {
		marked[i].Details = labels.Merge(map[string]string{inventory.DetailRevision: name}, service.Details)
	}
	return marked
}

func firstService(status *v1beta1.ApplicationStatus, is func(v1beta1.ComponentStatus) bool) *v1beta1.ComponentStatus {
	if i := slices.IndexFunc(status.Services, is); i >= 0 {
		return &status.Services[i]
	}
	return nil
}

func firstUnhealthy(status *v1beta1.ApplicationStatus) *v1beta1.ComponentStatus {
	return firstService(status, func(service v1beta1.ComponentStatus) bool { return !service.Healthy })
}

// Degraded returns the first component that is serving and unhealthy, or nil. One that a run is rolling out is not serving yet.
func Degraded(status *v1beta1.ApplicationStatus) *v1beta1.ComponentStatus {
	run := status.Workflow
	atRest := workflow.Succeeded(run) || revision.IsRolledBack(status) || run != nil && run.Suspend
	return firstService(status, func(service v1beta1.ComponentStatus) bool {
		return !service.Healthy && (atRest || EarlierRevisionOf(service) != "")
	})
}

// WithDegradation adds to a message about a run what is serving and unhealthy, if the message does not say so already.
func WithDegradation(message string, status *v1beta1.ApplicationStatus) string {
	if degraded := Degraded(status); degraded != nil && !strings.Contains(message, DescribeUnhealthy(*degraded)) {
		return strings.TrimSuffix(message, ".") + "; " + DescribeUnhealthy(*degraded)
	}
	return message
}

// DescribeUnhealthy says what is wrong with a component. Where the workload is well, that is a trait's message.
func DescribeUnhealthy(service v1beta1.ComponentStatus) string {
	subject, message := fmt.Sprintf("component %q", service.Name), service.Message
	if name := EarlierRevisionOf(service); name != "" {
		subject += " of revision " + name
	}
	var place string
	if member := live.ClusterName(service.Cluster); member != "" {
		place = " in cluster " + member
	}
	if i := slices.IndexFunc(service.Traits, func(trait v1beta1.TraitStatus) bool { return !trait.Healthy }); i >= 0 && service.WorkloadHealthy {
		message = fmt.Sprintf("trait %q: %s", service.Traits[i].Type, cmp.Or(service.Traits[i].Message, "not healthy"))
	}
	return strings.TrimSuffix(fmt.Sprintf("%s is not healthy%s: %s", subject, place, message), ": ")
}

// DescribeObstacle says what holds up a run, or nothing. It looks past the steps that only wait for others.
func DescribeObstacle(status *v1beta1.ApplicationStatus) string {
	steps := leavesOf(status.Workflow)
	first := func(is func(v1beta1.SubStepStatus) bool, format string) string {
		if i := slices.IndexFunc(steps, is); i >= 0 {
			return strings.TrimSuffix(fmt.Sprintf(format, steps[i].Name, steps[i].Message), ": ")
		}
		return ""
	}
	if failed := first(func(s v1beta1.SubStepStatus) bool { return s.Phase == v1beta1.StepFailed }, "step %q failed: %s"); failed != "" {
		return failed
	}
	if unhealthy := firstService(status, func(s v1beta1.ComponentStatus) bool { return !s.Healthy && EarlierRevisionOf(s) == "" }); unhealthy != nil {
		return DescribeUnhealthy(*unhealthy)
	}
	const waiting = "step %q is waiting: %s"
	return cmp.Or(status.Workflow.Message,
		first(func(s v1beta1.SubStepStatus) bool { return s.Phase == v1beta1.StepRunning && s.Message != "" }, waiting),
		first(func(s v1beta1.SubStepStatus) bool {
			return s.Phase == v1beta1.StepRunning || s.Phase == v1beta1.StepPending
		}, waiting))
}

// DescribeSuspension says why a run is suspended, in the words of the command line.
func DescribeSuspension(run *v1beta1.WorkflowStatus) string {
	return describeSuspension(run, "step %q has suspended the workflow: %s")
}

// describeSuspension takes the format for a step's name and message.
func describeSuspension(run *v1beta1.WorkflowStatus, byStep string) string {
	const byHand = "the workflow was suspended by hand"
	for _, step := range leavesOf(run) {
		suspendedItself := step.Phase == v1beta1.StepSuspending && step.Reason == v1beta1.StepReasonSuspend
		switch {
		case suspendedItself && workflow.IsSuspendedByHand(run):
			return fmt.Sprintf("%s, at step %q", byHand, step.Name)
		case suspendedItself:
			return strings.TrimSuffix(fmt.Sprintf(byStep, step.Name, step.Message), ": ")
		case step.Phase == v1beta1.StepFailed && run.Message != "":
			return fmt.Sprintf("the workflow is suspended, because step %q failed: %s", step.Name, step.Message)
		}
	}
	return byHand
}

// DescribeFailure says why a run has failed, and whether it was rolled back.
func DescribeFailure(status *v1beta1.ApplicationStatus) string {
	if revision.IsRolledBack(status) {
		return status.Conditions.Get(v1beta1.ConditionRolledBack).Message
	}
	return cmp.Or(status.Workflow.Message, DescribeObstacle(status), "the workflow failed")
}

// DescribeInstantRollback says what has become of mizzen rollback --now, or nothing if that has not ended the run.
func DescribeInstantRollback(status *v1beta1.ApplicationStatus) string {
	if _, found := repair.InstantIn(status); !found {
		return ""
	}
	condition := status.Conditions.Get(v1beta1.ConditionRolledBack)
	if condition.Status == corev1.ConditionFalse {
		return "The rollback is refused. " + condition.Message
	}
	return cmp.Or(condition.Message, "A rollback has been requested.")
}

// HoldingVersion returns the publishVersion that holds back edits of app's spec, if there are any. latest may be nil.
func HoldingVersion(app *v1beta1.Application, latest *revision.Revision) string {
	if latest == nil || !latest.Freezes(app) {
		return ""
	}
	// Of a spec that policies have rewritten, vela-core keeps no trace.
	traceable := len(app.Status.AppliedApplicationPolicies) == 0 || revision.OriginOf(latest.Snapshot).Written != ""
	if !traceable || latest.WasMadeFrom(&app.Spec) {
		return ""
	}
	return latest.PublishVersion()
}

// DescribeHeldSpec says how to roll out the edits that a publishVersion holds back.
func DescribeHeldSpec(publishVersion string) string {
	return fmt.Sprintf("the spec has changed since publishVersion %q; change that to roll it out", publishVersion)
}

// describeDeleting keeps vela-core's wording, which tools look for.
func describeDeleting(refs []live.Ref) string {
	ref := refs[0]
	name := fmt.Sprintf("%s %s (Namespace: %s)", ref.Kind, ref.Name, ref.Namespace)
	if ref.Namespace == "" {
		name = ref.String()
	} else if ref.Cluster != "" {
		name = fmt.Sprintf("%s %s (Cluster: %s, Namespace: %s)", ref.Kind, ref.Name, ref.Cluster, ref.Namespace)
	}
	return fmt.Sprintf("Waiting for %s to delete. (At least %d resources are deleting.)", name, len(refs))
}

// leavesOf returns the steps that are not groups.
func leavesOf(run *v1beta1.WorkflowStatus) (steps []v1beta1.SubStepStatus) {
	for _, step := range run.Steps {
		steps = append(steps, step.SubSteps...)
		if len(step.SubSteps) == 0 {
			steps = append(steps, step.SubStepStatus)
		}
	}
	return steps
}
