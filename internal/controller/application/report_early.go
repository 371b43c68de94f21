package application

import (
	"context"
	"slices"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/panics"
)

// earlyStatusDelay is how long a reconcile may go on before it reports that something is unhealthy. Most repairs are quicker,
// and so cost no status write.
const earlyStatusDelay = 250 * time.Millisecond

// earlyStatus is a status write on a timer. It has its own copy of the Application.
type earlyStatus struct {
	timer *time.Timer
	app   *v1beta1.Application
	// events and onSaved count those of the reconcile that are about this status too.
	events, onSaved int
	// done is closed when the write has ended with err.
	done chan struct{}
	err  error
}

// scheduleEarlyStatus checks health before the work that may be slow. If something that is serving has turned unhealthy, it has that
// written to status unless the work ends first. A repair can hang on admission, and must not keep Ready true meanwhile.
func (r *route) scheduleEarlyStatus(ctx context.Context, run *activeRun, done results) {
	current, inv := r.app.Status.Workflow, run.delivery.Inventory()
	hasServed := current != nil && (inv.Current != nil && (current.Finished || current.Suspend) || len(inv.Superseded()) > 0 && !workflow.Succeeded(current))
	if !hasServed || status.Degraded(r.stored) != nil {
		return
	}
	done.services = run.checkHealth(ctx)
	app := &v1beta1.Application{TypeMeta: r.app.TypeMeta, ObjectMeta: r.app.ObjectMeta, Spec: r.app.Spec, Status: r.app.Status}
	app.Status.Services = done.services.List
	if status.Degraded(&app.Status) == nil {
		return
	}
	report := status.Compute(app, r.stored, r.outcome(run, done), r.now)
	app.Status = report.Status
	early, stored := &earlyStatus{app: app.DeepCopy(), events: len(r.events), onSaved: len(r.onSaved), done: make(chan struct{})}, r.stored
	events := slices.Concat(r.events, report.Events)
	status.Reduce(&early.app.Status, r.memory.statusSize.Size)
	early.timer = time.AfterFunc(earlyStatusDelay, func() {
		defer close(early.done)
		if panicked := panics.Catch(func() { early.err = r.writeStatus(ctx, early.app, stored, events) }); panicked != nil {
			early.err = panicked
		}
	})
	r.early = early
}

// stopEarlyStatus cancels the early write, or takes its result. It comes before any other use of the Application's version.
func (s *scope) stopEarlyStatus() {
	early := s.early
	s.early = nil
	if early == nil || early.timer.Stop() {
		return
	}
	<-early.done
	if early.err != nil {
		return // the reconcile's own write meets the same error, and reports it
	}
	s.app.ResourceVersion, s.stored, s.events = early.app.ResourceVersion, &early.app.Status, s.events[early.events:]
	for _, do := range s.onSaved[:early.onSaved] {
		do()
	}
	s.app.Status.Conditions.Set(s.stored.Conditions.Get(v1beta1.ConditionReady))
}
