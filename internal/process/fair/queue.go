// Package fair shares the controller's workers, and whatever else is scarce, so that no Application waits for another.
//
// It has one rule: a reconcile holds a worker only while it works. Whatever it waits for, it gives the worker up, and takes its
// turn for one when it goes on. Turns are taken by flows, as in the API server's priority and fairness. A flow is one class of
// work in one namespace.
package fair

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A priority says why an object is queued. One that is queued for several reasons has the highest.
const (
	// PriorityEdit is for a release.
	PriorityEdit = 100
	// PriorityEvent is for a change in the cluster, which may need repair or a new status, and for timers and retries.
	PriorityEvent = 0
	// PriorityResync is for another look at what is probably settled.
	PriorityResync = handler.LowPriority
)

const (
	// slowAfter is the length of a reconcile from which the object's next one is expected to be slow too.
	slowAfter = time.Second
	// dispatchPeriod is how often a backlog looks for a worker whose reconcile has begun to wait.
	dispatchPeriod = 10 * time.Millisecond
)

// Queue is the work queue of one controller. It hands out an item only when a worker is free for it.
type Queue struct {
	backoff workqueue.TypedRateLimiter[reconcile.Request]
	// isShortOfMemory is a field for the sake of tests.
	isShortOfMemory func() bool

	mu sync.Mutex
	// ready keeps two reconciles of an object apart, and has the metrics. It calls back into this queue, so it is used under mu.
	ready   workqueue.TypedDelayingInterface[reconcile.Request]
	items   map[reconcile.Request]*item
	turns   *turns
	running map[reconcile.Request]*task
	// working are the tasks that hold a worker.
	working []*task
	// slow are the objects whose last reconcile was.
	slow sets.Set[reconcile.Request]
	// idle are the goroutines that wait for an item. The last is served first, since its stack has grown already.
	idle []chan *item
	// queued counts the items in all flows, and chosen is the one that ready is about to pop.
	queued     int
	chosen     *item
	again      *time.Timer
	isShutDown bool
}

var _ priorityqueue.PriorityQueue[reconcile.Request] = (*Queue)(nil)

// item is an object that is queued, now or for later.
type item struct {
	request  reconcile.Request
	priority int
	// timer runs until due, unless isReady is set.
	timer   *time.Timer
	due     time.Time
	isReady bool
	// flow and element are its place in line. It has none while the object is being reconciled.
	flow    *flow
	element *list.Element
}

// NewQueue returns a queue whose metrics have that name.
func NewQueue(name string, workers int, backoff workqueue.TypedRateLimiter[reconcile.Request]) *Queue {
	q := &Queue{
		backoff: backoff, isShortOfMemory: isShortOfMemory, turns: newTurns(workers),
		items: map[reconcile.Request]*item{}, running: map[reconcile.Request]*task{}, slow: sets.New[reconcile.Request](),
	}
	q.ready = workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[reconcile.Request]{
		Name: name, Queue: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[reconcile.Request]{Name: name, Queue: lines{q}}),
	})
	q.again = time.AfterFunc(dispatchPeriod, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.dispatch()
	})
	return q
}

// ControllerOptions are those of a controller that uses this queue. It has a goroutine for each reconcile that may be under way,
// whether that works or waits.
func (q *Queue) ControllerOptions(r reconcile.Reconciler) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: q.turns.places,
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			return q
		},
		Reconciler: reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			return r.Reconcile(q.withTask(ctx, request), request)
		}),
	}
}

// AddWithOpts implements priorityqueue.PriorityQueue. An object is queued once, at the earliest time that was asked for.
func (q *Queue) AddWithOpts(o priorityqueue.AddOpts, requests ...reconcile.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.isShutDown {
		return
	}
	for _, request := range requests {
		after := o.After
		if o.RateLimited {
			after = q.backoff.When(request)
		}
		q.add(request, ptr.Deref(o.Priority, PriorityEvent), after)
	}
	q.dispatch()
}

func (q *Queue) add(request reconcile.Request, priority int, after time.Duration) {
	it := q.items[request]
	if it == nil {
		it = &item{request: request, priority: priority}
		q.items[request] = it
	}
	it.priority = max(it.priority, priority)
	due := time.Now().Add(after)
	switch {
	case it.isReady || after <= 0:
		it.stopTimer()
		it.isReady = true
		q.ready.Add(request)
	case it.timer == nil || due.Before(it.due):
		it.stopTimer()
		it.due, it.timer = due, time.AfterFunc(after, func() { q.fallDue(it) })
	}
}

func (it *item) stopTimer() {
	if it.timer != nil {
		it.timer.Stop()
	}
}

func (q *Queue) fallDue(it *item) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !it.isReady {
		it.isReady = true
		q.ready.AddAfter(it.request, 0) // unlike Add, it counts as a retry in the metrics
		q.dispatch()
	}
}

// GetWithPriority implements priorityqueue.PriorityQueue.
func (q *Queue) GetWithPriority() (request reconcile.Request, priority int, shutDown bool) {
	given := make(chan *item, 1)
	q.mu.Lock()
	if q.isShutDown {
		close(given)
	} else {
		q.idle = append(q.idle, given)
		q.dispatch()
	}
	q.mu.Unlock()
	it, ok := <-given
	if !ok {
		return request, 0, true
	}
	return it.request, it.priority, false
}

// Done implements workqueue.TypedInterface.
func (q *Queue) Done(request reconcile.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := q.running[request]
	delete(q.running, request)
	t.hasEnded = true
	q.takeWorker(t)
	t.flow.resuming = slices.DeleteFunc(t.flow.resuming, func(other *task) bool { return other == t })
	t.resume()
	q.turns.end(t.flow)
	if time.Since(t.began) >= slowAfter {
		q.slow.Insert(request)
	} else {
		q.slow.Delete(request)
	}
	q.ready.Done(request)
	q.dispatch()
}

// dispatch gives the free workers to the flows whose turn it is.
func (q *Queue) dispatch() {
	if q.isShutDown || !q.turns.hasBacklog() {
		return
	}
	now := time.Now()
	for _, t := range slices.Clone(q.working) {
		if t.isWaiting(now) {
			q.takeWorker(t)
		}
	}
	for {
		f := q.turns.next(len(q.idle) > 0, q.isShortOfMemory)
		if f == nil {
			break
		}
		q.giveWorker(q.taskOf(f, now), now)
	}
	if q.turns.hasBacklog() {
		q.again.Reset(dispatchPeriod)
	}
}

// taskOf takes the next task out of a flow's line. Those that have begun go first, so that overload does not begin ever more.
func (q *Queue) taskOf(f *flow, now time.Time) (t *task) {
	if len(f.resuming) > 0 {
		t, f.resuming = f.resuming[0], f.resuming[1:]
		return t
	}
	it := f.queued.Front().Value.(*item)
	q.chosen = it
	q.ready.Get()
	delete(q.items, it.request)
	t = &task{queue: q, flow: f, began: now}
	q.running[it.request] = t
	q.turns.begin(f)
	last := len(q.idle) - 1
	q.idle[last] <- it
	q.idle = q.idle[:last]
	return t
}

func (q *Queue) giveWorker(t *task, now time.Time) {
	t.hasWorker, t.workedAt = true, now
	q.working = append(q.working, t)
	q.turns.give(t.flow)
	t.resume()
}

func (q *Queue) takeWorker(t *task) {
	if t.hasWorker {
		t.hasWorker = false
		q.working = slices.DeleteFunc(q.working, func(other *task) bool { return other == t })
		q.turns.take(t.flow)
	}
}

// Waiting returns the objects whose reconcile is under way, and does no work.
func (q *Queue) Waiting() (requests []reconcile.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	for request, t := range q.running {
		if !t.hasWorker || t.isWaiting(now) {
			requests = append(requests, request)
		}
	}
	return requests
}

// ShutDown implements workqueue.TypedInterface. The reconciles under way need no worker from then on.
func (q *Queue) ShutDown() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.isShutDown = true
	q.ready.ShutDown()
	for _, given := range q.idle {
		close(given)
	}
	q.idle = nil
	for _, t := range q.running {
		t.resume()
	}
}
