package application

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// releasePolicy returns what the run's release policy asks for. A faulty one has stopped the revision from being made.
func (p *pass) releasePolicy() policy.Release {
	release, _ := policy.ReleaseOf(p.delivery.Revision.Snapshot.Application.Spec.Policies)
	return release
}

// enforceDeadline fails a run that has had its time. It comes after the steps, so that they have had a last look.
// obstacle is what has kept them from that, if anything.
func (p *pass) enforceDeadline(plan *workflow.Plan, run *v1beta1.WorkflowStatus, obstacle error) {
	limit := p.releasePolicy().Deadline
	if limit == 0 || run.Finished {
		return
	}
	// The start is stored in whole seconds, so the run gets the benefit of the doubt.
	if deadline := run.StartTime.Add(limit + time.Second); time.Now().Before(deadline) {
		p.wakeAt(deadline)
		return
	}
	message := fmt.Sprintf("the run passed its deadline of %s", limit)
	if obstacle != nil {
		message = shorten(message + ": " + obstacle.Error())
	}
	plan.Expire(run, p.now, message)
}

func isRolledBack(status *v1beta1.ApplicationStatus) bool {
	return status.Conditions.Get(v1beta1.ConditionRolledBack).Status == corev1.ConditionTrue
}

// rollBack turns the delivery back to the last good revision after a failed run, if the policy asks for that. The good
// run's tracker becomes the current one, so repair restores its objects and the sweep removes what only the failed run made.
func (p *pass) rollBack(ctx context.Context) error {
	run := p.app.Status.Workflow
	if run == nil || !run.Finished || run.Phase != v1beta1.WorkflowFailed || !p.releasePolicy().Rollback {
		p.app.Status.Conditions.Remove(v1beta1.ConditionRolledBack)
		return nil
	}
	good, err := p.lastGoodRevision(ctx)
	if err != nil {
		return err
	}
	if good == nil {
		p.setCondition(v1beta1.ConditionRolledBack, corev1.ConditionFalse, v1beta1.ReasonNoGoodRevision, "No earlier revision that succeeded is still deployed.")
		return nil
	}
	if !isRolledBack(p.stored) {
		if moves, err := p.moves(ctx); err != nil {
			return err
		} else if len(moves) > 0 {
			p.setCondition(v1beta1.ConditionRolledBack, corev1.ConditionFalse, v1beta1.ReasonStateMoved,
				fmt.Sprintf("%s has been released on cluster %s, and a rollback would lose it.", moves[0].StateObject, moves[0].From))
			return nil
		}
	}
	message := fmt.Sprintf("Rolled back from %s to %s, because %s", p.delivery.Run.Revision, good.Ref.Name, run.Message)
	p.setCondition(v1beta1.ConditionRolledBack, corev1.ConditionTrue, v1beta1.ReasonWorkflowFailed, message)
	if !isRolledBack(p.stored) {
		// Status comes first: a run that seemed unfinished would go on to record its objects in the good run's tracker.
		p.announce(corev1.EventTypeWarning, "RolledBack", message)
		p.wakeAt(time.Now())
		return nil
	}
	if err := p.recordRun(ctx, p.delivery.Revision, run); err != nil {
		return err
	}
	if err := p.delivery.TurnBack(ctx, good); err != nil {
		return err
	}
	p.rolledBack, p.plan = true, nil
	return nil
}

// lastGoodRevision returns the newest earlier revision that succeeded and still has its tracker, or nil.
func (p *pass) lastGoodRevision(ctx context.Context) (*revision.Revision, error) {
	stored, err := p.revisions.Of(ctx, client.ObjectKeyFromObject(p.app))
	if err != nil {
		return nil, err
	}
	for _, t := range p.delivery.Ledger.All() {
		i := slices.IndexFunc(stored, func(object *v1beta1.ApplicationRevision) bool {
			return object.Name == t.Revision() && object.Status.Succeeded
		})
		if i >= 0 && t.IsWhole() && t.Revision() != p.delivery.Run.Revision {
			return revision.Open(stored[i], p.options.Limits.DecompressedBytes)
		}
	}
	return nil, nil
}
