package application

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// scope is the Application of one reconcile, with what that reconcile waits for and will report.
type scope struct {
	*shared
	// app is the reconcile's own copy. stored is its status as the cluster has it.
	app    *v1beta1.Application
	stored *v1beta1.ApplicationStatus
	memory *memory
	// now has the precision that status stores.
	now   metav1.Time
	waits deliver.Waits
	// extensionChanges is how many changes of extensions and operators had been seen when the reconcile began.
	extensionChanges uint64

	// events are about the new status, and are sent once it is stored. onSaved runs then too.
	events  []status.Event
	onSaved []func()
	// early is the status that is written if the reconcile takes long.
	early *earlyStatus
	// hasCalledOut is set once a step has done what must not be done twice, and isGone once the Application has been removed.
	hasCalledOut, isGone bool
}

func (sh *shared) newScope(app *v1beta1.Application) *scope {
	return &scope{
		shared: sh, app: app.DeepCopy(), stored: &app.Status, memory: sh.memories.get(app),
		now: metav1.Now().Rfc3339Copy(), extensionChanges: sh.waiters.changes.Load(),
	}
}

func (s *scope) key() types.NamespacedName { return client.ObjectKeyFromObject(s.app) }

func (s *scope) resyncPeriod() time.Duration {
	if own, err := time.ParseDuration(s.app.Annotations[oam.AnnotationReconcileInterval]); err == nil && own >= minResyncPeriod {
		return own
	}
	return s.options.ResyncPeriod
}

// event queues one for when status has been stored.
func (s *scope) event(eventType, reason, message string) {
	s.events = append(s.events, status.Event{Type: eventType, Reason: reason, Message: status.Shorten(message)})
}

// confirm fails unless the server has the Application exactly as this reconcile does. It comes before whatever cannot be undone.
func (s *scope) confirm(ctx context.Context) error {
	s.stopEarlyStatus()
	return confirmVersion(ctx, s.uncached, s.app)
}

func confirmVersion(ctx context.Context, server client.Reader, app client.Object) error {
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Application"))
	if err := server.Get(ctx, client.ObjectKeyFromObject(app), current); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the Application: %w", err)
	}
	if current.ResourceVersion != app.GetResourceVersion() {
		return errStale
	}
	return nil
}

// patchMetadata never sends the spec, which a round trip through Go could change and so give a new generation.
func (s *scope) patchMetadata(ctx context.Context, change func(*v1beta1.Application)) error {
	s.stopEarlyStatus()
	base := &v1beta1.Application{ObjectMeta: s.app.ObjectMeta}
	patched := base.DeepCopy()
	change(patched)
	err := s.memories.write(patched, func() error {
		return s.client.Patch(ctx, patched, client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{}))
	})
	if err != nil {
		return staleIfGone(err)
	}
	patched.ManagedFields = nil
	s.applications.Wrote(patched)
	patched.ObjectMeta.DeepCopyInto(&s.app.ObjectMeta)
	return nil
}

func timed[T any](ctx context.Context, stage string, work func(context.Context) T) T {
	defer metrics.Since(metrics.Stages.WithLabelValues(stage), time.Now())
	return work(ctx)
}
