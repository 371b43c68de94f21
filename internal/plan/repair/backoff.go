package repair

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/util/workqueue"

	"mizzen.dev/mizzen/internal/kube/live"
)

const (
	// freeRepairs is how many repairs in a row are made at once. The next waits for firstDelay, and each further one twice as long.
	freeRepairs = 5
	firstDelay  = time.Second
	// forgetAfter is how long a repair must last, beyond its delay, for the count to start again.
	forgetAfter = time.Minute
)

// Drift is a field of an object that differs from its manifest. An empty Field stands for the object's existence.
type Drift struct {
	Object live.Key
	Field  string
}

// Backoff remembers the repairs of one Application that did not last, so that we do not race another controller.
// The zero value is ready for use.
type Backoff struct {
	limiter   workqueue.TypedRateLimiter[Drift]
	conflicts map[Drift]*conflict
}

type conflict struct {
	next time.Time
	// message is set once a repair has been put off.
	message string
}

// PutsOff reports whether a repair has to wait. manager is the other field manager that last wrote to the object, if any.
func (b *Backoff) PutsOff(drift Drift, manager string, now time.Time) bool {
	c := b.conflicts[drift]
	if c == nil || !now.Before(c.next) {
		return false
	}
	switch {
	case drift.Field == "":
		c.message = fmt.Sprintf("%s keeps being deleted", drift.Object)
	case manager == "":
		c.message = fmt.Sprintf("%s: %s keeps being changed", drift.Object, drift.Field)
	default:
		c.message = fmt.Sprintf("%s: %s keeps being changed by %q", drift.Object, drift.Field, manager)
	}
	return true
}

// Repaired counts a repair.
func (b *Backoff) Repaired(drift Drift, now time.Time, maxDelay time.Duration) {
	b.expire(now)
	if b.limiter == nil {
		b.limiter = workqueue.NewTypedItemExponentialFailureRateLimiter[Drift](firstDelay>>(freeRepairs-1), math.MaxInt64)
		b.conflicts = map[Drift]*conflict{}
	}
	c := cmp.Or(b.conflicts[drift], &conflict{})
	b.conflicts[drift], c.next = c, now
	if delay := b.limiter.When(drift); delay >= firstDelay {
		c.next = now.Add(min(delay, maxDelay))
	}
}

// Describe says what we are backing off from, or nothing, and when that needs another look.
func (b *Backoff) Describe(now time.Time) (message string, recheck time.Time) {
	b.expire(now)
	var messages []string
	for _, c := range b.conflicts {
		if c.message == "" {
			continue
		}
		messages = append(messages, c.message)
		due := c.next
		if !now.Before(due) {
			due = due.Add(forgetAfter)
		}
		if recheck.IsZero() || due.Before(recheck) {
			recheck = due
		}
	}
	if len(messages) == 0 {
		return "", recheck
	}
	slices.Sort(messages)
	return strings.Join(messages, "; ") + "; backing off from repairs", recheck
}

func (b *Backoff) expire(now time.Time) {
	for drift, c := range b.conflicts {
		if !now.Before(c.next.Add(forgetAfter)) {
			delete(b.conflicts, drift)
			b.limiter.Forget(drift)
		}
	}
}
