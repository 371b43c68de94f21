package external

import (
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
)

const (
	firstDelay   = time.Second
	resyncJitter = 0.25

	maxPollDelay        = time.Minute
	maxRetrySoonDelay   = 30 * time.Second
	maxRetrySlowlyDelay = 3 * time.Minute
)

// NewPollLimiter spaces out the polls of something that sends no event. Each key's delay doubles from a second to a minute.
func NewPollLimiter[Key comparable]() workqueue.TypedRateLimiter[Key] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[Key](firstDelay, maxPollDelay)
}

// NewFailureLimiter spaces out the retries after failures. Give its delays to RetryDelay.
func NewFailureLimiter[Key comparable]() workqueue.TypedRateLimiter[Key] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[Key](firstDelay, maxRetrySlowlyDelay)
}

// RetryDelay fits the back-off of a failure limiter to the kind of failure. It is never shorter than the outside system has asked for.
func RetryDelay(failure *Error, backoff, resync time.Duration) time.Duration {
	switch failure.Retry {
	case RetryOnChange:
		return max(failure.After, Jittered(resync))
	case RetrySoon:
		return max(failure.After, min(backoff, maxRetrySoonDelay))
	default:
		return max(failure.After, backoff)
	}
}

// Jittered lengthens a resync period at random, so that objects which were created together are not all reconciled together.
func Jittered(resync time.Duration) time.Duration { return wait.Jitter(resync, resyncJitter) }
