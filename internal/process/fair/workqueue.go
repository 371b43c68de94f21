package fair

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// lines implements workqueue.Queue, with which client-go's queue keeps its items in the lines of their flows.
type lines struct{ *Queue }

func (l lines) Push(request reconcile.Request) {
	it := l.items[request]
	it.flow = l.flowOf(it)
	it.element = it.flow.queued.PushBack(it)
	l.turns.update(it.flow)
	l.queued++
}

func (l lines) Touch(request reconcile.Request) {
	if it := l.items[request]; it.flow != l.flowOf(it) {
		l.remove(it)
		l.Push(request)
	}
}

func (l lines) Pop() reconcile.Request {
	l.remove(l.chosen)
	return l.chosen.request
}

func (l lines) Len() int { return l.queued }

func (l lines) remove(it *item) {
	it.flow.queued.Remove(it.element)
	l.turns.update(it.flow)
	l.queued--
}

func (l lines) flowOf(it *item) *flow {
	class := resyncs
	switch {
	case it.priority >= PriorityEdit: // it may be what cures a slow object
		class = edits
	case l.slow.Has(it.request):
		class = slowRetries
	case it.priority >= PriorityEvent:
		class = events
	}
	return l.turns.flow(class, it.request.Namespace)
}

// Add implements workqueue.TypedInterface.
func (q *Queue) Add(request reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, request) }

// AddAfter implements workqueue.TypedDelayingInterface.
func (q *Queue) AddAfter(request reconcile.Request, after time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: after}, request)
}

// AddRateLimited implements workqueue.TypedRateLimitingInterface.
func (q *Queue) AddRateLimited(request reconcile.Request) {
	q.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, request)
}

// Forget implements workqueue.TypedRateLimitingInterface.
func (q *Queue) Forget(request reconcile.Request) { q.backoff.Forget(request) }

// NumRequeues implements workqueue.TypedRateLimitingInterface.
func (q *Queue) NumRequeues(request reconcile.Request) int { return q.backoff.NumRequeues(request) }

// Get implements workqueue.TypedInterface.
func (q *Queue) Get() (request reconcile.Request, shutDown bool) {
	request, _, shutDown = q.GetWithPriority()
	return request, shutDown
}

// Len implements workqueue.TypedInterface.
func (q *Queue) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.queued
}

// ShutDownWithDrain implements workqueue.TypedInterface. It need not wait, since the controller does.
func (q *Queue) ShutDownWithDrain() { q.ShutDown() }

// ShuttingDown implements workqueue.TypedInterface.
func (q *Queue) ShuttingDown() bool { return q.ready.ShuttingDown() }
