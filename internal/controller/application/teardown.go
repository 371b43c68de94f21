package application

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/live"
)

// tearDown is the route of an Application that is being deleted: objects, trackers, revisions, and last the finalizer.
func (p *pass) tearDown(ctx context.Context) error {
	if !slices.ContainsFunc(p.app.Finalizers, isOurFinalizer) {
		return nil
	}
	left, err := p.removeEverything(ctx)
	if err == nil && len(left) == 0 {
		if err = p.release(ctx); err == nil {
			return nil
		}
	}
	if isRace(err) {
		return err
	}
	p.app.Status.Phase, p.app.Status.ObservedGeneration = v1beta1.PhaseDeleting, p.app.Generation
	p.reportDeletion(left, err)
	return unlessInvalid(err)
}

func isOurFinalizer(name string) bool {
	return name == oam.FinalizerApplication || name == oam.FinalizerOrphan
}

func (p *pass) removeEverything(ctx context.Context) ([]live.Ref, error) {
	if !fitsLabel(p.app.Name) {
		return nil, nil // nothing can have been labelled with it
	}
	// A cached copy could be of an earlier Application of this name, whose labels the new one's objects carry too.
	if err := p.confirm(ctx); err != nil {
		return nil, err
	}
	stored, err := p.revisions.Of(ctx, client.ObjectKeyFromObject(p.app))
	if err != nil {
		return nil, err
	}
	latest, _ := p.openLatest(stored) // no limit blocks a deletion, and the trackers have the protections too
	if err := p.beforeDelete(ctx, latest); err != nil {
		return nil, err
	}
	revisions, err := p.listRevisions(ctx)
	if err != nil {
		return nil, err
	}
	left, err := p.reportTearDown(p.removeObjects(ctx, latest, p.orphansObjects(revisions)))
	if err != nil || len(left) > 0 {
		return left, err
	}
	return nil, p.deleteRevisions(ctx, revisions)
}

// listRevisions reads the metadata of the Application's revisions from the server.
func (p *pass) listRevisions(ctx context.Context) ([]*v1beta1.ApplicationRevision, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("ApplicationRevisionList"))
	if err := p.uncached.List(ctx, &list, client.InNamespace(p.app.Namespace), client.MatchingLabels{oam.LabelAppName: p.app.Name}); err != nil {
		return nil, fmt.Errorf("listing revisions: %w", err)
	}
	revisions := make([]*v1beta1.ApplicationRevision, len(list.Items))
	for i, item := range list.Items {
		revisions[i] = &v1beta1.ApplicationRevision{ObjectMeta: item.ObjectMeta}
	}
	return revisions, nil
}

// reportTearDown shows what deletion protection holds. It returns what is being deleted and, if only a person can end the
// deletion, an *invalidError.
func (p *pass) reportTearDown(left deliver.Leftovers, err error) ([]live.Ref, error) {
	if _, faulty := errors.AsType[*deliver.PolicyError](err); faulty {
		return nil, &invalidError{err.Error()}
	}
	if err != nil && len(left.Unconfirmed) == 0 {
		return left.Deleting, err
	}
	message := p.reportUnconfirmed(left.Unconfirmed)
	if message != "" && err == nil && len(left.Deleting) == 0 {
		err = &invalidError{message}
	}
	return left.Deleting, err
}

func (p *pass) release(ctx context.Context) error {
	err := p.patchMetadata(ctx, func(app *v1beta1.Application) { app.Finalizers = slices.DeleteFunc(app.Finalizers, isOurFinalizer) })
	if err != nil {
		return fmt.Errorf("removing the finalizer: %w", err)
	}
	if len(p.app.Finalizers) == 0 || slices.ContainsFunc(p.app.Finalizers, isOurFinalizer) {
		// The server has deleted it, and answered with the object as it last stored it.
		p.applications.Removed(p.app)
	} else {
		p.app.Status.Phase, p.app.Status.Services, p.app.Status.AppliedResources = v1beta1.PhaseDeleting, nil, nil
		p.setCondition(v1beta1.ConditionReady, corev1.ConditionFalse, v1beta1.ReasonDeleting, "Its objects are gone; other finalizers remain.")
	}
	return nil
}

func unlessInvalid(err error) error {
	if _, invalid := errors.AsType[*invalidError](err); invalid {
		return nil
	}
	return err
}
