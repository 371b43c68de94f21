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
	view, app := s.roster.View(), shard.ApplicationMetadata()
	if err := s.marks.Get(ctx, request.NamespacedName, app); err != nil || !view.Complete || s.options.Ignores(app) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	err := s.schedule(ctx, app, view)
	if apierrors.IsConflict(err) {
		return ctrl.Result{Requeue: true}, nil // backs off without logging an error
	}
	if ctx.Err() != nil {
		return ctrl.Result{}, nil // stopping: the next master goes on from the marks
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func (s *scheduler) schedule(ctx context.Context, app *metav1.PartialObjectMetadata, view *shard.View) error {
	marks, d := shard.MarksOf(app), decide(app, view, s.options.Manual)
	if d.stranded != "" && marks.Shard != "" {
		s.events.Eventf(app, corev1.EventTypeWarning, "Stranded", "Shard %s is not live, and the Application stays there: %s", marks.Shard, d.stranded)
	}
	if marks.Move == "" && d.reason == "" || marks.Move != "" && marks.Owner != "" && !cannotLetGo(marks.Owner, view) {
		return nil
	}
	m := move{scheduler: s, server: s.limited, app: app, view: view, decision: d}
	if d.reason == shard.MoveDead {
		m.server = s.unlimited
	}
	switch {
	case marks.Move != "":
		// Going on with a move that has ended would take the records from under the new owner.
		if current, err := m.isCurrent(ctx); err != nil || !current {
			return err
		}
		return m.finish(ctx)
	case marks.Shard == "" && marks.Owner == "" && len(app.Finalizers) == 0:
		return m.land(ctx) // no controller has had it, so there is nothing to carry
	}
	// From here on no shard starts a pass, and a live owner lets go.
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
	if shard.MarksOf(current) != shard.MarksOf(m.app) || m.options.Ignores(current) {
		return false, nil // its event is on the way
	}
	m.app.ResourceVersion = current.ResourceVersion
	return true, nil
}

// finish carries the records and then the Application, once nobody can be at work on it.
func (m move) finish(ctx context.Context) error {
	if free, err := m.isFree(ctx); err != nil || !free {
		return err
	}
	marks := shard.MarksOf(m.app)
	if m.to != "" {
		if err := shard.Carry(ctx, m.server, m.server, client.ObjectKeyFromObject(m.app), m.to); err != nil {
			return err
		}
	}
	if err := m.land(ctx); err != nil {
		return err
	}
	from := marks.Shard
	if m.reason == shard.MoveByHand {
		from = marks.Owner
	}
	if m.reason != "" && m.to != "" {
		shard.ReportMove(ctx, m.events, m.app, from, m.to, m.reason)
	}
	return nil
}

// isFree reads the Lease after the move was announced. So a shard that comes back is either seen here, or sees the announcement.
func (m move) isFree(ctx context.Context) (bool, error) {
	marks := shard.MarksOf(m.app)
	switch owner := m.view.Shards[marks.Owner]; {
	case marks.Owner == "":
		return true, nil
	case !cannotLetGo(marks.Owner, m.view):
		return false, nil
	case owner.State == shard.Live:
		return true, nil // its Lease has passed to another program
	}
	return m.roster.IsStillDead(ctx, marks.Owner)
}

// land ends the move, and leaves the Application to be claimed by its shard.
func (m move) land(ctx context.Context) error {
	change := shard.Change{
		Labels:      map[string]*string{oam.LabelShardOwner: new("")},
		Annotations: map[string]*string{oam.AnnotationShardMove: nil},
	}
	if m.to != shard.MarksOf(m.app).Shard {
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
