package objcache

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// progressDelay is how long news of a rollout's progress may wait. Kubernetes' controllers report each pod in several steps, a few
// milliseconds apart, and each would otherwise cost a reconcile and a status write.
const progressDelay = 750 * time.Millisecond

// waker wakes Applications, at once or after progressDelay.
type waker struct {
	wake func(types.NamespacedName)

	mu      sync.Mutex
	pending map[types.NamespacedName]*time.Timer
}

func newWaker(wake func(types.NamespacedName)) *waker {
	return &waker{wake: wake, pending: map[types.NamespacedName]*time.Timer{}}
}

// now also stands for a wake-up that is pending, since the reconcile will see all that has happened so far.
func (w *waker) now(app types.NamespacedName) {
	w.mu.Lock()
	if timer := w.pending[app]; timer != nil {
		timer.Stop()
		delete(w.pending, app)
	}
	w.mu.Unlock()
	w.wake(app)
}

// soon does not put off a wake-up that is pending.
func (w *waker) soon(app types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pending[app] == nil {
		w.pending[app] = time.AfterFunc(progressDelay, func() { w.now(app) })
	}
}
