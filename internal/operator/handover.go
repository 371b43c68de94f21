package operator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/render"
)

// The values of a handshake's annotation.
const (
	operationMigrate = "migrate"
	operationWait    = "wait-for-state"
	operationRestore = "restore"
)

// moveManager is the field manager for what is in no manifest, so that applying a manifest neither removes nor restores it.
const moveManager = "mizzen-move"

// Mover carries the state of one Application's objects between clusters. Each phase is stored before it begins, and can be
// repeated, so a move goes on after a crash.
type Mover struct {
	*State
	Registrations Registrations
	Clusters      *objcache.Cluster
	// Run names the workflow run that is under way.
	Run string
}

// Route is what a move-state step asks for.
type Route struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Force bool   `json:"force"`
}

func refused(format string, args ...any) error {
	return &render.InvalidError{Problem: fmt.Sprintf(format, args...)}
}

func on(cluster string, ref live.Ref) live.Ref {
	ref.Cluster = live.ClusterName(cluster)
	return ref
}

// HandOver is the first half of a move: the source's operator hands over each tracked object, and its state is saved. ready
// fails until an object like the given one could be delivered to the target. No object is handed over until all are ready.
func (m Mover) HandOver(ctx context.Context, route Route, tracked []live.Ref, ready func(*unstructured.Unstructured) error) (waiting string, err error) {
	all := tracked
	tracked = slices.DeleteFunc(slices.Clone(all), func(ref live.Ref) bool {
		return ClusterName(ref.Cluster) != route.From || !m.Registrations.KeepState(ref.GroupKind)
	})
	if route.Force {
		return "", m.force(ctx, route, tracked)
	}
	for _, entry := range m.Entries {
		if entry.Cluster == route.From && m.Move(entry.StateObject) == nil && m.Clusters.Fleet().IsAbandoned(route.From) {
			return "", refused("cluster %s is abandoned; force: true restores the last saved state of %s", route.From, entry.StateObject)
		}
	}
	sources := map[live.Ref]*unstructured.Unstructured{}
	for _, ref := range tracked {
		if move := m.onRoute(route, ObjectOf(ref.Key)); move != nil && move.Phase != extensions.MoveMigrating {
			move.Run = m.Run
			continue
		}
		sources[ref], err = m.prepare(ctx, route, ref, all, ready)
		if err != nil {
			return "", err
		}
	}
	for _, ref := range tracked {
		if sources[ref] != nil && err == nil {
			err = m.begin(route, ObjectOf(ref.Key), extensions.MoveMigrating)
		}
	}
	if err == nil {
		err = m.Commit(ctx)
	}
	if err != nil {
		return "", err
	}
	var awaited []string
	for _, ref := range tracked {
		if sources[ref] == nil {
			continue
		}
		if waiting, err := m.migrate(ctx, ref, sources[ref]); err != nil {
			return "", err
		} else if waiting != "" {
			awaited = append(awaited, waiting)
		}
	}
	return strings.Join(awaited, "; "), nil
}

func (m Mover) onRoute(route Route, object extensions.StateObject) *extensions.StateMove {
	if move := m.Move(object); move != nil && move.From == route.From && move.To == route.To {
		return move
	}
	return nil
}

// prepare checks that an object can move. It returns the source, if there is one to ask.
func (m Mover) prepare(ctx context.Context, route Route, ref live.Ref, tracked []live.Ref, ready func(*unstructured.Unstructured) error) (*unstructured.Unstructured, error) {
	object := ObjectOf(ref.Key)
	source, err := Read(ctx, m.Clusters, ref)
	switch {
	case err != nil:
		return nil, err
	case source == nil && m.Entry(route.From, object) == nil, source != nil && m.Registrations.StateOf(source) == nil:
		return nil, nil
	case source == nil:
		return nil, refused("%s is gone from cluster %s; force: true restores its last saved state", object, route.From)
	case m.onRoute(route, object) != nil:
		return source, nil
	}
	if err := cmp.Or(m.checkTarget(ctx, route, ref, tracked), ready(source)); err != nil {
		return nil, err
	}
	// Save the state now, so that a failure to save shows while the operator still has the object.
	earlier, _ := m.Load(ctx, route.From, object) // one that cannot be read is replaced
	if m.Move(object) == nil {
		earlier = Payload{}
	}
	if err := m.snapshot(ctx, ref, source, earlier); err != nil {
		return nil, err
	}
	return source, m.Commit(ctx)
}

// checkTarget lets no move overwrite the state of a copy that is in use.
func (m Mover) checkTarget(ctx context.Context, route Route, ref live.Ref, tracked []live.Ref) error {
	object := ObjectOf(ref.Key)
	isTarget := func(other live.Ref) bool { return other.Key == on(route.To, ref).Key }
	if earlier := m.Move(object); earlier != nil && earlier.From == route.To && slices.ContainsFunc(tracked, isTarget) {
		return nil // it is the source of the last move, and has been handed over
	}
	target, err := Read(ctx, m.Clusters, on(route.To, ref))
	if target != nil {
		return refused("%s exists on cluster %s already, and its state would be lost", object, route.To)
	}
	if meta.IsNoMatchError(err) {
		return nil
	}
	return err
}

func (m Mover) begin(route Route, object extensions.StateObject, phase extensions.MovePhase) error {
	move := extensions.StateMove{StateObject: object, From: route.From, To: route.To, Phase: phase, Run: m.Run}
	switch earlier := m.Move(object); {
	case earlier == nil:
		m.Moves = append(m.Moves, move)
	case earlier.Phase == extensions.MoveDone && earlier.To == route.From, !hasTarget(earlier) && earlier.From == route.From:
		*earlier = move
	default:
		return refused("%s is being moved from %s to %s, which must be finished first", object, earlier.From, earlier.To)
	}
	return nil
}

func hasTarget(move *extensions.StateMove) bool {
	return move.Phase != extensions.MoveMigrating && move.Phase != extensions.MoveSaved
}

// snapshot never replaces what is saved with nothing: an operator may clear an object that it has handed over.
func (m Mover) snapshot(ctx context.Context, ref live.Ref, source *unstructured.Unstructured, earlier Payload) error {
	cluster, object := ClusterName(ref.Cluster), ObjectOf(ref.Key)
	payload, err := Capture(ctx, m.Clusters, ref, source, m.Registrations.StateOf(source), earlier)
	if payload.State == nil {
		payload.State = earlier.State
	}
	if payload.Resources == nil && earlier.Resources != nil {
		payload.Resources, payload.Objects = earlier.Resources, earlier.Objects
	}
	if err != nil || payload.IsEmpty() || !m.Differs(ctx, cluster, object, payload) {
		return err
	}
	return m.Save(ctx, cluster, object, payload)
}

func (m Mover) migrate(ctx context.Context, ref live.Ref, source *unstructured.Unstructured) (waiting string, err error) {
	cluster, object := ClusterName(ref.Cluster), ObjectOf(ref.Key)
	if key := m.Registrations.StateOf(source).Handshake.Annotation(); key != "" {
		asked, begun := source.GetAnnotations()[key] == operationMigrate, valueAt(source, "status.lastOperation.type") == "Migrate"
		if !asked && !begun {
			err = m.annotate(ctx, ref, source, key, operationMigrate)
		}
		if asked || !begun || valueAt(source, "status.lastOperation.state") != "Succeeded" {
			return fmt.Sprintf("waiting for the operator on cluster %s to hand over %s%s", cluster, object, lastError(source)), err
		}
	}
	earlier, err := m.Load(ctx, cluster, object)
	if err == nil {
		err = m.snapshot(ctx, ref, source, earlier)
	}
	if err != nil {
		return "", err
	}
	m.Move(object).Phase = extensions.MoveSaved
	return "", m.Commit(ctx)
}

func lastError(object *unstructured.Unstructured) string {
	if state := valueAt(object, "status.lastOperation.state"); state == "Error" || state == "Failed" {
		return fmt.Sprintf(": %v: %v", state, valueAt(object, "status.lastOperation.description"))
	}
	return ""
}

// force moves the last saved state, without contacting the source cluster.
func (m Mover) force(ctx context.Context, route Route, tracked []live.Ref) error {
	for _, ref := range tracked {
		if object := ObjectOf(ref.Key); m.Entry(route.From, object) == nil && m.Move(object) == nil {
			return refused("no state of %s on cluster %s has been saved", object, route.From)
		}
	}
	for _, entry := range m.Entries {
		if entry.Cluster != route.From {
			continue
		}
		if move := m.onRoute(route, entry.StateObject); move != nil && hasTarget(move) {
			continue
		}
		if m.Entry(route.To, entry.StateObject) != nil {
			return refused("%s has a state of its own on cluster %s, which would be lost", entry.StateObject, route.To)
		}
		if err := m.begin(route, entry.StateObject, extensions.MoveSaved); err != nil {
			return err
		}
	}
	return m.Commit(ctx)
}

// annotate is conditional on the version that was read, since the operator answers by removing the annotation.
func (m Mover) annotate(ctx context.Context, ref live.Ref, object *unstructured.Unstructured, key, value string) error {
	resource, err := m.Clusters.Resource(ref)
	if err != nil {
		return err
	}
	patch, _ := json.Marshal(map[string]metav1.ObjectMeta{ // strings always encode
		"metadata": {ResourceVersion: object.GetResourceVersion(), Annotations: map[string]string{key: value}},
	})
	answer, err := resource.Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: moveManager})
	if err != nil {
		return fmt.Errorf("annotating %s: %w", ref, err)
	}
	object.Object = answer.Object
	return nil
}
