package application

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/process/fair"
)

// waiters has the Applications that wait for a lifecycle hook, an operator or a window.
type waiters struct {
	applications sync.Map
	// changes counts what would have woken them.
	changes atomic.Uint64
}

// awaitExtensions has the reconcile repeated at that time, or when an extension, a registration, an installation or a window changes.
func (s *scope) awaitExtensions(at time.Time) {
	s.waits.RequeueAt(at)
	s.waiters.applications.Store(s.key(), nil)
	if s.waiters.changes.Load() != s.extensionChanges {
		s.waits.RequeueNow()
	}
}

func (r *reconciler) wakeWaiters() {
	r.waiters.changes.Add(1)
	for app := range r.waiters.applications.Range {
		r.waiters.applications.Delete(app)
		r.wakeUp(app.(client.ObjectKey))
	}
}

// watchAwaited has the Application woken when an object of others that it waits for changes, or a slow evaluation ends.
func (s *scope) watchAwaited(ctx context.Context) {
	s.deliverer.Cluster.Follow(ctx, s.key(), s.waits.Objects())
	done := s.waits.Evaluation()
	if done == nil || done == s.memory.evaluation && !isClosed(done) {
		return
	}
	s.memory.evaluation = done
	app, shared := s.key(), s.shared
	go func() {
		<-done
		shared.enqueue(app, fair.PriorityEvent)
	}()
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
