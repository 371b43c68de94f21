package application

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// maxMessageBytes keeps the status of the largest Application within what etcd stores.
const maxMessageBytes = 600

// findings is what went wrong in a pass, or is not finished.
type findings struct {
	blocked                *blockage
	records, repair, sweep error
	deleting               []live.Ref
}

type announcement struct{ eventType, reason, message string }

// conclude works out the phase and the conditions, and returns the errors for which the pass is to be retried.
func (p *pass) conclude(found findings) error {
	if isRace(found.blocked.cause()) {
		return found.blocked.err
	}
	p.app.Status.ObservedGeneration = p.app.Generation
	p.reportStages(found.blocked)
	if found.blocked != nil || found.records != nil {
		policy.SetHeld(&p.app.Status, nil) // nothing was pruned, so the list may name what the spec wants again
	}
	if found.blocked == nil || found.blocked.stage != stageStart {
		p.reportError(v1beta1.ConditionSynced, "FailedGC", found.records)
		p.reportRepair(found.repair)
	}
	switch {
	case apply.IsHeld(found.blocked.cause()):
		p.app.Status.Phase = found.blocked.phase
		p.notReady(v1beta1.ReasonProgressing, found.blocked.err.Error())
	case found.blocked != nil:
		p.app.Status.Phase = found.blocked.phase
		p.reportError(found.blocked.condition, found.blocked.event, found.blocked.err)
		p.notReady(v1beta1.ReasonReconcileError, found.blocked.err.Error())
	default:
		p.reportRun(found)
	}
	return errors.Join(found.blocked.retryable(), found.records, found.repair, unlessInvalid(found.sweep))
}

// reportStages marks the stages that the pass got through, and clears those that it did not reach.
func (p *pass) reportStages(blocked *blockage) {
	if blocked != nil && blocked.stage == stageStart {
		return
	}
	reached := true
	for _, condition := range []v1beta1.ConditionType{
		v1beta1.ConditionParsed, v1beta1.ConditionRevision, v1beta1.ConditionPolicy, v1beta1.ConditionRender, v1beta1.ConditionWorkflow,
	} {
		switch {
		case blocked != nil && blocked.condition == condition:
			reached = false
		case reached && (condition != v1beta1.ConditionWorkflow || workflow.Succeeded(p.app.Status.Workflow)):
			p.setCondition(condition, corev1.ConditionTrue, v1beta1.ReasonAvailable, "")
		default:
			p.app.Status.Conditions.Remove(condition)
		}
	}
}

func (p *pass) reportRun(found findings) {
	status, run := &p.app.Status, p.app.Status.Workflow
	unhealthy := slices.IndexFunc(status.Services, func(service v1beta1.ComponentStatus) bool { return !service.Healthy })
	switch {
	case !run.Finished && run.Suspend:
		status.Phase = v1beta1.PhaseWorkflowSuspending
		p.notReady(v1beta1.ReasonProgressing, describeSuspension(run))
	case !run.Finished:
		status.Phase = v1beta1.PhaseRunningWorkflow
		p.notReady(v1beta1.ReasonProgressing, describeWait(status, unhealthy))
	case run.Phase == v1beta1.WorkflowTerminated:
		status.Phase = v1beta1.PhaseWorkflowTerminated
		p.notReady(v1beta1.ReasonWorkflowFailed, "The workflow was terminated.")
	case !workflow.Succeeded(run):
		status.Phase = v1beta1.PhaseWorkflowFailed
		p.reportDeletion(found.deleting, found.sweep)
		p.notReady(v1beta1.ReasonWorkflowFailed, run.Message)
		if isRolledBack(status) {
			p.notReady(v1beta1.ReasonWorkflowFailed, status.Conditions.Get(v1beta1.ConditionRolledBack).Message)
		}
	case unhealthy >= 0:
		status.Phase = v1beta1.PhaseUnhealthy
		p.reportDeletion(found.deleting, found.sweep)
		p.notReady(v1beta1.ReasonUnhealthy, describeService(status.Services[unhealthy]))
	default:
		status.Phase = v1beta1.PhaseRunning
		deleting := p.reportDeletion(found.deleting, found.sweep)
		if i := slices.IndexFunc(status.Services, func(service v1beta1.ComponentStatus) bool { return deliver.Refusal(service) != "" }); i >= 0 {
			p.notReady(v1beta1.ReasonReconcileError, fmt.Sprintf("component %q: %s", status.Services[i].Name, deliver.Refusal(status.Services[i])))
		} else if !deleting {
			p.setCondition(v1beta1.ConditionReady, corev1.ConditionTrue, v1beta1.ReasonReconcileSuccess, "")
		}
	}
}

func describeSuspension(run *v1beta1.WorkflowStatus) string {
	if workflow.IsSuspendedByHand(run) {
		return cmp.Or(run.Message, "The workflow is suspended until someone resumes it.")
	}
	for _, step := range run.Steps {
		for _, state := range append(slices.Clone(step.SubSteps), step.SubStepStatus) {
			if state.Phase == v1beta1.StepSuspending && state.Reason == v1beta1.StepReasonSuspend {
				return fmt.Sprintf("step %q is suspended: %s", state.Name, state.Message)
			}
			if state.Phase == v1beta1.StepFailed && run.Message != "" && state.Message != "" {
				return fmt.Sprintf("%s: step %q failed: %s", run.Message, state.Name, state.Message)
			}
		}
	}
	return cmp.Or(run.Message, "The workflow is suspended.")
}

func describeWait(status *v1beta1.ApplicationStatus, unhealthy int) string {
	waiting, unexplained := status.Workflow.Message, ""
	for _, step := range status.Workflow.Steps {
		for _, state := range append(slices.Clone(step.SubSteps), step.SubStepStatus) {
			if state.Phase == v1beta1.StepFailed {
				return fmt.Sprintf("step %q failed: %s", state.Name, state.Message)
			}
			if waiting == "" && state.Phase == v1beta1.StepRunning && state.Message != "" {
				waiting = fmt.Sprintf("step %q is waiting: %s", state.Name, state.Message)
			}
			if unexplained == "" && (state.Phase == v1beta1.StepRunning || state.Phase == v1beta1.StepPending) {
				unexplained = strings.TrimSuffix(fmt.Sprintf("step %q is waiting: %s", state.Name, state.Message), ": ")
			}
		}
	}
	if unhealthy >= 0 {
		return describeService(status.Services[unhealthy])
	}
	return cmp.Or(waiting, unexplained, "The workflow is running.")
}

func describeService(service v1beta1.ComponentStatus) string {
	var place string
	if name := live.ClusterName(service.Cluster); name != "" {
		place = " in cluster " + name
	}
	return strings.TrimSuffix(fmt.Sprintf("component %q is not healthy%s: %s", service.Name, place, service.Message), ": ")
}

// reportDeletion reports a collection that is not finished, and whether there is one.
func (p *pass) reportDeletion(left []live.Ref, err error) bool {
	switch {
	case apply.IsHeld(err):
		if len(left) > 0 {
			p.wakeAt(time.Now().Add(deletionPoll)) // no event tells that a chart's delete hook has timed out
		}
		p.notReady(v1beta1.ReasonDeleting, err.Error())
	case isRace(err):
		p.notReady(v1beta1.ReasonDeleting, "Removing what earlier revisions applied.")
	case err != nil:
		if p.stored.Conditions.Get(v1beta1.ConditionReady).Message != shorten(err.Error()) && p.app.Status.Phase != v1beta1.PhaseUnhealthy {
			p.announce(corev1.EventTypeWarning, "FailedGC", err.Error())
		}
		p.notReady(v1beta1.ReasonDeleting, err.Error())
	case len(left) > 0:
		p.wakeAt(time.Now().Add(deletionPoll))
		p.notReady(v1beta1.ReasonDeleting, fmt.Sprintf("Waiting for %s to delete. (At least %d resources are deleting.)", describeDeleting(left[0]), len(left)))
	default:
		return false
	}
	return true
}

func describeDeleting(ref live.Ref) string {
	if ref.Namespace == "" {
		return ref.String()
	}
	if ref.Cluster != "" {
		return fmt.Sprintf("%s %s (Cluster: %s, Namespace: %s)", ref.Kind, ref.Name, ref.Cluster, ref.Namespace)
	}
	return fmt.Sprintf("%s %s (Namespace: %s)", ref.Kind, ref.Name, ref.Namespace)
}

func (p *pass) reportRepair(err error) {
	complaint, recheck := p.memory.disputes.Complaint(time.Now())
	p.wakeAt(recheck)
	if complaint != "" && (err == nil || isRace(err)) {
		err = errors.New(complaint)
	}
	p.reportError(v1beta1.ConditionStateKeep, "FailedStateKeep", err)
}

// reportError shows err in a condition, with a warning when it is new, and removes the condition when there is none.
func (p *pass) reportError(condition v1beta1.ConditionType, event string, err error) {
	switch {
	case err == nil:
		p.app.Status.Conditions.Remove(condition)
	case !isRace(err):
		if p.stored.Conditions.Get(condition).Message != shorten(err.Error()) {
			p.announce(corev1.EventTypeWarning, event, err.Error())
		}
		p.setCondition(condition, corev1.ConditionFalse, v1beta1.ReasonReconcileError, err.Error())
	}
}

func (p *pass) notReady(reason v1beta1.ConditionReason, message string) {
	p.setCondition(v1beta1.ConditionReady, corev1.ConditionFalse, reason, message)
}

func (p *pass) setCondition(condition v1beta1.ConditionType, status corev1.ConditionStatus, reason v1beta1.ConditionReason, message string) {
	p.app.Status.Conditions.Set(v1beta1.Condition{Type: condition, Status: status, Reason: reason, Message: shorten(message), LastTransitionTime: p.now})
}

func (p *pass) announce(eventType, reason, message string) {
	p.announcements = append(p.announcements, announcement{eventType, reason, shorten(message)})
}

// shorten keeps both ends of a long message: the server's errors quote the value first and give the cause last.
func shorten(message string) string {
	if len(message) <= maxMessageBytes {
		return message
	}
	const gap = " [...] "
	keep := (maxMessageBytes - len(gap)) / 2
	return strings.ToValidUTF8(message[:keep]+gap+message[len(message)-keep:], "")
}
