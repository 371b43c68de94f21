package application

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// saveStatus writes status if it changed. The write fails if anything else has touched the Application, because
// command lines steer a run through its status.
func (p *pass) saveStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(p.stored, &p.app.Status) {
		return nil
	}
	saved := p.app.DeepCopy()
	saved.ManagedFields = nil // the server keeps its own
	if err := p.memories.write(saved, func() error { return p.client.Status().Update(ctx, saved) }); err != nil {
		return fmt.Errorf("saving status: %w", staleIfGone(err))
	}
	saved.ManagedFields = nil
	p.applications.Wrote(saved)
	if p.stored.Phase != saved.Status.Phase {
		ctrl.LoggerFrom(ctx).Info("Phase changed", "from", p.stored.Phase, "to", saved.Status.Phase)
	}
	for _, a := range p.announcements {
		p.deliverer.Events.Event(saved, a.eventType, a.reason, a.message)
	}
	if len(p.following) > 0 {
		p.memory.followed = sets.New(p.following...).Union(p.memory.followed)
	}
	p.app.ResourceVersion, p.stored, p.announcements = saved.ResourceVersion, &saved.Status, nil
	return nil
}

// checkpoint stores the state of a run in the middle of a pass.
func (p *pass) checkpoint(ctx context.Context) error {
	p.app.Status.Phase, p.app.Status.ObservedGeneration = v1beta1.PhaseRunningWorkflow, p.app.Generation
	p.reportStages(nil)
	p.notReady(v1beta1.ReasonProgressing, "The workflow is running.")
	return p.saveStatus(ctx)
}

// saveProgress stores which steps are done after another write has come first or ours has failed, so that they do not run again.
func (p *pass) saveProgress(ctx context.Context) error {
	return retry.OnError(retry.DefaultBackoff, apply.IsTransient, func() error {
		theirs := &v1beta1.Application{}
		if err := p.uncached.Get(ctx, client.ObjectKeyFromObject(p.app), theirs); err != nil || theirs.UID != p.app.UID {
			return client.IgnoreNotFound(err)
		}
		if equality.Semantic.DeepEqual(&theirs.Status, p.stored) {
			p.app.Status.DeepCopyInto(&theirs.Status)
		} else {
			theirs.Status.Workflow = workflow.Merge(p.stored.Workflow, p.app.Status.Workflow, theirs.Status.Workflow).DeepCopy()
		}
		theirs.ManagedFields = nil
		if err := p.client.Status().Update(ctx, theirs); err != nil {
			return err
		}
		theirs.ManagedFields = nil
		p.applications.Wrote(theirs)
		return nil
	})
}
