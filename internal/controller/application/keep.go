package application

import (
	"context"
	"slices"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/metrics"
	"mizzen.dev/mizzen/internal/render"
	"mizzen.dev/mizzen/internal/workflow"
)

// deletionPoll is how often objects that are being deleted are looked at, should no watch tell of their end.
const deletionPoll = 3 * time.Second

// restoreRecords writes again what someone has removed of the run's records.
func (p *pass) restoreRecords(ctx context.Context) error {
	if !p.understandsRun() || p.overtaken {
		return nil
	}
	return p.delivery.Restore(ctx, p.delivered())
}

// alignRecords brings the run's tracker up to the Application's generation, and status up to the tracker.
func (p *pass) alignRecords(ctx context.Context) error {
	if err := p.delivery.Ledger.Align(ctx, p.delivery.Run); err != nil {
		return err
	}
	if applied, tracked := p.delivery.Applied(); tracked && p.understandsRun() {
		for i := range applied {
			if workflow.Succeeded(p.app.Status.Workflow) {
				applied[i].Creator = ""
			} else if applied[i].Creator == "" {
				applied[i].Creator = "workflow"
			}
		}
		p.app.Status.AppliedResources = applied
	}
	return nil
}

// understandsRun reports whether the run in status is one that this version could have made.
func (p *pass) understandsRun() bool {
	running := p.delivery.Revision
	return running != nil && supported(running.Snapshot) == nil
}

// delivered returns the components that the run has applied, in the order of the spec.
func (p *pass) delivered() []v1beta1.Component {
	applied := map[string]bool{}
	if run := p.app.Status.Workflow; run != nil {
		for _, step := range run.Steps {
			applied[step.Name] = hasApplied(step.SubStepStatus)
		}
	}
	var components []v1beta1.Component
	for _, component := range p.delivery.Revision.Snapshot.Application.Spec.Components {
		if applied[component.Name] {
			components = append(components, component)
		}
	}
	return components
}

func (p *pass) appliesOnce() bool {
	_, isAddon := p.app.Labels[oam.LabelAddon]
	return p.options.ApplyOnce || isAddon
}

// refresh keeps the objects of PostDispatch traits in step with their workloads after the run.
func (p *pass) refresh(ctx context.Context) error {
	if !workflow.Succeeded(p.stored.Workflow) || !workflow.Succeeded(p.app.Status.Workflow) || !p.understandsRun() || p.overtaken || p.appliesOnce() {
		return nil
	}
	if err := p.delivery.Refresh(ctx, p.delivered()); !isSlow(err) {
		return err
	}
	return nil
}

// repair undoes drift, unless it is turned off or waits for its timer.
func (p *pass) repair(ctx context.Context) error {
	run := p.app.Status.Workflow
	if run == nil || !p.understandsRun() && (p.delivery.Revision != nil || len(p.app.Spec.Policies) > 0) {
		return nil
	}
	// A step that waits for an object that has been deleted would wait for ever, so a run's own objects are always repaired.
	once := p.appliesOnce()
	if once && run.Finished {
		return nil
	}
	now := time.Now()
	if p.options.RepairOnTimer {
		if now.Before(p.memory.nextRepair) {
			p.wakeAt(p.memory.nextRepair)
			return nil
		}
		p.memory.nextRepair = now.Add(p.resyncPeriod())
	}
	p.memory.disputes.MaxDelay = p.resyncPeriod()
	repaired, err := p.delivery.Repair(ctx, !once && (!workflow.Succeeded(run) || p.overtaken), &p.memory.disputes, now)
	if err != nil {
		p.memory.nextRepair = time.Time{}
	}
	if repaired && !run.Finished {
		p.wakeAt(now) // our own write wakes nobody, and a step may have been waiting for it
	}
	return err
}

// judge sets the health of each delivered component.
func (p *pass) judge(ctx context.Context) {
	defer metrics.Since(metrics.Stages.WithLabelValues("health"), time.Now())
	if !p.understandsRun() || p.overtaken || p.isHealthManaged() {
		return
	}
	var services []v1beta1.ComponentStatus
	for _, component := range p.delivered() {
		service := p.delivery.Health(ctx, component)
		service.Message = shorten(service.Message)
		services = append(services, service)
		if !service.Healthy && p.delivery.Unwatched {
			p.wakeAt(time.Now().Add(p.options.MaxWaitBackoff))
		}
	}
	p.app.Status.Services = services
}

// isHealthManaged reports whether a policy has taken over health now that the run has succeeded, which leaves all healthy.
func (p *pass) isHealthManaged() bool {
	stored, run := p.stored.Workflow, p.app.Status.Workflow
	if !workflow.Succeeded(stored) || !workflow.Succeeded(run) || stored.AppRevision != run.AppRevision {
		return false
	}
	snapshot := p.delivery.Revision.Snapshot
	return slices.ContainsFunc(snapshot.Application.Spec.Policies, func(policy v1beta1.ApplicationPolicy) bool {
		def := render.FindPolicy(&snapshot.Definitions, policy.Type)
		return def != nil && def.ManageHealthCheck
	})
}

// sweep collects what a successful run no longer wants, and returns what is not gone yet.
func (p *pass) sweep(ctx context.Context) ([]live.Ref, error) {
	defer metrics.Since(metrics.Stages.WithLabelValues("sweep"), time.Now())
	if !workflow.Succeeded(p.app.Status.Workflow) {
		return nil, nil
	}
	return p.delivery.Sweep(ctx, p.confirm)
}
