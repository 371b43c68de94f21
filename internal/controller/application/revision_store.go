package application

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// revisionStore reads and writes the ApplicationRevisions of one Application.
type revisionStore struct{ *scope }

// list returns the revisions from the cache, and decodes none.
func (s revisionStore) list(ctx context.Context) (revision.History, error) {
	stored, err := s.revisions.Of(ctx, s.key())
	return revision.History{Stored: stored, MaxBytes: s.options.Limits.DecompressedBytes}, err
}

// open is list, with the latest revision decoded.
func (s revisionStore) open(ctx context.Context) (revision.History, error) {
	history, err := s.list(ctx)
	if err != nil {
		return history, err
	}
	return revision.OpenHistory(s.app, history.Stored, history.MaxBytes)
}

// listFromServer returns only the revisions' metadata.
func (s revisionStore) listFromServer(ctx context.Context) ([]*v1beta1.ApplicationRevision, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("ApplicationRevisionList"))
	if err := s.uncached.List(ctx, &list, client.InNamespace(s.app.Namespace), client.MatchingLabels{oam.LabelAppName: s.app.Name}); err != nil {
		return nil, fmt.Errorf("listing revisions: %w", err)
	}
	revisions := make([]*v1beta1.ApplicationRevision, len(list.Items))
	for i, item := range list.Items {
		revisions[i] = &v1beta1.ApplicationRevision{ObjectMeta: item.ObjectMeta}
	}
	return revisions, nil
}

func (s revisionStore) create(ctx context.Context, made *revision.Revision) error {
	object, err := made.Encode(s.app, s.options.RevisionCodec, s.options.Limits.DecompressedBytes)
	if err != nil {
		return err
	}
	if err := s.client.Create(ctx, object); err != nil {
		if holder := new(v1beta1.ApplicationRevision); apierrors.IsAlreadyExists(err) && s.uncached.Get(ctx, client.ObjectKeyFromObject(object), holder) == nil {
			if holder.Labels[oam.LabelAppName] != s.app.Name {
				return fmt.Errorf("revision %s exists without the label %s=%s; label it or delete it", holder.Name, oam.LabelAppName, s.app.Name)
			}
			s.revisions.Wrote(holder)
		}
		return fmt.Errorf("creating revision %s: %w", object.Name, err)
	}
	s.revisions.Wrote(object)
	made.StoredAs(object)
	s.deliverer.Events.Eventf(s.app, corev1.EventTypeNormal, "Revisioned", "Recorded revision %s", object.Name)
	return nil
}

// updateMetadata keeps the revision's metadata in step with the Application's, and takes over one that an earlier
// Application of the same name left behind.
func (s revisionStore) updateMetadata(ctx context.Context, r *revision.Revision) error {
	if r.Object == nil {
		return nil
	}
	base := &v1beta1.ApplicationRevision{ObjectMeta: r.Object.ObjectMeta}
	wanted := base.DeepCopy()
	if !r.Freezes(s.app) {
		r.Describe(&wanted.ObjectMeta, s.app)
	}
	if metav1.IsControlledBy(base, s.app) && maps.Equal(base.Labels, wanted.Labels) && maps.Equal(base.Annotations, wanted.Annotations) {
		return nil
	}
	if len(base.OwnerReferences) == 0 {
		// The cache may not show yet that the Application is being deleted with --cascade=orphan, of which this is the trace.
		if err := s.requireUnchanged(ctx); err != nil {
			return err
		}
	}
	revision.Own(&wanted.ObjectMeta, s.app)
	if err := s.client.Patch(ctx, wanted, client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("updating revision %s: %w", r.Ref.Name, staleIfGone(err))
	}
	s.revisions.Wrote(wanted)
	r.StoredAs(wanted)
	return nil
}

// recordRun copies how a run ended into the delivery's revision, where rollback looks for it. A success is replaced only by another,
// so the revision stays a target. Its tracker then says that it does not have that success's manifests.
func (s revisionStore) recordRun(ctx context.Context, delivery *deliver.Delivery, trackers *tracker.Set, run *v1beta1.WorkflowStatus) error {
	r := delivery.Target.Revision
	if r == nil || r.Object == nil {
		return nil
	}
	var mark string
	if r.HasSucceeded() && !workflow.Succeeded(run) {
		mark = "true"
	}
	// After a rollback, the run's tracker is the good revision's.
	if t := trackers.OfRun(delivery.Target.Run); t == nil && !run.Finished || t != nil && t.Revision() == r.Ref.Name {
		if err := trackers.Annotate(ctx, delivery.Target.Run, inventory.AnnotationUnfinished, mark); err != nil {
			return err
		}
	}
	if mark != "" || r.HasRecorded(run) && r.HasSucceeded() == workflow.Succeeded(run) {
		return nil
	}
	variables, err := s.stepRunner(delivery, run, nil).Data(ctx)
	if err != nil {
		return fmt.Errorf("reading the run's context: %w", err)
	}
	return s.setStatus(ctx, r, v1beta1.ApplicationRevisionStatus{Succeeded: workflow.Succeeded(run), Workflow: run, WorkflowContext: variables})
}

func (s revisionStore) setStatus(ctx context.Context, r *revision.Revision, status v1beta1.ApplicationRevisionStatus) error {
	type operation struct {
		Op    string                            `json:"op"`
		Path  string                            `json:"path"`
		Value v1beta1.ApplicationRevisionStatus `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"add", "/status", status}})
	if err != nil {
		return err
	}
	patched := &v1beta1.ApplicationRevision{ObjectMeta: metav1.ObjectMeta{Namespace: r.Object.Namespace, Name: r.Object.Name}}
	if err := s.client.Status().Patch(ctx, patched, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return fmt.Errorf("recording the run in revision %s: %w", r.Ref.Name, staleIfGone(err))
	}
	s.revisions.Wrote(patched)
	r.StoredAs(patched)
	return nil
}

// delete deletes revisions, after the Secrets that they copy. Those of one that cannot be opened are left to the garbage collector.
func (s revisionStore) delete(ctx context.Context, revisions []*v1beta1.ApplicationRevision) error {
	history, err := s.list(ctx)
	if err != nil {
		return err
	}
	for _, object := range revisions {
		if opened, _ := history.Open(object.Name); opened != nil {
			if err := s.deliverer.Companions(s.app).RemoveSources(ctx, opened); err != nil {
				return err
			}
		}
		if err := s.client.Delete(ctx, object, client.Preconditions{UID: &object.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting revision %s: %w", object.Name, err)
		}
		s.revisions.Removed(object)
	}
	return nil
}
