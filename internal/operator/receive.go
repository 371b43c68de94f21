package operator

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Receive is the second half of a move. Call it after an object is recorded in its tracker and before it is first applied; it
// returns what the apply must still wait for. isTracked reports whether the Application delivers an object itself.
func (m Mover) Receive(ctx context.Context, ref live.Ref, manifest *unstructured.Unstructured, isTracked func(live.Key) bool) (waiting string, err error) {
	cluster, spec, move := ClusterName(ref.Cluster), m.Registrations.StateOf(manifest), m.Move(ObjectOf(ref.Key))
	if !m.IsInTransit(cluster, ObjectOf(ref.Key)) {
		return "", nil
	}
	switch {
	case move.To == cluster && move.Phase == extensions.MoveMigrating:
		return "", refused("%s has not been handed over on cluster %s; a move-state step must succeed before it is delivered here", move.StateObject, move.From)
	case move.To == cluster:
	case move.Run == m.Run:
		return "", refused("this run has moved %s away from cluster %s, and delivers it there too", move.StateObject, cluster)
	case hasTarget(move):
		return "", refused("%s has been handed to cluster %s; finish that move, and then bring it back with another", move.StateObject, move.To)
	default:
		move.To, move.Phase = cluster, extensions.MoveSaved // the move is called off, so its source restores the state
	}
	if move.Phase == extensions.MoveSaved {
		if err := m.enter(ctx, move, extensions.MovePreparing); err != nil {
			return "", err
		}
	}
	key := spec.Handshake.Annotation()
	if move.Phase == extensions.MovePreparing {
		if err := m.prepareTarget(ctx, ref, manifest, spec, isTracked); err != nil {
			return "", err
		}
		if key == "" {
			return "", m.finish(ctx, move)
		}
		if err := m.enter(ctx, move, extensions.MoveRestoring); err != nil {
			return "", err
		}
	}
	target, err := Read(ctx, m.Clusters, ref)
	switch {
	case err != nil:
		return "", err
	case target == nil:
		err = m.enter(ctx, move, extensions.MovePreparing)
	case target.GetAnnotations()[key] == operationWait:
		err = m.annotate(ctx, ref, target, key, operationRestore)
	case target.GetAnnotations()[key] != operationRestore:
		return "", m.finish(ctx, move)
	default:
		waiting = lastError(target)
	}
	return fmt.Sprintf("waiting for the operator on cluster %s to restore %s%s", cluster, move.StateObject, waiting), err
}

func (m Mover) enter(ctx context.Context, move *extensions.StateMove, phase extensions.MovePhase) error {
	move.Phase = phase
	return m.Commit(ctx)
}

// finish makes the source's entry the target's, so that there is never a time without a copy.
func (m Mover) finish(ctx context.Context, move *extensions.StateMove) error {
	if move.From != move.To && m.Entry(move.From, move.StateObject) != nil {
		m.Drop(move.To, move.StateObject)
		m.Entry(move.From, move.StateObject).Cluster = move.To
	}
	return m.enter(ctx, move, extensions.MoveDone)
}

// prepareTarget restores the referenced objects. With a handshake it also creates the target, annotated to wait, and restores
// its status.
func (m Mover) prepareTarget(ctx context.Context, ref live.Ref, manifest *unstructured.Unstructured, spec *extensions.StateSpec, isTracked func(live.Key) bool) error {
	move := m.Move(ObjectOf(ref.Key))
	payload, err := m.Load(ctx, move.From, move.StateObject)
	if err != nil {
		return err
	}
	for _, saved := range payload.Objects {
		if at := sibling(ref, saved.GetKind(), saved.GetName()); !isTracked(at.Key) {
			if err := m.restoreObject(ctx, at, saved, move.From == move.To); err != nil {
				return err
			}
		}
	}
	key := spec.Handshake.Annotation()
	if key == "" {
		return nil
	}
	target, err := Read(ctx, m.Clusters, ref)
	switch {
	case err != nil:
	case target == nil:
		target, err = m.createWaiting(ctx, ref, manifest, key)
	case target.GetAnnotations()[key] != operationWait:
		err = m.annotate(ctx, ref, target, key, operationWait)
	}
	if err != nil {
		return err
	}
	if move.From == move.To && !Fields(target, spec).IsEmpty() {
		return nil // it has never left, and what it has is no older than the copy
	}
	return m.restoreStatus(ctx, ref, target, map[string]any{spec.Path: payload.State, spec.ResourcesPath: payload.Resources})
}

// restoreObject overwrites nothing. keep says that an object which exists is newer than its copy.
func (m Mover) restoreObject(ctx context.Context, ref live.Ref, saved *unstructured.Unstructured, keep bool) error {
	found, err := Read(ctx, m.Clusters, ref)
	if err != nil {
		return err
	}
	if found != nil {
		differs := func(field string) bool { return !reflect.DeepEqual(found.Object[field], saved.Object[field]) }
		if !keep && slices.ContainsFunc([]string{"data", "binaryData"}, differs) {
			return &apply.WaitingError{Message: fmt.Sprintf("%s exists with other content than the saved state has; delete it to go on", ref)}
		}
		return nil
	}
	resource, err := m.Clusters.Resource(ref)
	if err == nil {
		_, err = resource.Create(ctx, saved, metav1.CreateOptions{FieldManager: moveManager})
	}
	if err != nil {
		return fmt.Errorf("restoring %s: %w", ref, err)
	}
	return nil
}

// createWaiting creates the target with the field manager of later applies, so that those can remove its fields.
func (m Mover) createWaiting(ctx context.Context, ref live.Ref, manifest *unstructured.Unstructured, key string) (*unstructured.Unstructured, error) {
	resource, err := m.Clusters.Resource(ref)
	if err != nil {
		return nil, err
	}
	manifest.SetAnnotations(labels.Merge(manifest.GetAnnotations(), labels.Set{key: operationWait}))
	manifest.SetResourceVersion(apply.CreateOnly)
	target, err := resource.Apply(ctx, ref.Name, manifest, metav1.ApplyOptions{FieldManager: oam.FieldManager})
	if err != nil {
		return nil, fmt.Errorf("creating %s: %w", ref, err)
	}
	return target, nil
}

func (m Mover) restoreStatus(ctx context.Context, ref live.Ref, target *unstructured.Unstructured, values map[string]any) error {
	resource, err := m.Clusters.Resource(ref)
	for path, value := range values {
		if path != "" && value != nil && err == nil {
			err = unstructured.SetNestedField(target.Object, value, strings.Split(path, ".")...)
		}
	}
	if options := (metav1.UpdateOptions{FieldManager: moveManager}); err == nil {
		_, err = resource.UpdateStatus(ctx, target, options)
		if apierrors.IsNotFound(err) { // the kind has no such subresource
			_, err = resource.Update(ctx, target, options)
		}
	}
	if err != nil {
		return fmt.Errorf("restoring the status of %s: %w", ref, err)
	}
	return nil
}
