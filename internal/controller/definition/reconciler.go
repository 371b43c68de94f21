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
	"mizzen.dev/mizzen/internal/plan/restrict"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// minRequeueDelay is the shortest wait before a timed requeue.
const minRequeueDelay = time.Second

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

	mu           sync.Mutex
	cachedStates map[request]*cachedState
	// deletions has the UIDs of deleted definitions whose revisions have not been pruned yet.
	deletions map[request]types.UID
	// replaced has the named versions that were replaced before their revisions were recorded.
	replaced map[request][]client.Object
}

// scope holds the state of one reconcile of one definition.
type scope struct {
	*reconciler
	request request
	// definition is this reconcile's own copy, and is empty if the definition does not exist.
	definition  catalog.Definition
	cachedState *cachedState
	// stored are the definition's revisions, oldest first. current is the one that holds its spec, if there is one.
	stored  []*v1beta1.DefinitionRevision
	current *v1beta1.DefinitionRevision

	// faults are what is wrong with the definition itself. They go into status and, unlike errors, are not retried at once.
	faults []string
	// evaluating is set while the schema is being worked out in the background.
	evaluating bool
	// requeueAfter is how long until the next reconcile, or zero.
	requeueAfter time.Duration
}

type senderKey struct{}

// Sent reports whether a request was sent by this controller, given its context.
func Sent(ctx context.Context) bool { return ctx.Value(senderKey{}) != nil }

// Reconcile implements reconcile.TypedReconciler.
func (r *reconciler) Reconcile(ctx context.Context, req request) (ctrl.Result, error) {
	if r.definitions[req.Type] == nil {
		return ctrl.Result{}, nil // the owner of a ConfigMap that only bears our label
	}
	ctx = ctrl.LoggerInto(context.WithValue(ctx, senderKey{}, true), ctrl.LoggerFrom(ctx).WithValues(catalog.KindOf(req.Type), req.String()))
	deleted := r.deletedUID(req)
	found, err := r.definitions[req.Type].Of(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	s := &scope{reconciler: r, request: req}
	if len(found) == 0 || found[0].GetUID() == deleted {
		s.cachedState = r.cachedStateOf(req, &metav1.ObjectMeta{})
		return s.result(ctx, s.pruneAfterDeletion(ctx, deleted))
	}
	r.forgetDeletion(req, deleted) // A new definition of the name takes up the revisions.
	if found[0].GetDeletionTimestamp() != nil || r.ignores(found[0]) {
		r.forget(req)
		return ctrl.Result{}, nil
	}
	s.definition, s.cachedState = catalog.View(found[0].DeepCopyObject().(client.Object)), r.cachedStateOf(req, found[0])
	err = s.sync(ctx)
	if !isRace(err) && !errors.Is(ctx.Err(), context.Canceled) {
		s.setSynced(catalog.View(found[0]).Status, err)
		if saveErr := s.saveStatus(ctx, found[0]); err == nil {
			err = saveErr
		}
	}
	return s.result(ctx, err)
}

func (s *scope) result(ctx context.Context, err error) (ctrl.Result, error) {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctrl.Result{}, nil
	case isRace(err):
		return ctrl.Result{Requeue: true}, nil // backs off without logging an error
	case err != nil:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: s.requeueAfter, Priority: new(handler.LowPriority)}, nil
}

func (s *scope) sync(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{
		s.loadRevisions, s.disownRevisions, s.recordReplaced, s.recordRevision, s.checkRules, s.storeSchemas, s.generateWorkload, s.prune, s.restoreOlderSchemas,
	} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkRules reports what admission would have refused or warned of, had it seen the definition.
func (s *scope) checkRules(context.Context) error {
	d := s.definition
	if err := support.AsError(support.InDefinition(d.Object)); err != nil {
		s.fault(err)
	}
	for _, fault := range restrict.Check(d.Type, d.Common.Restrictions, d.Object.GetAnnotations()) {
		s.fault(fault)
	}
	policy, isPolicy := d.Spec.(*v1beta1.PolicyDefinitionSpec)
	if isPolicy && policy.Global && s.options.NoNamespaceGlobals && s.request.Namespace != s.options.SystemNamespace {
		s.fault(fmt.Errorf("a global policy is ignored outside namespace %s (--allow-namespace-global-policies=false)", s.options.SystemNamespace))
	}
	return nil
}

// ignores reports whether the definition is meant for another controller version. vela-core reads the Applications' annotation
// here, although its help names the definitions' own. So the definitions' annotation counts only with RequireVersion: without
// that flag it never had an effect.
func (r *reconciler) ignores(definition client.Object) bool {
	annotations := definition.GetAnnotations()
	if required, set := annotations[oam.AnnotationControllerVersion]; set {
		return required != r.options.Version
	}
	return r.options.RequireVersion && annotations[oam.AnnotationDefinitionControllerVersion] != r.options.Version
}

func (s *scope) fault(err error) {
	if !slices.Contains(s.faults, err.Error()) {
		s.faults = append(s.faults, err.Error())
	}
}

// requeueWithin asks for another reconcile after wait at the latest.
func (s *scope) requeueWithin(wait time.Duration) {
	if s.requeueAfter == 0 || wait < s.requeueAfter {
		s.requeueAfter = wait
	}
}

// backOff requeues after as much time as has passed since start. The waits double, and no counter has to be kept.
func (s *scope) backOff(start metav1.Time) {
	s.requeueWithin(max(minRequeueDelay, min(time.Since(start.Time), s.options.RecheckPeriod)))
}

// setSynced sets the condition Synced.
func (s *scope) setSynced(before *v1beta1.DefinitionStatus, err error) {
	if err != nil {
		s.fault(err)
	}
	status := s.definition.Status
	synced := v1beta1.Condition{Type: v1beta1.ConditionSynced, LastTransitionTime: metav1.Now().Rfc3339Copy()}
	switch {
	case len(s.faults) > 0:
		synced.Status, synced.Reason, synced.Message = corev1.ConditionFalse, v1beta1.ReasonReconcileError, strings.Join(s.faults, "; ")
	case !s.evaluating:
		synced.Status, synced.Reason = corev1.ConditionTrue, v1beta1.ReasonReconcileSuccess
	case equality.Semantic.DeepEqual(before.LatestRevision, status.LatestRevision):
		return // What was last said of this spec stands until the answer is in.
	default:
		synced.Status, synced.Reason, synced.Message = corev1.ConditionUnknown, v1beta1.ReasonProgressing, "the schema is being evaluated"
	}
	status.Conditions.Set(synced)
	if len(s.faults) > 0 {
		// Retry on a timer: a missing Package may appear, and a ConfigMap of another owner may be deleted, without an event for
		// us.
		s.backOff(status.Conditions.Get(v1beta1.ConditionSynced).LastTransitionTime)
	}
}

func (s *scope) saveStatus(ctx context.Context, before client.Object) error {
	if equality.Semantic.DeepEqual(catalog.View(before).Status, s.definition.Status) {
		return nil
	}
	err := s.client.Status().Patch(ctx, s.definition.Object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if err != nil {
		return client.IgnoreNotFound(fmt.Errorf("saving status: %w", err))
	}
	s.definitions[s.request.Type].Wrote(s.definition.Object)
	return nil
}

// isRace reports whether err only means that the reconcile read something that has since changed.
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
