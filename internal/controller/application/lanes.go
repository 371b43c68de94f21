package application

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/process/metrics"
)

const (
	// maxMemberWait is how long anything may wait for a member before the reconciles that visit it give up their workers.
	maxMemberWait   = 100 * time.Millisecond
	memberWaitCheck = 10 * time.Millisecond
)

// lanes keeps slow members from holding workers. A reconcile that waits for one goes on in that member's lane, and the
// worker takes the next Application. Reconciles of one Application never overlap.
type lanes struct {
	reconciler reconcile.Reconciler
	fleet      *cluster.Fleet
	// width is how many reconciles fill a lane. Only Applications that are not yet known to visit the member go beyond it.
	width int
	// backoff counts the failures in a lane. The queue's own count ends whenever a worker is let go, which it takes for success.
	backoff workqueue.TypedRateLimiter[types.NamespacedName]

	mu    sync.Mutex
	queue queue
	// visited holds the members that an Application's last reconcile had to do with.
	visited map[types.NamespacedName][]string
	// changes counts the fleet's changes, so that a reconcile can tell whether it has missed any.
	changes int
	// aside holds the reconciles that are in a lane, and whether each is to be repeated.
	aside    map[types.NamespacedName]bool
	byMember map[string]*lane
	stopping bool
	running  sync.WaitGroup
}

type lane struct {
	running int
	parked  sets.Set[types.NamespacedName]
}

type ending struct {
	result ctrl.Result
	err    error
}

func (e ending) asksForBackoff() bool {
	return e.err != nil || e.result.RequeueAfter == 0 && !e.result.IsZero()
}

func newLanes(reconciler reconcile.Reconciler, fleet *cluster.Fleet, width int) *lanes {
	return &lanes{
		reconciler: reconciler, fleet: fleet, width: width,
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](minErrorDelay, maxErrorDelay),
		visited: map[types.NamespacedName][]string{}, aside: map[types.NamespacedName]bool{}, byMember: map[string]*lane{},
	}
}

// follow wakes Applications when a member that they visit changes. It comes before the first reconcile.
func (l *lanes) follow(_ context.Context, q queue) error {
	l.queue = q
	l.fleet.OnChange(func(member string) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.changes++
		for app, members := range l.visited {
			if slices.Contains(members, member) || slices.Contains(members, cluster.AnyMember) {
				enqueue(q, app, priorityEvent)
			}
		}
	})
	return nil
}

// Start implements manager.Runnable. It keeps the manager, and so its Lease, until the lanes are empty.
func (l *lanes) Start(ctx context.Context) error {
	<-ctx.Done()
	l.mu.Lock()
	l.stopping = true
	l.mu.Unlock()
	l.running.Wait()
	return nil
}

// Reconcile implements reconcile.Reconciler.
func (l *lanes) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	app := request.NamespacedName
	changes, admitted := l.admit(app)
	if !admitted {
		return ctrl.Result{}, nil
	}
	visits, ended := new(cluster.Visits), make(chan ending, 1)
	go func() {
		end := l.reconcile(cluster.WithVisits(ctx, visits), request)
		l.noteVisits(app, visits.Names(), changes)
		if !end.asksForBackoff() {
			l.backoff.Forget(app)
		}
		ended <- end
	}()
	check := time.NewTicker(memberWaitCheck)
	defer check.Stop()
	for {
		select {
		case end := <-ended:
			return end.result, end.err
		case <-check.C:
		}
		for _, member := range visits.Names() {
			if l.fleet.IsSlow(member, maxMemberWait) && l.setAside(ctx, app, member, ended) {
				return ctrl.Result{}, nil
			}
		}
	}
}

// reconcile recovers from a panic, as the worker would have.
func (l *lanes) reconcile(ctx context.Context, request ctrl.Request) (end ending) {
	defer func() {
		if cause := recover(); cause != nil {
			end.err = fmt.Errorf("panic: %v [recovered]\n%s", cause, debug.Stack())
		}
	}()
	end.result, end.err = l.reconciler.Reconcile(ctx, request)
	return end
}

// admit reports whether a reconcile may start now. If not, the Application is queued again when it may.
func (l *lanes) admit(app types.NamespacedName) (changes int, admitted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, running := l.aside[app]; running {
		l.aside[app] = true
		return 0, false
	}
	for _, member := range l.visited[app] {
		if lane := l.byMember[member]; lane != nil && lane.running >= l.width {
			lane.parked.Insert(app)
			return 0, false
		}
	}
	return l.changes, true
}

func (l *lanes) noteVisits(app types.NamespacedName, members []string, changesAtStart int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(members) == 0 {
		delete(l.visited, app)
		return
	}
	if l.changes != changesAtStart && !slices.Equal(l.visited[app], members) {
		enqueue(l.queue, app, priorityEvent)
	}
	l.visited[app] = members
}

func (l *lanes) setAside(ctx context.Context, app types.NamespacedName, member string, ended <-chan ending) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopping {
		return false
	}
	if l.byMember[member] == nil {
		l.byMember[member] = &lane{parked: sets.New[types.NamespacedName]()}
	}
	l.byMember[member].running++
	l.aside[app] = false
	metrics.ReconcilesAwaitingCluster.Inc()
	l.running.Go(func() {
		end := <-ended
		if end.err != nil {
			ctrl.LoggerFrom(ctx).Error(end.err, "Reconciler error")
		}
		l.leave(app, member, end)
		metrics.ReconcilesAwaitingCluster.Dec()
	})
	return true
}

func (l *lanes) leave(app types.NamespacedName, member string, end ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if end.asksForBackoff() {
		end.result.RequeueAfter = l.backoff.When(app)
	}
	requeue(l.queue, app, end.result)
	if l.aside[app] {
		enqueue(l.queue, app, priorityEvent)
	}
	delete(l.aside, app)
	lane := l.byMember[member]
	lane.running--
	if lane.running == 0 {
		delete(l.byMember, member) // and all may go, since the member may be quick again
	}
	for next := range lane.parked {
		if lane.running >= l.width {
			break
		}
		lane.parked.Delete(next)
		enqueue(l.queue, next, priorityEvent)
		if lane.running > 0 {
			break
		}
	}
}
