package fair

import (
	"context"
	"time"

	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// waitingAfter is how long a reconcile may do no work before it loses its worker.
const waitingAfter = 100 * time.Millisecond

// task is a reconcile that is under way. Its queue's mutex guards it.
type task struct {
	queue *Queue
	flow  *flow
	began time.Time
	// busy counts the pieces of work that it is in, and workedAt is when the last one ended.
	busy     int
	workedAt time.Time

	hasWorker, hasEnded bool
	// resumed is set while it is in line for a worker.
	resumed chan struct{}
}

func (t *task) isWaiting(now time.Time) bool {
	return t.busy == 0 && now.Sub(t.workedAt) >= waitingAfter
}

func (t *task) resume() {
	if t.resumed != nil {
		close(t.resumed)
		t.resumed = nil
	}
}

type (
	taskKey struct{}
	flowKey struct{}
)

func (q *Queue) withTask(ctx context.Context, request reconcile.Request) context.Context {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := q.running[request]
	return WithFlow(context.WithValue(ctx, taskKey{}, t), t.flow.name)
}

// WithFlow names the flow of work that comes from no queue.
func WithFlow(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, flowKey{}, name)
}

// FlowOf returns the name of the flow that ctx works for, or "".
func FlowOf(ctx context.Context) string {
	name, _ := ctx.Value(flowKey{}).(string)
	return name
}

// Work comes before a reconcile uses what all of them share: an API server's capacity, or an evaluator. If the reconcile has lost
// its worker, it waits for one. It keeps that until done is called, and a moment longer.
//
// Only work is marked, so a wait that nobody has thought of holds no worker. Outside a reconcile, Work does nothing.
func Work(ctx context.Context) (done func(), err error) {
	t, _ := ctx.Value(taskKey{}).(*task)
	if t == nil {
		return func() {}, nil
	}
	resumed := t.beginWork()
	if resumed == nil {
		return t.endWork, nil
	}
	select {
	case <-resumed:
		return t.endWork, nil
	case <-ctx.Done():
		t.endWork()
		return nil, ctx.Err()
	}
}

// beginWork returns what to wait for, or nil.
func (t *task) beginWork() <-chan struct{} {
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	t.busy++
	needsWorker := !t.hasWorker && !t.hasEnded && !q.isShutDown
	if needsWorker && t.resumed == nil {
		t.resumed, t.flow.resuming = make(chan struct{}), append(t.flow.resuming, t)
		q.turns.update(t.flow)
		q.dispatch()
	}
	return t.resumed
}

func (t *task) endWork() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.busy--
	t.workedAt = time.Now()
}

// AsWork makes each request through a rate limiter count as work, with the time for which the limiter holds it back. More
// reconciles would only lengthen the limiter's line.
func AsWork(limiter flowcontrol.RateLimiter) flowcontrol.RateLimiter { return workLimiter{limiter} }

type workLimiter struct{ flowcontrol.RateLimiter }

func (l workLimiter) Wait(ctx context.Context) error {
	done, err := Work(ctx)
	if err != nil {
		return err
	}
	defer done()
	return l.RateLimiter.Wait(ctx)
}
