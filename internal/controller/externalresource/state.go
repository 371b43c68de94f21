package externalresource

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// objectState is what the process keeps of an object between reconciles. Losing it costs at most a repeated call.
type objectState struct {
	key        types.NamespacedName
	uid        types.UID
	generation int64
	attempts
	// retryAfter is when the outside system has allowed the next call, and tokenAt when the account's token bucket allows it.
	retryAfter, tokenAt time.Time
	// unsaved is a status that could not be written to the API server.
	unsaved *extensions.ExternalResourceStatus
	// deleted is set once the provider has said that the resource is gone.
	deleted bool
	// reserved is the ID that the object has claimed in this process.
	reserved string
}

// attempts counts what has not worked since the resource was last ready, or its spec changed. Each count has a limit.
type attempts struct{ failedPolls, lostOperations, applies int }

// stateCache holds the state and the back-off of every object.
type stateCache struct {
	// failureBackoff spaces out retries, and pollBackoff the polls of an operation. busyBackoff is for an object that finds
	// its account's share of the workers in use.
	failureBackoff, pollBackoff, busyBackoff workqueue.TypedRateLimiter[types.NamespacedName]

	mu       sync.Mutex
	byObject map[types.NamespacedName]*objectState
	byID     map[string]*objectState
}

func newStateCache() *stateCache {
	return &stateCache{
		failureBackoff: external.NewFailureLimiter[types.NamespacedName](),
		pollBackoff:    external.NewPollLimiter[types.NamespacedName](),
		busyBackoff:    workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](minBusyDelay, maxBusyDelay),
		byObject:       map[types.NamespacedName]*objectState{},
		byID:           map[string]*objectState{},
	}
}

func (c *stateCache) of(object *extensions.ExternalResource) *objectState {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := client.ObjectKeyFromObject(object)
	state := c.byObject[key]
	if state == nil || state.uid != object.UID {
		c.drop(key)
		state = &objectState{key: key, uid: object.UID}
		c.byObject[key] = state
	}
	if state.generation != object.Generation {
		state.generation = object.Generation
		c.resetAttempts(state)
	}
	return state
}

func (c *stateCache) resetAttempts(state *objectState) {
	state.attempts = attempts{}
	c.failureBackoff.Forget(state.key)
	c.pollBackoff.Forget(state.key)
}

// reserve replaces the ID that an object has claimed, unless another object has claimed the new one.
func (c *stateCache) reserve(state *objectState, id string) (holder types.NamespacedName, taken bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if other := c.byID[id]; other != nil && other != state {
		return other.key, true
	}
	delete(c.byID, state.reserved)
	state.reserved = id
	if id != "" {
		c.byID[id] = state
	}
	return holder, false
}

func (c *stateCache) forget(key types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(key)
}

func (c *stateCache) drop(key types.NamespacedName) {
	if state := c.byObject[key]; state != nil {
		c.resetAttempts(state)
		c.busyBackoff.Forget(key)
		delete(c.byID, state.reserved)
		delete(c.byObject, key)
	}
}
