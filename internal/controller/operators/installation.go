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
	s := &scope{shared: r.shared, object: object, stored: object.Status.DeepCopy(), requeueAfter: resync}
	err := s.act(ctx)
	switch {
	case external.IsWriteConflict(err):
		return external.Requeue, nil
	case s.gone || errors.Is(ctx.Err(), context.Canceled):
		return ctrl.Result{}, nil
	case err != nil:
		s.set(extensions.ConditionHealthy, unknown, extensions.ReasonFailed, err.Error())
		s.poll = true
	}
	if s.poll {
		s.requeueAfter = min(s.requeueAfter, r.polls.When(request.Name), longestPoll)
	} else {
		r.polls.Forget(request.Name)
	}
	return external.Result(s.requeueAfter, s.commit(ctx))
}

func (s *scope) act(ctx context.Context) (err error) {
	all, err := s.index.All(ctx)
	if err != nil {
		return err
	}
	s.app, err = s.readApplication(ctx)
	if err != nil {
		return err
	}
	if s.clusters.Fleet().IsAbandoned(s.object.Spec.Cluster) {
		return s.uninstall(ctx) // its Application forgets the objects there
	}
	s.registration = all.Named(s.object.Spec.Registration)
	if s.registration == nil {
		if s.app == nil && s.object.DeletionTimestamp != nil {
			return s.remove(ctx)
		}
		return errors.New("there is no OperatorRegistration " + s.object.Spec.Registration + ", so nothing can be said of its use")
	}
	s.refusal = all.Refusal(s.registration)
	s.checkRequired(ctx)
	if err := s.checkWanted(ctx, false); err != nil {
		s.set(extensions.ConditionWanted, unknown, extensions.ReasonFailed, err.Error())
		return err
	}
	if unused, err := s.isUnused(ctx); err != nil {
		return err
	} else if unused {
		return s.uninstall(ctx)
	}
	return s.install(ctx)
}

// isUnused reports whether the operator has been neither wanted nor required for long enough, and the servers still agree.
func (s *scope) isUnused(ctx context.Context) (bool, error) {
	idle := func() bool {
		return s.object.Is(extensions.ConditionWanted, no) && s.object.Is(extensions.ConditionRequired, no)
	}
	if !idle() {
		return false, nil
	}
	var left time.Duration
	for _, condition := range []string{extensions.ConditionWanted, extensions.ConditionRequired} {
		// The time is stored in whole seconds, so wait a second longer rather than remove the operator early.
		left = max(left, time.Until(s.object.Status.Conditions.Get(condition).LastTransitionTime.Add(s.registration.Spec.RemoveAfter.Duration+time.Second)))
	}
	if left > 0 {
		s.requeueAfter = min(s.requeueAfter, left)
		return false, nil
	}
	if s.app != nil && s.app.DeletionTimestamp != nil {
		return true, nil
	}
	s.recountRequired(ctx)
	err := s.checkWanted(ctx, true)
	return err == nil && idle(), err
}

// uninstall writes status before it deletes anything. That write conflicts if an Application has asked for the operator in the
// meantime.
func (s *scope) uninstall(ctx context.Context) error {
	if s.app == nil {
		return s.remove(ctx)
	}
	s.setUninstalling()
	if err := s.commit(ctx); err != nil || s.app.DeletionTimestamp != nil {
		return err
	}
	if err := s.markKinds(ctx); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Removing an operator that is no longer used", "application", s.app.Name)
	return external.MarkConflict(s.Client.Delete(ctx, s.app, client.Preconditions{UID: &s.app.UID}))
}

func (s *scope) setUninstalling() {
	s.set(extensions.ConditionInstalled, no, extensions.ReasonUninstalling, "")
	s.set(extensions.ConditionHealthy, no, extensions.ReasonUninstalling, "Application "+s.app.Name+" is being deleted")
}

func (s *scope) remove(ctx context.Context) (err error) {
	if s.object.DeletionTimestamp == nil {
		err = s.Client.Delete(ctx, s.object, client.Preconditions{ResourceVersion: &s.object.ResourceVersion})
	} else if controllerutil.RemoveFinalizer(s.object, extensions.Finalizer) {
		err = s.Client.Update(ctx, s.object)
	}
	s.gone = err == nil
	return external.MarkConflict(err)
}

func (s *scope) set(condition string, status metav1.ConditionStatus, reason, message string) {
	s.object.Status.Conditions.Set(extensions.Condition{
		Type: condition, Status: status, Reason: reason, Message: external.Truncate(message, maxMessageBytes), ObservedGeneration: s.object.Generation,
	})
}

func (s *scope) commit(ctx context.Context) error {
	recordMetrics(s.object)
	if equality.Semantic.DeepEqual(s.stored, &s.object.Status) {
		return nil
	}
	ctx, cancel := external.StatusWriteContext(ctx)
	defer cancel()
	err := s.Client.Status().Update(ctx, s.object)
	if err == nil {
		s.stored = s.object.Status.DeepCopy()
	}
	return external.MarkConflict(err)
}
