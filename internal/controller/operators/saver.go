package operators

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// hasWork lets through the states that have entries at the start, or lose them, and each step of a move.
var hasWork = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool {
		status := e.Object.(*extensions.ApplicationState).Status
		return e.IsInInitialList && len(status.Entries)+len(status.Moves) > 0
	},
	UpdateFunc: func(e event.UpdateEvent) bool {
		return !slices.Equal(e.ObjectOld.(*extensions.ApplicationState).Status.Moves, e.ObjectNew.(*extensions.ApplicationState).Status.Moves)
	},
}

// saver keeps the saved state of each Application's objects current. A label only leads it to an Application: what it
// saves is what that one's trackers list.
type saver struct {
	*shared
	polls workqueue.TypedRateLimiter[client.ObjectKey]
}

type saving struct {
	*shared
	*operator.State
	all operator.Registrations
	// identity is whom objects are read as, or nil for the controller.
	identity *user.DefaultInfo
	// poll says that something is on its way of which no event will tell, and wake when a wait ends.
	poll bool
	wake time.Duration
}

// Reconcile implements reconcile.Reconciler.
func (s *saver) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	ctx, app, p := external.WithController(ctx, stateName), &v1beta1.Application{}, &saving{shared: s.shared, wake: resync}
	err := s.server.Get(ctx, request.NamespacedName, app)
	if err != nil || app.DeletionTimestamp != nil {
		s.polls.Forget(request.NamespacedName)
		return external.Result(0, err)
	}
	p.all, err = s.index.All(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	// The state comes first, so that whatever is saved is newer than it, and no entry is older than the trackers.
	p.State, err = (operator.Records{Reader: s.server, Writer: s.Client, Key: s.options.Key}).StateOf(ctx, app)
	if err != nil {
		return ctrl.Result{}, err
	}
	ledger, err := tracker.Read(ctx, s.server, s.clusters, app, s.options.DecompressedBytes)
	if err != nil {
		return ctrl.Result{}, err
	}
	tracked, before := ledger.Refs(), p.Conditions.Get(extensions.ConditionStateSaved)
	p.identity, err = s.identityOf(ctx, app, ledger)
	if err != nil {
		return ctrl.Result{}, err
	}
	var failure *external.Error
	if err := p.EncryptOld(ctx); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not encrypt saved state") // saving it afresh, which is next, may still work
	}
	for _, ref := range tracked {
		if err := p.save(ctx, ref); external.IsWriteConflict(err) {
			return external.Requeue, nil
		} else if err != nil {
			failure, p.poll = external.Classify(err), p.poll || external.Classify(err).Retry != external.RetryOnChange
		}
	}
	p.prune(tracked, workflow.Succeeded(app.Status.Workflow))
	p.report(failure)
	if err := p.Commit(ctx); err != nil {
		return external.Result(0, err)
	}
	if failure != nil && failure.Reason != before.Reason {
		s.Events.Event(app, corev1.EventTypeWarning, failure.Reason, "State is not saved: "+failure.Message)
	}
	if !p.poll {
		s.polls.Forget(request.NamespacedName)
		return ctrl.Result{RequeueAfter: p.wake}, nil
	}
	return ctrl.Result{RequeueAfter: min(p.wake, s.polls.When(request.NamespacedName))}, nil
}

func (p *saving) save(ctx context.Context, ref live.Ref) error {
	cluster, name := operator.ClusterName(ref.Cluster), operator.ObjectOf(ref.Key)
	if !p.all.KeepState(ref.GroupKind) || p.IsInTransit(cluster, name) {
		return nil
	}
	object, err := operator.Read(p.asApplication(ctx), p.clusters, ref)
	if err != nil {
		return err
	}
	entry := p.Entry(cluster, name)
	if object == nil || object.GetDeletionTimestamp() != nil {
		p.poll = p.poll || entry != nil // it may be about to leave its tracker
		return nil
	}
	spec := p.all.StateOf(object)
	if spec == nil || operator.IsChangingHands(object, spec) {
		return nil
	}
	payload, err := operator.Capture(p.asApplication(ctx), p.clusters, ref, object, spec, operator.Payload{})
	if err != nil || !p.Differs(ctx, cluster, name, payload) {
		return err
	}
	if entry != nil {
		if left := p.options.SaveInterval - time.Since(entry.SavedAt.Time); left > 0 {
			p.wake = min(p.wake, left)
			return nil
		}
	}
	err = p.Save(ctx, cluster, name, payload)
	if err == nil {
		err = p.Commit(ctx)
	}
	countSave(err)
	return err
}

// prune drops what has left the Application. What was on a cluster that is lost stays, for a move by force.
// A move stays until a run has succeeded, since it forbids a rollback.
func (p *saving) prune(tracked []live.Ref, succeeded bool) {
	isTracked := func(cluster string, object extensions.StateObject) bool {
		return slices.ContainsFunc(tracked, func(ref live.Ref) bool {
			return operator.ClusterName(ref.Cluster) == cluster && operator.ObjectOf(ref.Key) == object
		})
	}
	p.Moves = slices.DeleteFunc(p.Moves, func(move extensions.StateMove) bool {
		over := succeeded && move.Phase == extensions.MoveDone && (move.From == move.To || !isTracked(move.From, move.StateObject))
		p.poll = p.poll || move.Phase == extensions.MoveDone && !over
		return over
	})
	p.Entries = slices.DeleteFunc(p.Entries, func(entry extensions.StateEntry) bool {
		isMember := live.ClusterName(entry.Cluster) == "" || p.clusters.Fleet().Has(entry.Cluster)
		return isMember && !isTracked(entry.Cluster, entry.StateObject) && p.Move(entry.StateObject) == nil
	})
}

func (p *saving) report(failure *external.Error) {
	switch saved := (extensions.Condition{Type: extensions.ConditionStateSaved, Status: yes, Reason: extensions.ReasonSucceeded}); {
	case failure != nil:
		saved.Status, saved.Severity, saved.Reason, saved.Message = no, failure.Severity(), failure.Reason, external.Truncate(failure.Message, maxMessageBytes)
		p.Conditions.Set(saved)
	case len(p.Entries) > 0:
		p.Conditions.Set(saved)
	default:
		p.Conditions = nil
	}
}
