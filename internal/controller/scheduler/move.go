package scheduler

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/shard"
)

// Reconcile implements reconcile.Reconciler.
func (s *scheduler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	view, app := s.leases.View(), shard.ApplicationMetadata()
	if err := s.apps.Get(ctx, request.NamespacedName, app); err != nil || !view.Complete || s.options.Ignores(app) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	err := s.schedule(ctx, app, view)
	if apierrors.IsConflict(err) {
		return ctrl.Result{Requeue: true}, nil // backs off without logging an error
	}
	if ctx.Err() != nil {
		return ctrl.Result{}, nil // stopping: the next master goes on from the labels
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func (s *scheduler) schedule(ctx context.Context, app *metav1.PartialObjectMetadata, view *shard.View) error {
	assignment, d := shard.AssignmentOf(app), decide(app, view, s.options.Manual)
	if d.stranded != "" && assignment.Shard != "" {
		s.events.Eventf(app, corev1.EventTypeWarning, "Stranded", "Shard %s is not live, and the Application stays there: %s", assignment.Shard, d.stranded)
	}
	staysPut := assignment.Move == "" && d.reason == ""
	awaitsHandOver := assignment.Move != "" && assignment.Owner != "" && !cannotHandOver(assignment.Owner, view)
	if staysPut || awaitsHandOver {
		return nil
	}
	m := move{scheduler: s, server: s.limited, app: app, view: view, decision: d}
	if d.reason == shard.MoveDead {
		m.server = s.unlimited
	}
	switch {
	case assignment.Move != "":
		// Check that the cache is current. Continuing a move that has ended would take the records away from the new owner.
		if current, err := m.isCurrent(ctx); err != nil || !current {
			return err
		}
		return m.finish(ctx)
	case assignment.Shard == "" && assignment.Owner == "" && len(app.Finalizers) == 0:
		return m.complete(ctx) // no controller has had it, so there is no record to relabel
	}
	// From here on no shard starts a reconcile, and a live owner hands the Application over.
	if err := m.patch(ctx, shard.Change{Annotations: map[string]*string{oam.AnnotationShardMove: &d.reason}}); err != nil {
		return fmt.Errorf("announcing the move: %w", err)
	}
	return m.finish(ctx)
}

// move is one try at moving one Application.
type move struct {
	*scheduler
	decision
	server client.Client
	app    *metav1.PartialObjectMetadata
	view   *shard.View
}

func (m move) isCurrent(ctx context.Context) (bool, error) {
	current := shard.ApplicationMetadata()
	if err := m.server.Get(ctx, client.ObjectKeyFromObject(m.app), current); err != nil {
		return false, err
	}
	if shard.AssignmentOf(current) != shard.AssignmentOf(m.app) || m.options.Ignores(current) {
		return false, nil // its event is on the way
	}
	m.app.ResourceVersion = current.ResourceVersion
	return true, nil
}

// finish relabels the records and then the Application, once no shard can be reconciling it.
func (m move) finish(ctx context.Context) error {
	if free, err := m.isFree(ctx); err != nil || !free {
		return err
	}
	assignment := shard.AssignmentOf(m.app)
	if m.to != "" {
		if err := shard.MoveRecords(ctx, m.server, m.server, client.ObjectKeyFromObject(m.app), m.to); err != nil {
			return err
		}
	}
	if err := m.complete(ctx); err != nil {
		return err
	}
	from := assignment.Shard
	if m.reason == shard.MoveByHand {
		from = assignment.Owner
	}
	if m.reason != "" && m.to != "" {
		shard.ReportMove(ctx, m.events, m.app, from, m.to, m.reason)
	}
	return nil
}

// isFree reads the Lease after the move was announced. So a shard that comes back is either seen here, or sees the announcement.
func (m move) isFree(ctx context.Context) (bool, error) {
	assignment := shard.AssignmentOf(m.app)
	switch owner := m.view.Shards[assignment.Owner]; {
	case assignment.Owner == "":
		return true, nil
	case !cannotHandOver(assignment.Owner, m.view):
		return false, nil
	case owner.State == shard.Live:
		return true, nil // its Lease has passed to another program
	}
	return m.leases.IsStillDead(ctx, assignment.Owner)
}

// complete ends the move, and leaves the Application to be claimed by its shard.
func (m move) complete(ctx context.Context) error {
	change := shard.Change{
		Labels:      map[string]*string{oam.LabelShardOwner: new("")},
		Annotations: map[string]*string{oam.AnnotationShardMove: nil},
	}
	if m.to != shard.AssignmentOf(m.app).Shard {
		change.Labels[oam.LabelShard], change.Annotations[oam.AnnotationShardPlaced] = &m.to, &m.to
	}
	if err := m.patch(ctx, change); err != nil {
		return fmt.Errorf("labelling the Application for shard %s: %w", m.to, err)
	}
	return nil
}

func (m move) patch(ctx context.Context, change shard.Change) error {
	change.ResourceVersion = m.app.ResourceVersion
	return m.server.Patch(ctx, m.app, change)
}
