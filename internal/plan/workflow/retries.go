package workflow

import (
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Retries counts the failures of one step. The count is not stored, so a restart of the controller resets it.
type Retries struct {
	// Awaits names the unreachable cluster that caused the last failure, if one did.
	Awaits string

	failures, counted int
	due               time.Time
}

// RetryPolicy says how long a failing step goes on.
type RetryPolicy struct {
	// Times is how many failures are followed by another try.
	Times    int
	MaxDelay time.Duration
}

// Failed notes a failure and returns the step's outcome. A transient failure delays the next try but is never the last,
// and a try that an event brought forward does not count at all.
func (r *Retries) Failed(policy RetryPolicy, now time.Time, message string, transient bool) Outcome {
	outcome := Outcome{Phase: v1beta1.StepFailed, Reason: v1beta1.StepReasonExecute, Message: message}
	if now.Before(r.due) {
		return outcome
	}
	r.due = now.Add(Backoff(r.failures, policy.MaxDelay))
	r.failures++
	if !transient {
		if r.counted++; r.counted > policy.Times {
			outcome.Reason = v1beta1.StepReasonFailedAfterRetries
		}
	}
	return outcome
}

// Due returns when the step is to be tried again.
func (r *Retries) Due() time.Time { return r.due }

// Backoff returns the delay after n earlier tries: 1, 1, 1, 1, 1, 1, 3, 6, 12, 25 seconds and so on, up to limit.
func Backoff(n int, limit time.Duration) time.Duration {
	delay := (50 * time.Millisecond << min(n, 30)).Truncate(time.Second)
	return max(min(delay, limit), time.Second)
}
