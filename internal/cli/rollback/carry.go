package rollback

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
)

var errEdited = errors.New("someone else has edited the Application meanwhile")

// StatusWriter writes the status of app, which was before.
type StatusWriter func(ctx context.Context, before, app *v1beta1.Application) error

// Carry carries out the plan. The spec and the status take a write each, and the Application is paused in between:
// from the spec alone, the controller would make a new revision with today's definitions.
func (p *Plan) Carry(ctx context.Context, c client.Client, updateStatus StatusWriter, backoff wait.Backoff) error {
	e := &editor{client: c, backoff: backoff, last: p.app}
	err := e.edit(ctx, func(app *v1beta1.Application) error {
		app.Spec = *p.spec.DeepCopy()
		delete(app.Annotations, oam.AnnotationPublishVersion)
		if version := p.To.PublishVersion(); version != "" {
			metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationPublishVersion, version)
		}
		metav1.SetMetaDataLabel(&app.ObjectMeta, oam.LabelPause, "true")
		e.paused = true // even if the answer is lost
		return c.Update(ctx, app)
	})
	if err == nil {
		err = e.edit(ctx, func(app *v1beta1.Application) error {
			if latest := app.Status.LatestRevision; latest != nil && latest.Name == p.To.Ref.Name {
				return nil // only an edit that never ran is undone
			}
			before := app.DeepCopy()
			repair.RequestRollback(&app.Status, p.To, metav1.Now())
			return updateStatus(ctx, before, app)
		})
		if err != nil {
			err = fmt.Errorf("the spec is put back, but it will get today's definitions: %w", err)
		}
	}
	return errors.Join(err, e.unpause(ctx, p))
}

// editor makes a series of writes, each to the version that it has just read.
type editor struct {
	client  client.Client
	backoff wait.Backoff
	// last is the Application as it was last seen or written.
	last   *v1beta1.Application
	paused bool
}

// edit tries again after a conflict, unless the other write changed what the Application asks for.
func (e *editor) edit(ctx context.Context, write func(*v1beta1.Application) error) error {
	return retry.RetryOnConflict(e.backoff, func() error {
		app := &v1beta1.Application{}
		if err := e.client.Get(ctx, client.ObjectKeyFromObject(e.last), app); err != nil {
			return err
		}
		if app.UID != e.last.UID || app.Generation != e.last.Generation || app.Labels[oam.LabelPause] != e.last.Labels[oam.LabelPause] ||
			app.Annotations[oam.AnnotationPublishVersion] != e.last.Annotations[oam.AnnotationPublishVersion] {
			return errEdited
		}
		err := write(app)
		if err == nil {
			e.last = app
		}
		return err
	})
}

// unpause removes the label if it is ours, whatever else has gone wrong.
func (e *editor) unpause(ctx context.Context, p *Plan) error {
	if !e.paused {
		return nil
	}
	err := retry.OnError(e.backoff, func(err error) bool { return client.IgnoreNotFound(err) != nil }, func() error {
		app := &v1beta1.Application{}
		if err := e.client.Get(ctx, client.ObjectKeyFromObject(p.app), app); err != nil {
			return err
		}
		wrote := e.last != p.app || revision.SameSpec(&app.Spec, p.spec)
		if !wrote || app.Labels[oam.LabelPause] != "true" {
			return nil
		}
		before := app.DeepCopy()
		delete(app.Labels, oam.LabelPause)
		if value, had := p.app.Labels[oam.LabelPause]; had {
			app.Labels[oam.LabelPause] = value
		}
		return e.client.Patch(ctx, app, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("the Application may still be paused; remove its label %s: %w", oam.LabelPause, err)
	}
	return nil
}
