package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/runner"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// minResyncPeriod is the shortest period that an Application may ask for itself.
const minResyncPeriod = 10 * time.Second

// errorsLogged is how many of a pass's errors are spelt out.
const errorsLogged = 3

type reconciler struct {
	options      Options
	client       client.Client
	uncached     client.Reader
	applications *objcache.Records[*v1beta1.Application]
	revisions    *objcache.Records[*v1beta1.ApplicationRevision]
	catalog      *catalog.Catalog
	copier       catalog.Copier
	deliverer    *deliver.Deliverer
	runner       *runner.Runner
	memories     memories
	dormant      dormant
	// waiters has the Applications that wait for a hook or an operator, and changes counts what would have woken them.
	waiters sync.Map
	changes atomic.Uint64
	// departures has the Applications that were taken out of this shard by hand. It is nil without sharding.
	departures client.Reader
	// queue is set before the first reconcile.
	queue queue
}

// pass is one reconcile of one Application.
type pass struct {
	*reconciler

	// app is the pass's own copy. stored is its status as the cluster has it.
	app    *v1beta1.Application
	stored *v1beta1.ApplicationStatus
	memory *memory
	// now has the precision that status stores.
	now      metav1.Time
	delivery *deliver.Delivery
	// sealed is set under least privilege, if admission has vouched for the author.
	sealed bool
	// vouched is the revision that vouchFor has accepted.
	vouched *revision.Revision
	// maintainer is set under least privilege, for an Application that predates it.
	maintainer *user.DefaultInfo
	// overtaken is set when status is of an earlier run than the cluster, and the spec cannot be followed to put that right.
	overtaken bool
	// rolledBack is set once the delivery has been turned back to the last good revision.
	rolledBack bool
	// plan is that of the delivery's revision, once it has been needed; planErr says why it has no steps.
	plan    *workflow.Plan
	planErr error
	// units holds what the plan's deploy steps deliver, once that has been needed.
	units map[*workflow.Step][]deliver.Unit
	// fleet is the members as units are worked out from them.
	fleet policy.Fleet
	// following holds the steps and clusters that this pass has taken up, to be remembered once status has them.
	following []followed
	// irrevocable is set once a step has done what must not be done twice.
	irrevocable bool

	hooks hookState
	// operators says what each installation that has been asked for is waited for, and awaitedOperator the last such wait.
	operators       map[string]string
	awaitedOperator string
	changesAtStart  uint64

	// announcements are events about the new status, sent once it is stored.
	announcements []announcement
	// wake is when the pass wants to be repeated, if before the resync.
	wake time.Time
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if ctx.Err() != nil {
		return ctrl.Result{}, nil // stopping: only what is in flight may finish
	}
	ctx, cancel := r.withGrace(ctx)
	defer cancel()
	found, err := r.applications.Of(ctx, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	app, err := r.admit(ctx, request.NamespacedName, found)
	if err != nil {
		return retryAfter(ctx, err)
	}
	if app == nil {
		r.memories.forget(request.NamespacedName)
		r.dormant.remove(request.NamespacedName)
		r.deliverer.Cluster.Follow(ctx, request.NamespacedName, nil)
		return ctrl.Result{}, nil
	}
	if r.postpones(app) {
		return ctrl.Result{}, nil
	}
	start := time.Now()
	p := &pass{reconciler: r, app: app.DeepCopy(), stored: &app.Status, memory: r.memories.get(app), now: metav1.NewTime(start).Rfc3339Copy()}
	p.changesAtStart = r.changes.Load()
	defer func() {
		metrics.Since(metrics.Reconciles.WithLabelValues(string(app.Status.Phase), string(p.app.Status.Phase)), start)
	}()

	act := p.deliver
	if !p.app.DeletionTimestamp.IsZero() {
		act = p.tearDown
	}
	actCtx, cancelAct := context.WithTimeout(p.confine(ctx), r.options.ReconcileTimeout)
	defer cancelAct()
	err = act(actCtx)
	ranOut := errors.Is(actCtx.Err(), context.DeadlineExceeded)
	p.reportHooks(actCtx)
	// Outside the time limit, so that a pass that ran out of it can still say so and keep its progress.
	saveErr := p.saveStatus(ctx)
	if p.irrevocable && apply.IsTransient(saveErr) {
		saveErr = errors.Join(saveErr, p.saveProgress(ctx))
	}
	result, err := p.result(ctx, errors.Join(err, saveErr))
	if err != nil && ranOut {
		err = fmt.Errorf("the pass ran out of its %s (--reconcile-timeout): %w", r.options.ReconcileTimeout, err)
	}
	return result, inOneLine(err)
}

// inOneLine makes an error fit for the log. A pass that runs out of time, or meets an outage, has one for each object left.
func inOneLine(err error) error {
	if err == nil {
		return nil
	}
	lines := strings.Split(err.Error(), "\n")
	if more := len(lines) - errorsLogged; more > 0 {
		lines = append(lines[:errorsLogged], fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(lines, "; "))
}

// withGrace lets a pass outlive the manager's stop signal by the grace period.
func (r *reconciler) withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(r.options.GracePeriod, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

func (p *pass) result(ctx context.Context, err error) (ctrl.Result, error) {
	switch {
	case isRace(err), err != nil && !awaitsMember(err) && !isOnly(err, apply.IsHeld):
		return retryAfter(ctx, err)
	case !p.wake.IsZero() && time.Until(p.wake) < p.resyncPeriod():
		return ctrl.Result{RequeueAfter: max(time.Until(p.wake), time.Millisecond), Priority: new(priorityNews)}, nil
	default:
		return ctrl.Result{RequeueAfter: p.resyncPeriod(), Priority: new(priorityRoutine)}, nil
	}
}

func retryAfter(ctx context.Context, err error) (ctrl.Result, error) {
	if isRace(err) {
		ctrl.LoggerFrom(ctx).V(1).Info("Another write came first; trying again", "cause", err.Error())
		return ctrl.Result{Requeue: true}, nil // backs off without logging an error
	}
	return ctrl.Result{Priority: new(priorityNews)}, err
}

func (p *pass) resyncPeriod() time.Duration {
	if own, err := time.ParseDuration(p.app.Annotations[oam.AnnotationReconcileInterval]); err == nil && own >= minResyncPeriod {
		return own
	}
	return p.options.ResyncPeriod
}

// wakeAt asks for another pass no later than at. The zero time asks for none.
func (p *pass) wakeAt(at time.Time) {
	if !at.IsZero() && (p.wake.IsZero() || at.Before(p.wake)) {
		p.wake = at
	}
}

// confirm fails unless the server has the Application exactly as this pass does. It comes before whatever cannot be undone.
func (p *pass) confirm(ctx context.Context) error { return p.confirmVersion(ctx, p.app) }

func (r *reconciler) confirmVersion(ctx context.Context, app client.Object) error {
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Application"))
	if err := r.uncached.Get(ctx, client.ObjectKeyFromObject(app), current); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the Application: %w", err)
	}
	if current.ResourceVersion != app.GetResourceVersion() {
		return errStale
	}
	return nil
}

var errStale = errors.New("the Application has changed since it was read")

// isRace reports whether err only means that the pass worked from something that has since changed.
func isRace(err error) bool {
	return isOnly(err, func(err error) bool {
		return errors.Is(err, errStale) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
	})
}

// isOnly reports whether err, or each error that it joins, is of a kind.
func isOnly(err error, kind func(error) bool) bool {
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !isOnly(err, kind) })
	}
	return kind(err)
}
