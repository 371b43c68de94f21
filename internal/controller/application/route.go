package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/plan/restore"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/window"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// scope is the Application of one reconcile, with what that reconcile waits for and will report.
type scope struct {
	*shared
	// app is the reconcile's own copy. stored is its status as the cluster has it.
	app    *v1beta1.Application
	stored *v1beta1.ApplicationStatus
	// memory is what earlier reconciles of this process have left. Losing it only costs time.
	memory *memory
	// now has the precision that status stores.
	now metav1.Time
	// waits collects the reasons to reconcile again: times, and objects of others.
	waits deliver.Waits
	// extensionChanges is how many changes of extensions and operators had been seen when the reconcile began.
	extensionChanges uint64

	// events are about the new status, and are sent once it is stored. onSaved runs then too.
	events  []status.Event
	onSaved []func()
	// early is the status that is written if the reconcile takes long.
	early *earlyStatus
	// hasSideEffects is set once a step has made a call that must not be repeated.
	hasSideEffects bool
	// isGone is set once the Application has been removed.
	isGone bool
}

func (sh *shared) newScope(app *v1beta1.Application) *scope {
	return &scope{
		shared: sh, app: app.DeepCopy(), stored: &app.Status, memory: sh.memories.get(app),
		now: metav1.Now().Rfc3339Copy(), extensionChanges: sh.waiters.changes.Load(),
	}
}

// route takes one Application through one reconcile.
type route struct {
	*scope
	identity  *identity
	windows   *windowCheck
	hooks     *hookCaller
	operators *operatorCheck
	store     revisionStore
}

func newRoute(s *scope) *route {
	return &route{
		scope: s, identity: &identity{scope: s}, store: revisionStore{s},
		windows: &windowCheck{scope: s, held: map[string]window.Closure{}}, hooks: &hookCaller{scope: s}, operators: &operatorCheck{scope: s},
	}
}

// checks is the one list of what stands between rendering and applying, in order.
func (r *route) checks() []deliver.Check { return []deliver.Check{r.windows, r.hooks, r.operators} }

// results is what each part of a reconcile has come to. Status is computed from it.
type results struct {
	// blocked has kept the reconcile from following the spec.
	blocked               *blockedError
	recordsErr, repairErr error
	services              deliver.Services
	pruned                pruned
	// violations is nil if the restrictions have not been checked.
	violations *string
}

// blockedError has kept a reconcile from following the spec. Repair and health go on.
type blockedError struct {
	at  status.FailurePoint
	err error
}

// failedAt returns nil for a nil error.
func failedAt(at status.FailurePoint, err error) *blockedError {
	if err == nil {
		return nil
	}
	return &blockedError{at, err}
}

// cause returns nil for a nil e.
func (e *blockedError) cause() error {
	if e == nil {
		return nil
	}
	return e.err
}

// deliver is the route of an Application that is not being deleted. What has been delivered is kept in repair, and its health
// is reported, even when the newest spec cannot be followed.
func (r *route) deliver(ctx context.Context) error {
	seen, err := r.observe(ctx)
	if err != nil {
		return r.report(nil, results{blocked: failedAt(status.AtStart, err)})
	}
	run, blocked := r.chooseRun(ctx, seen)
	if isConflict(blocked.cause()) {
		return blocked.err
	}
	done := results{blocked: blocked}
	r.recordActs(ctx, run, blocked == nil)
	// Under least privilege, an older Application may have no verified author, and ctx then has no rights.
	// This context may still repair and delete the objects in its trackers.
	maintenance := r.identity.forMaintenance(ctx)
	hadSucceeded := workflow.Succeeded(r.app.Status.Workflow)
	if hadSucceeded {
		r.scheduleEarlyStatus(maintenance, run, done) // all that follows is maintenance, and any of it may hang
	}
	// Lost trackers are restored first, since steps, repair and pruning all read them.
	done.recordsErr = timed(ctx, "restore", run.restoreRecords)
	r.migrateSecrets(maintenance, run)
	if done.blocked == nil {
		done.blocked = timed(ctx, "workflow", func(ctx context.Context) *blockedError { return r.runWorkflow(ctx, run) })
		if isConflict(done.blocked.cause()) {
			return done.blocked.err
		}
	}
	// If a failed run is rolled back, run becomes the last good one, and repair restores its objects.
	good, err := r.rollBack(ctx, run)
	if isConflict(err) {
		return err
	} else if err != nil {
		done.blocked = failedAt(status.AtRun, fmt.Errorf("rolling back: %w", err))
	}
	run = cmp.Or(good, run)
	if !hadSucceeded {
		r.scheduleEarlyStatus(maintenance, run, done) // only now, so that it has the progress of the steps
	}
	refreshErr := timed(ctx, "refresh", run.refresh)
	repairErr := errors.Join(refreshErr, r.identity.addRenewalHint(timed(maintenance, "repair", run.repair)))
	done.repairErr = errors.Join(run.reinstallErr, repairErr)
	if done.recordsErr == nil {
		done.recordsErr = timed(maintenance, "records", run.updateRecords)
	}
	done.services = timed(maintenance, "health", run.checkHealth)
	r.app.Status.Services = done.services.List
	// Pruning is safe only if the spec was followed and the trackers are complete.
	if done.blocked == nil && done.recordsErr == nil {
		done.recordsErr = r.recordOutcome(ctx, run)
		done.pruned = timed(maintenance, "sweep", func(ctx context.Context) pruned { return r.prune(ctx, run, repairErr) })
	}
	if done.recordsErr == nil {
		done.recordsErr = r.trimHistory(ctx, maintenance, run, done.blocked)
	}
	done.violations = r.violations(ctx)
	if done.recordsErr == nil {
		done.recordsErr = run.recordForBackup(ctx, done.blocked == nil)
	}
	r.windows.conclude()
	r.watchAwaited(maintenance)
	return errors.Join(r.report(run, done), r.hooks.afterHealthy(ctx, run.target().Revision))
}

// observed is what a reconcile reads before it decides anything. Live objects are read from their watches, as they are needed.
type observed struct {
	trackers *tracker.Set
	history  revision.History
	// historyErr says why the latest revision cannot be used.
	historyErr error
	// delivery is that of the run in status.
	delivery *deliver.Delivery
}

// observe reads the Application's trackers and revisions. It first claims what is the Application's: it adds the finalizer, and
// takes over the records that have come from a backup, or from an earlier Application of the same name.
func (r *route) observe(ctx context.Context) (seen observed, err error) {
	defer metrics.Since(metrics.Stages.WithLabelValues("claim"), time.Now())
	hadFinalizer := controllerutil.ContainsFinalizer(r.app, oam.FinalizerApplication)
	if err := r.addFinalizer(ctx); err != nil {
		return seen, err
	}
	seen.trackers, err = r.deliverer.Trackers.Load(ctx, r.app)
	if err != nil {
		return seen, err
	}
	if err := r.identity.checkTrackers(ctx, seen.trackers); err != nil {
		return seen, err
	}
	if err := r.restoreStatus(ctx, seen.trackers, hadFinalizer); err != nil {
		return seen, err
	}
	takeOver := r.adoptTrackers
	if restore.IsRestored(&r.app.Status) && r.app.Status.LatestRevision != nil {
		takeOver = r.reclaimRecords
	}
	if err := takeOver(ctx, seen.trackers); err != nil {
		return seen, err
	}
	seen.history, seen.historyErr = r.store.open(ctx)
	seen.trackers.CarryHistory(seen.history)
	seen.delivery = r.open(seen.history.Latest, seen.trackers, r.checks())
	if err := seen.delivery.Recorder.ForgetAbandoned(ctx); err != nil {
		return seen, err
	}
	dropAbandoned(&r.app.Status, r.deliverer.Cluster.Fleet())
	return seen, nil
}

// open returns the delivery of the run in status. latest may be nil.
func (r *route) open(latest *revision.Revision, trackers *tracker.Set, checks []deliver.Check) *deliver.Delivery {
	return r.deliverer.Open(revision.NewTarget(r.app, latest, revision.RunInStatus(r.app), r.options.SingleStage), deliver.Setup{
		Trackers: trackers, Checks: checks, OperatorState: r.operators, Waits: &r.waits, Diagnose: !time.Now().Before(r.diagnosisTime()),
	})
}

// timed does the work, and records how long it took.
func timed[T any](ctx context.Context, stage string, work func(context.Context) T) T {
	defer metrics.Since(metrics.Stages.WithLabelValues(stage), time.Now())
	return work(ctx)
}
