package application

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/status"
)

// delete is the route of an Application that is being deleted: objects, trackers, revisions, and last the finalizer.
func (r *route) delete(ctx context.Context) error {
	r.deliverer.Cluster.Follow(ctx, r.key(), nil) // no step goes on, and the deletion may be held for long
	if !slices.ContainsFunc(r.app.Finalizers, isOurFinalizer) {
		return nil
	}
	remaining, err := r.removeEverything(ctx)
	if err == nil && len(remaining.Deleting)+len(remaining.Unconfirmed) == 0 {
		err = r.removeFinalizers(ctx)
		if err == nil {
			return nil
		}
	}
	if isConflict(err) {
		return err
	}
	if _, faulty := errors.AsType[*prune.PolicyError](err); faulty {
		err = &invalidError{err.Error()}
	}
	result := pruned{deleting: remaining.Deleting, needsPolling: remaining.NeedsPolling, err: err}
	if err == nil || len(remaining.Unconfirmed) > 0 {
		result.held = &status.Held{Unconfirmed: remaining.Unconfirmed}
	}
	r.setStatus(status.Deleting(r.app, r.stored, r.removal(result), r.now))
	return unlessInvalid(err)
}

func isOurFinalizer(name string) bool {
	return name == oam.FinalizerApplication || name == oam.FinalizerOrphan
}

func (r *route) removeEverything(ctx context.Context) (remaining deliver.Remaining, err error) {
	if !fitsLabel(r.app.Name) {
		return remaining, nil // nothing can have been labelled with it
	}
	// A cached copy could be of an earlier Application of this name, whose labels the new one's objects carry too.
	if err := r.requireUnchanged(ctx); err != nil {
		return remaining, err
	}
	history, _ := r.store.open(ctx) // no limit blocks a deletion, and the trackers have the protections too
	if err := r.hooks.beforeDelete(ctx, history.Latest); err != nil {
		return remaining, err
	}
	revisions, err := r.store.listFromServer(ctx)
	if err != nil {
		return remaining, err
	}
	trackers, err := r.deliverer.Trackers.LoadFresh(ctx, r.app)
	if err != nil {
		return remaining, err
	}
	if err := r.identity.findMaintainer(ctx, trackers); err != nil {
		return remaining, err
	}
	// A chart's delete hooks are reviewed like any other object, but ask for no operator.
	delivery := r.open(history.Latest, trackers, []deliver.Check{r.hooks})
	remaining, err = delivery.RemoveAll(r.identity.forMaintenance(ctx), orphansObjects(r.app, revisions) || r.memory.sawOrphanFinalizer.Load())
	if err != nil || len(remaining.Deleting)+len(remaining.Unconfirmed) > 0 {
		return remaining, r.identity.addRenewalHint(err)
	}
	// A new Application of this name could not store its revisions while these are there. Their watch tells of their end.
	for _, stored := range revisions {
		if len(stored.Finalizers) > 0 {
			remaining.Deleting = append(remaining.Deleting, live.RefFrom(v1beta1.ClusterObjectReference{ObjectReference: corev1.ObjectReference{
				APIVersion: v1beta1.GroupVersion.String(), Kind: "ApplicationRevision", Namespace: stored.Namespace, Name: stored.Name}}))
		}
	}
	return remaining, r.store.delete(ctx, revisions)
}

func (r *route) removeFinalizers(ctx context.Context) error {
	err := r.patchMetadata(ctx, func(app *v1beta1.Application) { app.Finalizers = slices.DeleteFunc(app.Finalizers, isOurFinalizer) })
	if err != nil {
		return fmt.Errorf("removing the finalizer: %w", err)
	}
	// If the server has deleted it, it answers with the object as it last stored it.
	r.isGone = len(r.app.Finalizers) == 0 || slices.ContainsFunc(r.app.Finalizers, isOurFinalizer)
	if r.isGone {
		r.applications.Removed(r.app)
	} else {
		r.setStatus(status.Deleted(r.app, r.stored, r.now))
	}
	return nil
}
