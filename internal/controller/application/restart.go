package application

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// scheduleRestart keeps status.workflowRestartScheduledAt, and reports whether that time has come.
// A request for one restart is stored in status before its annotation goes, so that a crash neither loses nor doubles it.
func (p *pass) scheduleRestart(ctx context.Context) (due bool, err error) {
	status := &p.app.Status
	request, asked := p.app.Annotations[oam.AnnotationRestartWorkflow]
	if asked {
		restart, err := workflow.ParseRestart(request)
		if err != nil && p.memory.refusedRestart != request {
			p.memory.refusedRestart = request
			p.deliverer.Events.Eventf(p.app, corev1.EventTypeWarning, "InvalidRestart", "%s is ignored: %v", oam.AnnotationRestartWorkflow, err)
		}
		at, known := restart.Time(status.Workflow, p.now.Time)
		if known && restart.IsOnce() {
			return false, p.takeRestartRequest(ctx, at)
		}
		if known {
			status.WorkflowRestartScheduledAt = &metav1.Time{Time: at}
		}
	} else if p.memory.periodic {
		status.WorkflowRestartScheduledAt = nil // the period has been taken away, and its next turn with it
	}
	_, notPeriod := time.ParseDuration(request)
	p.memory.periodic = notPeriod == nil

	run, at := status.Workflow, status.WorkflowRestartScheduledAt
	switch {
	case at == nil || run == nil || !run.Finished:
		return false, nil
	case p.now.Before(at):
		p.wakeAt(at.Time)
		return false, nil
	default:
		status.WorkflowRestartScheduledAt = nil
		return run.EndTime.Before(at), nil // a run that ended later has met the request
	}
}

func (p *pass) takeRestartRequest(ctx context.Context, at time.Time) error {
	p.app.Status.WorkflowRestartScheduledAt, p.memory.periodic = &metav1.Time{Time: at}, false
	if err := p.saveStatus(ctx); err != nil {
		return err
	}
	err := p.patchMetadata(ctx, func(app *v1beta1.Application) {
		delete(app.Annotations, oam.AnnotationRestartWorkflow)
		p.stampVersion(app) // were no annotation left, the patch would also remove those that the cache omits
	})
	if err != nil {
		return fmt.Errorf("removing %s: %w", oam.AnnotationRestartWorkflow, err)
	}
	p.wakeAt(at)
	return nil
}

// RequestRestart implements deliver.Gate. The controller sets the annotation as itself: a step needs no right to the Application
// that runs it, and the write must not count as an edit.
func (p *pass) RequestRestart(ctx context.Context, when string) error {
	if p.app.Annotations[oam.AnnotationRestartWorkflow] == when {
		return nil
	}
	err := p.patchMetadata(cluster.AsController(ctx), func(app *v1beta1.Application) {
		metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationRestartWorkflow, when)
	})
	if err != nil {
		return fmt.Errorf("setting %s: %w", oam.AnnotationRestartWorkflow, err)
	}
	return nil
}
