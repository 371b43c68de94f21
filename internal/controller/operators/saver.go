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

// hasWork passes the ApplicationStates that have entries or moves at start-up, and each change of a move.
var hasWork = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool {
		status := e.Object.(*extensions.ApplicationState).Status
		return e.IsInInitialList && len(status.Entries)+len(status.Moves) > 0
	},
	UpdateFunc: func(e event.UpdateEvent) bool {
		return !slices.Equal(e.ObjectOld.(*extensions.ApplicationState).Status.Moves, e.ObjectNew.(*extensions.ApplicationState).Status.Moves)
	},
}

// saver keeps the saved state of each Application's objects current. An object's labels only say which Application to
// reconcile; what is saved is what that Application's trackers list.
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
	// poll says that a change is expected which will cause no event. requeueAfter is the time until the next reconcile.
	poll         bool
	requeueAfter time.Duration
}

// Reconcile implements reconcile.Reconciler.
func (s *saver) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	ctx, app, p := external.WithController(ctx, stateName), &v1beta1.Application{}, &saving{shared: s.shared, requeueAfter: resync}
	err := s.server.Get(ctx, request.NamespacedName, app)
	if err != nil || app.DeletionTimestamp != nil {
		s.polls.Forget(request.NamespacedName)
		return external.Result(0, err)
	}
	p.all, err = s.index.All(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	// Read the state before the trackers and the objects. Whatever is saved is then newer than the state, and no entry is
	// pruned because of an older tracker.
	p.State, err = (operator.Records{Reader: s.server, Writer: s.Client, Key: s.options.Key}).StateOf(ctx, app)
	if err != nil {
		return ctrl.Result{}, err
	}
	trackers, err := tracker.Read(ctx, s.server, s.clusters, app, s.options.DecompressedBytes)
	if err != nil {
		return ctrl.Result{}, err
	}
	tracked, before := trackers.All().Refs(), p.Conditions.Get(extensions.ConditionStateSaved)
	p.identity, err = s.identityOf(ctx, app, trackers)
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
		return ctrl.Result{RequeueAfter: p.requeueAfter}, nil
	}
	return ctrl.Result{RequeueAfter: min(p.requeueAfter, s.polls.When(request.NamespacedName))}, nil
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
	if spec == nil || operator.IsMigrating(object, spec) {
		return nil
	}
	payload, err := operator.Capture(p.asApplication(ctx), p.clusters, ref, object, spec, operator.Payload{})
	if err != nil || !p.Differs(ctx, cluster, name, payload) {
		return err
	}
	if entry != nil {
		if left := p.options.SaveInterval - time.Since(entry.SavedAt.Time); left > 0 {
			p.requeueAfter = min(p.requeueAfter, left)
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

// prune drops the entries of objects that have left the Application. An entry on a cluster that is no longer a member stays,
// for a forced move. A finished move stays until a run has succeeded, since it forbids a rollback.
func (p *saving) prune(tracked []live.Ref, succeeded bool) {
	isTracked := func(cluster string, object extensions.StateObject) bool {
		return slices.ContainsFunc(tracked, func(ref live.Ref) bool {
			return operator.ClusterName(ref.Cluster) == cluster && operator.ObjectOf(ref.Key) == object
		})
	}
	p.Moves = slices.DeleteFunc(p.Moves, func(move extensions.StateMove) bool {
		isSourceGone := move.From == move.To || !isTracked(move.From, move.StateObject)
		over := succeeded && move.Phase == extensions.MoveDone && isSourceGone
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
