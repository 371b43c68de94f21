package externalresource

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

type reconciler struct {
	external.Installation
	options   Options
	providers *external.Providers
	// Decisions are based on reads from server, since a stale status from cache would repeat an outside write.
	server, cache client.Reader
	secrets       *external.SecretWatcher
	accounts      *accounts
	states        *stateCache
}

// reconciliation holds what one reconcile of one object works with. It makes at most one outside write, as its last act.
type reconciliation struct {
	*reconciler
	object *extensions.ExternalResource
	// stored is the status that the API server has.
	stored *extensions.ExternalResourceStatus
	state  *objectState
	policy extensions.ReconcilePolicy

	provider external.AllowedProvider
	request  external.Request
	// salt makes the hashes of secret values useless to whoever may not read the Secrets.
	salt []byte
	seen external.SecretVersions
	// mustSave is set once status holds something that the outside system will not say again, such as a new ID or an operation's token.
	mustSave bool
}

// requeueAfter ends a reconcile that may not call the outside system yet. It is no failure, and does not show in status.
type requeueAfter time.Duration

func (requeueAfter) Error() string { return "the outside system may not be called yet" }

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	ctx, object := external.WithController(ctx, Name), &extensions.ExternalResource{}
	if err := r.server.Get(ctx, request.NamespacedName, object); apierrors.IsNotFound(err) {
		r.forget(request.NamespacedName)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	owned, err := r.Owns(ctx, object)
	if !owned || external.IsPaused(object) {
		return external.Result(0, err)
	}
	rc := &reconciliation{reconciler: r, object: object, stored: object.Status.DeepCopy(), state: r.states.of(object), seen: external.SecretVersions{}}
	if unsaved := rc.state.unsaved; unsaved != nil {
		object.Status, rc.mustSave = *unsaved, true
		return external.Result(external.Immediately, rc.saveStatus(ctx))
	}
	delay, err := rc.act(ctx)
	if wait, is := errors.AsType[requeueAfter](err); is {
		return external.Result(time.Duration(wait), rc.saveStatus(ctx))
	}
	r.secrets.Track(request.NamespacedName, rc.seen)
	if external.IsWriteConflict(err) {
		_ = rc.saveStatus(ctx) // if this fails, the next reconcile saves what must not be lost
		return external.Requeue, nil
	}
	if err != nil {
		delay = rc.fail(ctx, err)
	}
	recordReadiness(object)
	return external.Result(delay, rc.saveStatus(ctx))
}

func (rc *reconciliation) act(ctx context.Context) (delay time.Duration, err error) {
	rc.policy, err = external.PolicyOf(rc.object)
	if err != nil {
		return 0, err
	}
	if rc.object.DeletionTimestamp != nil {
		return rc.tearDown(ctx)
	}
	return rc.converge(ctx)
}

// connect finds the provider and takes one of its account's workers. The caller must call done at the end of the reconcile.
func (rc *reconciliation) connect(ctx context.Context) (done func(), err error) {
	if wait := time.Until(rc.state.retryAfter); wait > 0 {
		return nil, requeueAfter(wait)
	}
	rc.provider, err = rc.providers.For(ctx, rc.object.Spec.ProviderRef, rc.object.Namespace, rc.seen)
	if err != nil {
		return nil, err
	}
	rc.request = external.Request{Parameters: rc.object.Spec.Parameters.Raw, Key: rc.object.Status.Claim, Ours: rc.object.Status.Claim != ""}
	return rc.accounts.acquire(rc.provider.Account(), rc.state)
}

func (r *reconciler) forget(key client.ObjectKey) {
	r.secrets.Track(key, nil)
	r.states.forget(key)
	forgetReadiness(key)
}
