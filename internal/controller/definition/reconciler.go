package definition

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// soon is the shortest wait before a pass is repeated unasked.
const soon = time.Second

type reconciler struct {
	options     Options
	evaluator   cueeval.Evaluator
	client      client.Client
	uncached    client.Reader
	catalog     *catalog.Catalog
	definitions map[v1beta1.DefinitionType]*objcache.Records[client.Object]
	revisions   *objcache.Records[*v1beta1.DefinitionRevision]
	configMaps  *objcache.Records[*corev1.ConfigMap]
	// wakeWhen queues a request once done is closed.
	wakeWhen func(done <-chan struct{}, req request)

	mu       sync.Mutex
	memories map[request]*memory
	// deletions has the UIDs of deleted definitions whose revisions have not been pruned yet.
	deletions map[request]types.UID
}

// pass is one reconcile of one definition.
type pass struct {
	*reconciler
	request request
	// definition is the pass's own copy, and is empty if the definition does not exist.
	definition catalog.Definition
	memory     *memory
	// stored are the definition's revisions, oldest first. current is the one that holds its spec, if there is one.
	stored  []*v1beta1.DefinitionRevision
	current *v1beta1.DefinitionRevision

	// faults are what is wrong with the definition. Unlike errors, they are not retried at once.
	faults []string
	// evaluating is set while the schema is being worked out in the background.
	evaluating bool
	// again is how long until the pass is to be repeated, or zero.
	again time.Duration
}

type passKey struct{}

// Sent reports whether a request's context is that of one of this controller's passes.
func Sent(ctx context.Context) bool { return ctx.Value(passKey{}) != nil }

// Reconcile implements reconcile.TypedReconciler.
func (r *reconciler) Reconcile(ctx context.Context, req request) (ctrl.Result, error) {
	if r.definitions[req.Type] == nil {
		return ctrl.Result{}, nil // the owner of a ConfigMap that only bears our label
	}
	ctx = ctrl.LoggerInto(context.WithValue(ctx, passKey{}, true), ctrl.LoggerFrom(ctx).WithValues(catalog.KindOf(req.Type), req.String()))
	deleted := r.deletedUID(req)
	found, err := r.definitions[req.Type].Of(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	p := &pass{reconciler: r, request: req}
	if len(found) == 0 || found[0].GetUID() == deleted {
		p.memory = r.recall(req, &metav1.ObjectMeta{})
		return p.result(ctx, p.pruneAfterDeletion(ctx, deleted))
	}
	r.forgetDeletion(req, deleted) // A new definition of the name takes up the revisions.
	if found[0].GetDeletionTimestamp() != nil || r.ignores(found[0]) {
		r.forget(req)
		return ctrl.Result{}, nil
	}
	p.definition, p.memory = catalog.View(found[0].DeepCopyObject().(client.Object)), r.recall(req, found[0])
	err = p.sync(ctx)
	if !isRace(err) && !errors.Is(ctx.Err(), context.Canceled) {
		p.conclude(catalog.View(found[0]).Status, err)
		if saveErr := p.saveStatus(ctx, found[0]); err == nil {
			err = saveErr
		}
	}
	return p.result(ctx, err)
}

func (p *pass) result(ctx context.Context, err error) (ctrl.Result, error) {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctrl.Result{}, nil
	case isRace(err):
		return ctrl.Result{Requeue: true}, nil // backs off without logging an error
	case err != nil:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: p.again, Priority: new(handler.LowPriority)}, nil
}

func (p *pass) sync(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{
		p.loadRevisions, p.disownRevisions, p.recordRevision, p.storeSchemas, p.generateWorkload, p.prune, p.restoreOlderSchemas,
	} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ignores reports whether the definition is meant for another controller. vela-core reads the Applications' annotation
// here too. Its help names the other, which therefore counts only under the flag: without it, it never had an effect.
func (r *reconciler) ignores(definition client.Object) bool {
	annotations := definition.GetAnnotations()
	if required, set := annotations[oam.AnnotationControllerVersion]; set {
		return required != r.options.Version
	}
	return r.options.RequireVersion && annotations[oam.AnnotationDefinitionControllerVersion] != r.options.Version
}

func (p *pass) fault(err error) {
	if !slices.Contains(p.faults, err.Error()) {
		p.faults = append(p.faults, err.Error())
	}
}

// repeatWithin asks for another pass no later than that.
func (p *pass) repeatWithin(wait time.Duration) {
	if p.again == 0 || wait < p.again {
		p.again = wait
	}
}

// backOff repeats the pass after as long as has passed since start, so that the waits double with nothing to remember.
func (p *pass) backOff(start metav1.Time) {
	p.repeatWithin(max(soon, min(time.Since(start.Time), p.options.RecheckPeriod)))
}

// conclude sets the condition Synced.
func (p *pass) conclude(before *v1beta1.DefinitionStatus, err error) {
	if err != nil {
		p.fault(err)
	}
	status := p.definition.Status
	synced := v1beta1.Condition{Type: v1beta1.ConditionSynced, LastTransitionTime: metav1.Now().Rfc3339Copy()}
	switch {
	case len(p.faults) > 0:
		synced.Status, synced.Reason, synced.Message = corev1.ConditionFalse, v1beta1.ReasonReconcileError, strings.Join(p.faults, "; ")
	case !p.evaluating:
		synced.Status, synced.Reason = corev1.ConditionTrue, v1beta1.ReasonReconcileSuccess
	case equality.Semantic.DeepEqual(before.LatestRevision, status.LatestRevision):
		return // What was last said of this spec stands until the answer is in.
	default:
		synced.Status, synced.Reason, synced.Message = corev1.ConditionUnknown, v1beta1.ReasonProgressing, "the schema is being evaluated"
	}
	status.Conditions.Set(synced)
	if len(p.faults) > 0 {
		// What is missing may be a Package, and what is in the way may go.
		p.backOff(status.Conditions.Get(v1beta1.ConditionSynced).LastTransitionTime)
	}
}

func (p *pass) saveStatus(ctx context.Context, before client.Object) error {
	if equality.Semantic.DeepEqual(catalog.View(before).Status, p.definition.Status) {
		return nil
	}
	err := p.client.Status().Patch(ctx, p.definition.Object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if err != nil {
		return client.IgnoreNotFound(fmt.Errorf("saving status: %w", err))
	}
	p.definitions[p.request.Type].Wrote(p.definition.Object)
	return nil
}

// isRace reports whether err only means that the pass worked from something that has since changed.
func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// ownerReference points at a definition or a revision.
func ownerReference(kind string, owner client.Object) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: v1beta1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}
}

// setOwner puts owner in the place of any earlier object of its kind and name, and reports whether that changed anything.
func setOwner(object client.Object, owner metav1.OwnerReference) bool {
	owners := object.GetOwnerReferences()
	if slices.ContainsFunc(owners, func(other metav1.OwnerReference) bool { return other.UID == owner.UID }) {
		return false
	}
	object.SetOwnerReferences(append(slices.DeleteFunc(owners, func(other metav1.OwnerReference) bool {
		return other.Kind == owner.Kind && other.Name == owner.Name
	}), owner))
	return true
}
