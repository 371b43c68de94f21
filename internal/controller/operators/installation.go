package operators

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

const (
	yes, no, unknown = metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown
	maxMessageBytes  = 1 << 10
)

type installations struct {
	*shared
	polls workqueue.TypedRateLimiter[string]
}

// scope holds the state of one reconcile of one installation.
type scope struct {
	*shared
	object       *extensions.OperatorInstallation
	stored       *extensions.ConditionsStatus
	registration *extensions.OperatorRegistration
	// refusal is set if the registration has no effect.
	refusal *external.Error
	// app is nil if the operator is not ours, or not installed.
	app *v1beta1.Application
	// connection is nil if the cluster cannot be asked, and kinds is then empty.
	connection *cluster.Connection
	objects    dynamic.Interface
	kinds      []kindState
	// poll says that a change is expected which will cause no event. requeueAfter is the time until the next reconcile.
	poll         bool
	requeueAfter time.Duration
	// gone is set once the object is.
	gone bool
}

// Reconcile implements reconcile.Reconciler.
func (r *installations) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	ctx, object := external.WithController(ctx, installationName), &extensions.OperatorInstallation{}
	if err := r.server.Get(ctx, request.NamespacedName, object); apierrors.IsNotFound(err) {
		r.watches.keep(request.Name, nil)
		r.polls.Forget(request.Name)
		forgetMetrics(request.Name)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	if owned, err := r.Owns(ctx, object); !owned {
		return external.Result(0, err)
	}
	p := &scope{shared: r.shared, object: object, stored: object.Status.DeepCopy(), requeueAfter: resync}
	err := p.act(ctx)
	switch {
	case external.IsWriteConflict(err):
		return external.Requeue, nil
	case p.gone || errors.Is(ctx.Err(), context.Canceled):
		return ctrl.Result{}, nil
	case err != nil:
		p.set(extensions.ConditionHealthy, unknown, extensions.ReasonFailed, err.Error())
		p.poll = true
	}
	if p.poll {
		p.requeueAfter = min(p.requeueAfter, r.polls.When(request.Name), longestPoll)
	} else {
		r.polls.Forget(request.Name)
	}
	return external.Result(p.requeueAfter, p.commit(ctx))
}

func (p *scope) act(ctx context.Context) (err error) {
	all, err := p.index.All(ctx)
	if err != nil {
		return err
	}
	p.app, err = p.readApplication(ctx)
	if err != nil {
		return err
	}
	if p.clusters.Fleet().IsAbandoned(p.object.Spec.Cluster) {
		return p.uninstall(ctx) // its Application forgets the objects there
	}
	p.registration = all.Named(p.object.Spec.Registration)
	if p.registration == nil {
		if p.app == nil && p.object.DeletionTimestamp != nil {
			return p.remove(ctx)
		}
		return errors.New("there is no OperatorRegistration " + p.object.Spec.Registration + ", so nothing can be said of its use")
	}
	p.refusal = all.Refusal(p.registration)
	p.checkRequired(ctx)
	if err := p.checkWanted(ctx, false); err != nil {
		p.set(extensions.ConditionWanted, unknown, extensions.ReasonFailed, err.Error())
		return err
	}
	if unused, err := p.isUnused(ctx); err != nil {
		return err
	} else if unused {
		return p.uninstall(ctx)
	}
	return p.install(ctx)
}

// isUnused reports whether the operator has been neither wanted nor required for long enough, and the servers still agree.
func (p *scope) isUnused(ctx context.Context) (bool, error) {
	idle := func() bool {
		return p.object.Is(extensions.ConditionWanted, no) && p.object.Is(extensions.ConditionRequired, no)
	}
	if !idle() {
		return false, nil
	}
	var left time.Duration
	for _, condition := range []string{extensions.ConditionWanted, extensions.ConditionRequired} {
		// The time is stored in whole seconds, so wait a second longer rather than remove the operator early.
		left = max(left, time.Until(p.object.Status.Conditions.Get(condition).LastTransitionTime.Add(p.registration.Spec.RemoveAfter.Duration+time.Second)))
	}
	if left > 0 {
		p.requeueAfter = min(p.requeueAfter, left)
		return false, nil
	}
	if p.app != nil && p.app.DeletionTimestamp != nil {
		return true, nil
	}
	p.recountRequired(ctx)
	err := p.checkWanted(ctx, true)
	return err == nil && idle(), err
}

// uninstall writes status before it deletes anything. That write conflicts if an Application has asked for the operator in the
// meantime.
func (p *scope) uninstall(ctx context.Context) error {
	if p.app == nil {
		return p.remove(ctx)
	}
	p.setUninstalling()
	if err := p.commit(ctx); err != nil || p.app.DeletionTimestamp != nil {
		return err
	}
	if err := p.markKinds(ctx); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Removing an operator that is no longer used", "application", p.app.Name)
	return external.MarkConflict(p.Client.Delete(ctx, p.app, client.Preconditions{UID: &p.app.UID}))
}

func (p *scope) setUninstalling() {
	p.set(extensions.ConditionInstalled, no, extensions.ReasonUninstalling, "")
	p.set(extensions.ConditionHealthy, no, extensions.ReasonUninstalling, "Application "+p.app.Name+" is being deleted")
}

func (p *scope) remove(ctx context.Context) (err error) {
	if p.object.DeletionTimestamp == nil {
		err = p.Client.Delete(ctx, p.object, client.Preconditions{ResourceVersion: &p.object.ResourceVersion})
	} else if controllerutil.RemoveFinalizer(p.object, extensions.Finalizer) {
		err = p.Client.Update(ctx, p.object)
	}
	p.gone = err == nil
	return external.MarkConflict(err)
}

func (p *scope) set(condition string, status metav1.ConditionStatus, reason, message string) {
	p.object.Status.Conditions.Set(extensions.Condition{
		Type: condition, Status: status, Reason: reason, Message: external.Truncate(message, maxMessageBytes), ObservedGeneration: p.object.Generation,
	})
}

func (p *scope) commit(ctx context.Context) error {
	recordMetrics(p.object)
	if equality.Semantic.DeepEqual(p.stored, &p.object.Status) {
		return nil
	}
	ctx, cancel := external.StatusWriteContext(ctx)
	defer cancel()
	err := p.Client.Status().Update(ctx, p.object)
	if err == nil {
		p.stored = p.object.Status.DeepCopy()
	}
	return external.MarkConflict(err)
}
