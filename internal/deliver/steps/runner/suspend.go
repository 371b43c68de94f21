package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// The notes of a suspension. The first two are vela-core's.
const (
	noteResumeTime  = ".resumeTimeStamp"
	noteSuspendTime = "suspendTimeStamp"
	noteResults     = ".results"
	// noteBefore holds what status said of the step when the call suspended it, or passed once the step has gone on.
	noteBefore = "before"
	passed     = "passed"
)

// maxKeptResultBytes leaves room in the context for the run's variables.
const maxKeptResultBytes = 256 << 10

// stillSuspended answers for a suspended step without evaluating it, so that its calls are not made again.
func (e *evaluation) stillSuspended(ctx context.Context) (Attempt, bool) {
	state := e.task.Status
	if state.Phase != v1beta1.StepSuspending {
		return Attempt{}, false
	}
	c, err := e.open(ctx)
	attempt := Attempt{Outcome: workflow.Outcome{Phase: state.Phase, Reason: state.Reason, Message: state.Message}}
	if err != nil {
		attempt.Wake = time.Now().Add(time.Second) // failing the step would lift the suspension
		return attempt, true
	}
	attempt.Wake, err = time.Parse(time.RFC3339, c.plain[state.ID+noteResumeTime])
	if err != nil {
		return attempt, !c.lost
	}
	return attempt, time.Now().Before(attempt.Wake)
}

type suspendParams struct {
	messageParams
	Duration string `json:"duration"`
}

func (c *caller) suspend(ctx context.Context, params suspendParams) (call.Reply, error) {
	held, err := c.open(ctx)
	if err != nil {
		return call.Reply{}, err
	}
	state, now := c.task.Status, time.Now()
	// The notes are stored before status is. They alone must not let a step pass, or a crash between the two would skip an approval.
	before := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, state.LastExecuteTime.Unix(), state.Reason, state.Message)))
	_, fired := held.plain[c.key(noteSuspendTime)]
	if noted := held.plain[c.key(noteBefore)]; noted == passed {
		return call.Reply{}, nil
	} else if fired && state.Reason == v1beta1.StepReasonSuspend && noted != before || c.wasLeftResumed(held) {
		held.note(c.key(noteBefore), passed, false)
		held.forget(state.ID + noteResumeTime)
		return call.Reply{}, nil
	}
	message := cmp.Or(c.shown(params.Message), "Suspended by field "+c.shown(c.site.String()))
	if held.lost && state.Reason == v1beta1.StepReasonSuspend {
		message += fmt.Sprintf(" (anew, because %s was lost)", c.describeContext())
	}
	attempt := Attempt{Outcome: workflow.Outcome{Phase: v1beta1.StepSuspending, Reason: v1beta1.StepReasonSuspend, Message: message}}
	if params.Duration != "" {
		duration, err := time.ParseDuration(params.Duration)
		if err != nil {
			return call.Reply{}, &render.InvalidError{Problem: fmt.Sprintf("duration %q is not one such as 30s or 5m", params.Duration)}
		}
		attempt.Wake = now.Add(duration)
		held.note(state.ID+noteResumeTime, attempt.Wake.UTC().Format(time.RFC3339Nano), false)
	}
	held.note(c.key(noteSuspendTime), now.UTC().Format(time.RFC3339), false)
	held.note(c.key(noteBefore), before, false)
	c.end = &attempt
	return call.Reply{}, c.keepResults()
}

// wasLeftResumed reports whether vela-core has suspended the step at this call, and it has gone on since.
// vela-core names a call by its last label, and makes no note of what came before.
func (c *caller) wasLeftResumed(held *runContext) bool {
	path, state := c.site.Path, c.task.Status
	if len(path) == 0 || path[len(path)-1].Name == nil {
		return false
	}
	prefix := state.ID + "." + *path[len(path)-1].Name + "."
	_, fired := held.plain[prefix+noteSuspendTime]
	_, ours := held.plain[prefix+noteBefore]
	return fired && !ours && (state.Phase == v1beta1.StepRunning || state.Reason == v1beta1.StepReasonSuspend)
}

// keepResults stores the results that precede a suspension, so that their calls are made once.
func (e *evaluation) keepResults() error {
	e.dropResults()
	if len(e.settled) == 0 {
		return nil
	}
	encoded, err := json.Marshal(e.settled)
	if err == nil && len(encoded) <= maxKeptResultBytes {
		e.context.note(e.task.Status.ID+noteResults, string(encoded), e.secret)
	}
	return err
}

func (e *evaluation) recallResults(ctx context.Context) error {
	if e.Status.ContextBackend == nil || e.task.Status.Phase == v1beta1.StepPending {
		return nil
	}
	c, err := e.open(ctx)
	if err != nil {
		return err
	}
	for _, sensitive := range []bool{false, true} {
		if kept, found := c.part(sensitive)[e.task.Status.ID+noteResults]; found && json.Unmarshal([]byte(kept), &e.settled) == nil {
			e.results, e.secret = append(e.results[:0], e.settled...), e.secret || sensitive
		}
	}
	return nil
}

func (e *evaluation) dropResults() {
	if e.context != nil {
		e.context.forget(e.task.Status.ID + noteResults)
	}
}
