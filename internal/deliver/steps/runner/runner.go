// Package runner runs the steps of a workflow: it evaluates their templates and makes their calls, fills in their
// inputs and saves their outputs. What a run must remember beside its status is in its context, a ConfigMap.
//
// Package workflow decides which steps run. The functions that templates call are in the packages beside this one.
package runner

import (
	"context"
	"crypto/sha256"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Runner holds what the runs of all Applications share.
type Runner struct {
	Evaluator cueeval.Evaluator
	Functions call.Table
	Limits    steps.Limits
	// Writer and Reader keep contexts, as the controller but for a tenant's Secrets. Reader has no cache, since command lines edit contexts too.
	Writer client.Writer
	Reader client.Reader
	// InMemory keeps contexts in Memory alone.
	InMemory bool
}

// Memory is what is kept of an Application's run between passes. Its zero value is ready for use.
type Memory struct {
	// parked holds, by step ID, the calls that were made before an evaluation turned out slow or could not be stored.
	parked map[string]session
	// notes are those of calls, in case the context could not take them.
	notes map[string]string
	// applied holds, by step ID and call site, what the steps that have not ended have applied.
	applied map[string]map[string]*appliedByCall
	context *stored
}

// appliedByCall counts only for a call with the inputs of that digest.
type appliedByCall struct {
	inputs [sha256.Size]byte
	deliver.Applied
}

// Run is the work on one run during one pass. It is not safe for concurrent use.
type Run struct {
	*Runner
	Delivery   *deliver.Delivery
	Controller call.Controller
	Waits      *deliver.Waits
	Status     *v1beta1.WorkflowStatus
	Memory     *Memory

	context *runContext
	// unsaved holds, by step ID, the calls of the steps that have ended or suspended since the last Save.
	unsaved map[string]session
}

func (m *Memory) park(step string, calls session) {
	if m.parked == nil {
		m.parked = map[string]session{}
	}
	m.parked[step] = calls
}

// Attempt is what came of one try of a step. The outcome counts only if Err is nil.
type Attempt struct {
	workflow.Outcome
	Err error
	// Wake is when a timed suspension ends.
	Wake time.Time
	// Called is true if the template made a call that may have had an effect.
	Called bool
}

// FinalError fails a step for good.
type FinalError struct {
	Reason  v1beta1.StepReason
	Message string
}

func (e *FinalError) Error() string { return e.Message }

// Changes counts the changes to the context, so that a caller can tell which steps need Save to succeed.
func (r *Run) Changes() int {
	if r.context == nil {
		return 0
	}
	return r.context.changes
}

// Lost names the context if the run had one and it was found to be gone.
func (r *Run) Lost() string {
	if r.context == nil || !r.context.lost {
		return ""
	}
	return r.describeContext()
}

func (r *Run) describeContext() string {
	if r.InMemory || r.Status.ContextBackend == nil {
		return "the run's context"
	}
	return "the run's context, ConfigMap " + r.Status.ContextBackend.Name + ","
}

func (r *Run) ask(ctx context.Context, req cueeval.StepRequest) (cueeval.StepAnswer, error) {
	answer, err := r.Evaluator.Step(ctx, req)
	return answer, r.Waits.IfSlow(err)
}
