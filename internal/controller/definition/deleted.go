package definition

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// argoTrackingLabels make Argo CD take an object that has no owner for one of its own, and prune it since Git lacks it.
var argoTrackingLabels = []string{"app.kubernetes.io/instance", "argocd.argoproj.io/instance"}

// disownRevisions removes the definition from the owners of its revisions, where vela-core and Mizzen 0.1 put it.
// Otherwise Kubernetes' garbage collector would delete them with the definition, pinned or not.
func (s *scope) disownRevisions(ctx context.Context) error {
	return s.editRevisions(ctx, func(revision *metav1.ObjectMeta) {
		revision.OwnerReferences = slices.DeleteFunc(revision.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return owner.Kind == catalog.KindOf(s.request.Type) && owner.Name == s.request.Name
		})
		dropTrackingLabels(revision)
		delete(revision.Annotations, oam.AnnotationDefinitionDeleted)
	})
}

func dropTrackingLabels(revision *metav1.ObjectMeta) {
	for _, key := range argoTrackingLabels {
		delete(revision.Labels, key)
	}
}

// pruneAfterDeletion deletes the revisions of a deleted definition that no Application pins, and marks the others to be pruned
// once their last pin is gone. It acts only on a deletion that was observed, since a restore from a backup may bring the
// revisions back before their definition. deleted is the UID of the definition if its deletion has just been observed.
func (s *scope) pruneAfterDeletion(ctx context.Context, deleted types.UID) error {
	if err := s.loadRevisions(ctx); err != nil {
		return err
	}
	if deleted == "" {
		s.stored = slices.DeleteFunc(s.stored, func(revision *v1beta1.DefinitionRevision) bool {
			return revision.Annotations[oam.AnnotationDefinitionDeleted] != string(revision.UID)
		})
	}
	if err := s.pruneDownTo(ctx, 0, slices.Clone(s.stored)); err != nil {
		return err
	}
	err := s.editRevisions(ctx, func(revision *metav1.ObjectMeta) {
		metav1.SetMetaDataAnnotation(revision, oam.AnnotationDefinitionDeleted, string(revision.UID))
	})
	if err != nil {
		return err
	}
	s.forgetDeletion(s.request, deleted)
	if len(s.stored) == 0 {
		s.forget(s.request)
	}
	return nil
}

// editRevisions changes the metadata of each stored revision, and writes those that differ.
func (s *scope) editRevisions(ctx context.Context, edit func(*metav1.ObjectMeta)) error {
	for i, stored := range s.stored {
		base := &v1beta1.DefinitionRevision{ObjectMeta: stored.ObjectMeta}
		edited := base.DeepCopy()
		edit(&edited.ObjectMeta)
		if equality.Semantic.DeepEqual(base.ObjectMeta, edited.ObjectMeta) {
			continue
		}
		err := s.client.Patch(ctx, edited, client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{}))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("updating the metadata of revision %s: %w", stored.Name, err)
		}
		if err == nil {
			s.revisions.Wrote(edited)
			s.stored[i] = edited
		}
	}
	return nil
}

// noteDeletions remembers each definition of a type that is seen to be deleted, unless its dependents were to be orphaned.
func (r *reconciler) noteDeletions(typ v1beta1.DefinitionType) handler.TypedEventHandler[client.Object, request] {
	return handler.TypedFuncs[client.Object, request]{
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[request]) {
			if r.ignores(e.Object) || slices.Contains(e.Object.GetFinalizers(), metav1.FinalizerOrphanDependents) {
				return
			}
			req := request{typ, client.ObjectKeyFromObject(e.Object)}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.deletions[req] = e.Object.GetUID()
			queue.Add(req)
		},
	}
}

// deletedUID returns the UID of a definition whose deletion has not been acted on yet, or "".
func (r *reconciler) deletedUID(req request) types.UID {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.deletions[req]
}

// forgetDeletion leaves a later deletion of the same name in place.
func (r *reconciler) forgetDeletion(req request, uid types.UID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.deletions[req] == uid {
		delete(r.deletions, req)
	}
}
