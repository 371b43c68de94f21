package application

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/status"
)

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

// requireUnchanged fails unless the server has the Application exactly as this reconcile does. It comes before whatever cannot be undone.
func (s *scope) requireUnchanged(ctx context.Context) error {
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

// namespaceLabels asks the server, since namespaces are not watched.
func (s *scope) namespaceLabels(ctx context.Context) (labels.Set, error) {
	namespace := &corev1.Namespace{}
	err := s.uncached.Get(ctx, client.ObjectKey{Name: s.app.Namespace}, namespace)
	return namespace.Labels, err
}
