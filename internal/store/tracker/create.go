package tracker

import (
	"context"
	"crypto/sha256"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
)

func (s *Set) newVersioned(run revision.Run) *v1beta1.ResourceTracker {
	version := run.PublishVersion
	if version == "" {
		version = fmt.Sprintf("v%d", s.app.Generation)
	}
	object := &v1beta1.ResourceTracker{
		ObjectMeta: metav1.ObjectMeta{
			Name:       fmt.Sprintf("%s-%s-%s", s.app.Name, version, s.app.Namespace),
			Finalizers: []string{oam.FinalizerTracker},
			Labels: map[string]string{
				oam.LabelAppName:      s.app.Name,
				oam.LabelAppNamespace: s.app.Namespace,
				oam.LabelAppUID:       string(s.app.UID),
				oam.LabelAppRevision:  revision.Label(run.Revision),
			},
		},
		Spec: v1beta1.ResourceTrackerSpec{
			Type:                  v1beta1.TrackerVersioned,
			ApplicationGeneration: s.app.Generation,
			Compression:           v1beta1.Compression{Type: s.store.codec},
		},
	}
	if shard, sharded := s.app.Labels[oam.LabelShard]; sharded {
		object.Labels[oam.LabelShard] = shard
	}
	setPublishVersion(object, run)
	return object
}

func setPublishVersion(object *v1beta1.ResourceTracker, run revision.Run) {
	delete(object.Annotations, oam.AnnotationPublishVersion)
	if run.PublishVersion != "" {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, oam.AnnotationPublishVersion, run.PublishVersion)
	}
}

// create stores a tracker under its usual name or, if that is taken, under one that no other Application can have.
// Every reader finds trackers by their labels, so the name is free to differ.
func (s *Set) create(ctx context.Context, object *v1beta1.ResourceTracker, entries []v1beta1.ManagedResource) error {
	if err := s.store.setEntries(object, entries); err != nil {
		return err
	}
	if err := s.addHistory(object); err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, inventory.AnnotationFormat, "2")
	if s.HaveHadAuthor() {
		markHasAuthor(object)
	}
	if s.trackers.Named(object.Name) == nil && len(validation.IsDNS1123Subdomain(object.Name)) == 0 {
		if taken, err := s.createAs(ctx, object, entries); !taken {
			return err
		}
	}
	for attempt := 0; ; attempt++ {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", s.app.UID, attempt))
		object.Name = fmt.Sprintf("%s-v%d-%s.%x", s.app.Name, object.Spec.ApplicationGeneration, s.app.Namespace, sum[:6])
		if s.trackers.Named(object.Name) == nil {
			if taken, err := s.createAs(ctx, object, entries); !taken {
				return err
			}
		}
	}
}

// createAs reports whether the object's name is taken by the tracker of another Application.
func (s *Set) createAs(ctx context.Context, object *v1beta1.ResourceTracker, entries []v1beta1.ManagedResource) (taken bool, err error) {
	err = s.store.client.Create(ctx, object)
	if err == nil {
		s.store.records.Wrote(object)
		s.put(object, entries)
		return false, nil
	}
	if apierrors.IsAlreadyExists(err) {
		holder := &v1beta1.ResourceTracker{}
		if readErr := s.store.uncached.Get(ctx, client.ObjectKeyFromObject(object), holder); readErr == nil {
			if holder.Labels[oam.LabelAppUID] != string(s.app.UID) {
				return true, nil
			}
			// It is ours, from a write whose answer was lost. The next reconcile starts from it.
			s.store.records.Wrote(holder)
		}
	}
	return false, fmt.Errorf("creating tracker %s: %w", object.Name, err)
}
