package workflow

import (
	"time"

	"k8s.io/client-go/util/workqueue"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// retryBaseDelay doubles at each failure. Rounded down to whole seconds, and at least one, that gives vela-core's delays:
// 1, 1, 1, 1, 1, 1, 3, 6, 12, 25 seconds and so on.
const retryBaseDelay = 50 * time.Millisecond

// Retries is the back-off of one failing step. It is not stored, so a restart of the controller resets it.
type Retries struct {
	// backoff is made at the first failure, which brings the policy.
	backoff workqueue.TypedRateLimiter[struct{}]
	// used counts the failures that were not transient.
	used int
	due  time.Time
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
	if r.backoff == nil {
		r.backoff = workqueue.NewTypedItemExponentialFailureRateLimiter[struct{}](retryBaseDelay, policy.MaxDelay)
	}
	r.due = now.Add(max(r.backoff.When(struct{}{}).Truncate(time.Second), time.Second))
	if !transient {
		r.used++
		if r.used > policy.Times {
			outcome.Reason = v1beta1.StepReasonFailedAfterRetries
		}
	}
	return outcome
}

// Due returns when the step is to be tried again.
func (r *Retries) Due() time.Time { return r.due }
