package externalresource

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
)

// The back-off of an object that finds its account's share of the workers in use.
const (
	minBusyDelay = 100 * time.Millisecond
	maxBusyDelay = 3200 * time.Millisecond
)

// accounts keeps one outside system that is slow, or much in demand, from holding up the others.
type accounts struct {
	options Options
	backoff workqueue.TypedRateLimiter[types.NamespacedName]

	mu      sync.Mutex
	busy    map[string]int
	buckets map[string]*rate.Limiter
}

func newAccounts(options Options, backoff workqueue.TypedRateLimiter[types.NamespacedName]) *accounts {
	return &accounts{options: options, backoff: backoff, busy: map[string]int{}, buckets: map[string]*rate.Limiter{}}
}

// acquire takes a token from the account's bucket and one of its workers, which release gives back. If either is not to be had
// yet, the error is a requeueAfter.
func (a *accounts) acquire(account string, state *objectState) (release func(), err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.options.Rate > 0 && state.tokenAt.IsZero() {
		if a.buckets[account] == nil {
			a.buckets[account] = rate.NewLimiter(rate.Limit(a.options.Rate), a.options.Burst)
		}
		state.tokenAt = time.Now().Add(a.buckets[account].Reserve().Delay())
	}
	if delay := time.Until(state.tokenAt); delay > 0 {
		return nil, requeueAfter(delay)
	}
	if a.busy[account] >= max(1, a.options.Workers/2) {
		return nil, requeueAfter(wait.Jitter(a.backoff.When(state.key), 1))
	}
	state.tokenAt = time.Time{}
	a.backoff.Forget(state.key)
	a.busy[account]++
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.busy[account]--
	}, nil
}
