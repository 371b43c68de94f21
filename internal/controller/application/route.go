package application

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// route takes one Application through one reconcile.
type route struct {
	*scope
	identity  *identity
	hooks     *hookCaller
	operators *operatorCheck
	store     revisionStore
}

func newRoute(s *scope) *route {
	return &route{scope: s, identity: &identity{scope: s}, hooks: &hookCaller{scope: s}, operators: &operatorCheck{scope: s}, store: revisionStore{s}}
}

// checks is the one list of what stands between rendering and applying, in order.
func (r *route) checks() []deliver.Check { return []deliver.Check{r.hooks, r.operators} }

// results is what the stages of a reconcile have come to.
type results struct {
	// blocked has kept the reconcile from following the spec.
	blocked         *stageError
	records, repair error
	services        deliver.Services
	pruned          pruned
}

// deliver is the route of an Application that is not being deleted. What has been delivered is kept in repair, and its health
// is reported, even when the newest spec cannot be followed.
func (r *route) deliver(ctx context.Context) error {
	seen, err := r.observe(ctx)
	if err != nil {
		return r.report(nil, results{blocked: failedAt(status.StageStart, err)})
	}
	run, blocked := r.chooseRun(ctx, seen)
	if isConflict(blocked.cause()) {
		return blocked.err
	}
	done := results{blocked: blocked}
	// Recorded objects are looked after with this context, which works even if the Application has no author.
	maintenance := r.identity.forMaintenance(ctx)

	hadSucceeded := workflow.Succeeded(r.app.Status.Workflow)
	if hadSucceeded {
		r.reportIfSlow(maintenance, run, done)
	}
	done.records = timed(ctx, "restore", run.restoreRecords)
	r.migrateSecrets(maintenance, run)
	if done.blocked == nil {
		done.blocked = timed(ctx, "workflow", func(ctx context.Context) *stageError { return r.runWorkflow(ctx, run) })
		if isConflict(done.blocked.cause()) {
			return done.blocked.err
		}
	}
	run, err = r.rollBack(ctx, run)
	if err != nil {
		return r.report(nil, results{blocked: failedAt(status.StageRun, fmt.Errorf("rolling back: %w", err))})
	}
	if !hadSucceeded {
		r.reportIfSlow(maintenance, run, done)
	}

	done.repair = errors.Join(timed(ctx, "refresh", run.refresh), r.identity.explain(timed(maintenance, "repair", run.repair)))
	if done.records == nil {
		done.records = timed(maintenance, "records", run.updateRecords)
	}
	done.services = timed(maintenance, "health", run.checkHealth)
	r.app.Status.Services = done.services.List
	if done.blocked == nil && done.records == nil {
		done.records = r.recordOutcome(ctx, run)
		done.pruned = timed(maintenance, "sweep", func(ctx context.Context) pruned { return r.prune(ctx, run, done.repair) })
	}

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

// observe puts our finalizer on the Application, and reads its trackers and revisions.
func (r *route) observe(ctx context.Context) (seen observed, err error) {
	defer metrics.Since(metrics.Stages.WithLabelValues("claim"), time.Now())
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
	if err := r.adoptTrackers(ctx, seen.trackers); err != nil {
		return seen, err
	}
	seen.history, seen.historyErr = r.store.open(ctx)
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
		Trackers: trackers, Checks: checks, State: r.operators, Waits: &r.waits, Diagnose: !time.Now().Before(r.diagnosisTime()),
	})
}

func (r *route) addFinalizer(ctx context.Context) error {
	if !fitsLabel(r.app.Name) {
		return &invalidError{fmt.Sprintf("the name is longer than %d characters, so it cannot label the Application's objects", validation.LabelValueMaxLength)}
	}
	if controllerutil.ContainsFinalizer(r.app, oam.FinalizerApplication) {
		return nil
	}
	if err := r.identity.requireIdentity(ctx); err != nil {
		return err
	}
	err := r.patchMetadata(ctx, func(app *v1beta1.Application) {
		controllerutil.AddFinalizer(app, oam.FinalizerApplication)
		stampVersion(app, r.options.Version)
		stampShard(app, r.options.Shard)
	})
	if err != nil {
		return fmt.Errorf("adding the finalizer: %w", err)
	}
	return nil
}

func stampVersion(app *v1beta1.Application, version string) {
	if !metav1.HasAnnotation(app.ObjectMeta, oam.AnnotationKubeVelaVersion) {
		metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationKubeVelaVersion, version)
	}
}

func fitsLabel(name string) bool { return len(name) <= validation.LabelValueMaxLength }

// adoptTrackers takes over the trackers that outlived an earlier Application of the same name.
func (r *route) adoptTrackers(ctx context.Context, trackers *tracker.Set) error {
	orphaned := trackers.Orphaned()
	if len(orphaned) == 0 {
		return nil
	}
	if err := r.confirm(ctx); err != nil {
		return err
	}
	var names []string
	var errs []error
	for _, t := range orphaned {
		if err := trackers.Adopt(ctx, t); err != nil {
			errs = append(errs, err)
		} else {
			names = append(names, t.Name())
		}
	}
	if len(names) > 0 {
		r.deliverer.Events.Eventf(r.app, corev1.EventTypeNormal, "Adopted",
			"Adopted tracker %s, left by an earlier Application of this name", strings.Join(names, ", "))
	}
	return errors.Join(errs...)
}
