package tracker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

func (l *Ledger) newVersioned(run Run) *v1beta1.ResourceTracker {
	version := run.PublishVersion
	if version == "" {
		version = fmt.Sprintf("v%d", l.app.Generation)
	}
	object := &v1beta1.ResourceTracker{
		ObjectMeta: metav1.ObjectMeta{
			Name:       fmt.Sprintf("%s-%s-%s", l.app.Name, version, l.app.Namespace),
			Finalizers: []string{oam.FinalizerTracker},
			Labels: map[string]string{
				oam.LabelAppName:      l.app.Name,
				oam.LabelAppNamespace: l.app.Namespace,
				oam.LabelAppUID:       string(l.app.UID),
				oam.LabelAppRevision:  run.Revision,
			},
		},
		Spec: v1beta1.ResourceTrackerSpec{
			Type:                  v1beta1.TrackerVersioned,
			ApplicationGeneration: l.app.Generation,
			Compression:           v1beta1.Compression{Type: l.store.codec},
		},
	}
	if shard, sharded := l.app.Labels[oam.LabelShard]; sharded {
		object.Labels[oam.LabelShard] = shard
	}
	setPublishVersion(object, run)
	return object
}

func setPublishVersion(object *v1beta1.ResourceTracker, run Run) {
	delete(object.Annotations, oam.AnnotationPublishVersion)
	if run.PublishVersion != "" {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, oam.AnnotationPublishVersion, run.PublishVersion)
	}
}

// create stores a tracker under its usual name or, if that is taken, under one that no other Application can have.
// Every reader finds trackers by their labels, so the name is free to differ.
func (l *Ledger) create(ctx context.Context, object *v1beta1.ResourceTracker, entries []v1beta1.ManagedResource) error {
	if err := l.store.setEntries(object, entries); err != nil {
		return err
	}
	if l.HaveHadAuthor() {
		markHasAuthor(object)
	}
	if !l.isKnown(object.Name) && len(validation.IsDNS1123Subdomain(object.Name)) == 0 {
		if taken, err := l.createAs(ctx, object, entries); !taken {
			return err
		}
	}
	for attempt := 0; ; attempt++ {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", l.app.UID, attempt))
		object.Name = fmt.Sprintf("%s-v%d-%s.%x", l.app.Name, object.Spec.ApplicationGeneration, l.app.Namespace, sum[:6])
		if !l.isKnown(object.Name) {
			if taken, err := l.createAs(ctx, object, entries); !taken {
				return err
			}
		}
	}
}

// createAs reports whether the object's name is taken by the tracker of another Application.
func (l *Ledger) createAs(ctx context.Context, object *v1beta1.ResourceTracker, entries []v1beta1.ManagedResource) (taken bool, err error) {
	err = l.store.client.Create(ctx, object)
	if err == nil {
		l.store.records.Wrote(object)
		l.trackers = append(l.trackers, &Tracker{object: object, Entries: entries})
		l.sort()
		return false, nil
	}
	if apierrors.IsAlreadyExists(err) {
		holder := &v1beta1.ResourceTracker{}
		if readErr := l.store.uncached.Get(ctx, client.ObjectKeyFromObject(object), holder); readErr == nil {
			if holder.Labels[oam.LabelAppUID] != string(l.app.UID) {
				return true, nil
			}
			// It is ours, from a write whose answer was lost. The next reconcile starts from it.
			l.store.records.Wrote(holder)
		}
	}
	return false, fmt.Errorf("creating tracker %s: %w", object.Name, err)
}

func (l *Ledger) isKnown(name string) bool {
	return slices.ContainsFunc(l.trackers, func(t *Tracker) bool { return t.Name() == name })
}
