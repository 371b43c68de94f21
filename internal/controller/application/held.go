package application

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// holdDeletion warns that a mistake keeps objects which may be unwanted. What is wanted is no less ready for that.
func (p *pass) holdDeletion(message string) {
	policy.SetHeld(&p.app.Status, nil)
	p.setDeletionHeld(v1beta1.ReasonReconcileError, message)
}

func (p *pass) setDeletionHeld(reason v1beta1.ConditionReason, message string) {
	if p.stored.Conditions.Get(v1beta1.ConditionDeletionHeld).Message != shorten(message) {
		p.announce(corev1.EventTypeWarning, "DeletionHeld", message)
	}
	p.setCondition(v1beta1.ConditionDeletionHeld, corev1.ConditionTrue, reason, message)
}

// reportUnconfirmed lists in status the deletions that wait for a person, and returns the message about them.
func (p *pass) reportUnconfirmed(unconfirmed []*apply.UnconfirmedError) string {
	held := make([]policy.HeldDeletion, len(unconfirmed))
	for i, u := range unconfirmed {
		held[i] = policy.HeldDeletion{
			Cluster: u.Ref.Cluster, APIVersion: u.Ref.GVK().GroupVersion().String(), Kind: u.Ref.Kind,
			Namespace: u.Ref.Namespace, Name: u.Ref.Name, UID: u.UID, Reason: u.Reason,
		}
	}
	policy.SetHeld(&p.app.Status, held)
	if len(held) == 0 {
		p.app.Status.Conditions.Remove(v1beta1.ConditionDeletionHeld)
		return ""
	}
	count := "1 object waits"
	if len(held) > 1 {
		count = fmt.Sprintf("%d objects wait", len(held))
	}
	message := fmt.Sprintf("%s for confirmation: see mizzen confirm %s -n %s. %v", count, p.app.Name, p.app.Namespace, unconfirmed[0])
	p.setDeletionHeld(v1beta1.ReasonUnconfirmed, message)
	return message
}

// noteUnconfirmed remembers the held deletions that a step has failed for, since it is not tried in every reconcile.
func (p *pass) noteUnconfirmed(step string, err error) {
	delete(p.memory.unconfirmed, step)
	if !apply.IsUnconfirmed(err) {
		return
	}
	if p.memory.unconfirmed == nil {
		p.memory.unconfirmed = map[string]error{}
	}
	p.memory.unconfirmed[step] = err
}

// unconfirmedOutsidePruning returns the held deletions that steps and repair wait for.
func (p *pass) unconfirmedOutsidePruning(repairErr error) []*apply.UnconfirmedError {
	errs := []error{repairErr}
	if len(p.memory.unconfirmed) > 0 {
		states := workflow.States(p.app.Status.Workflow)
		maps.DeleteFunc(p.memory.unconfirmed, func(step string, _ error) bool { return states[step].Reason != v1beta1.StepReasonExecute })
		for _, step := range slices.Sorted(maps.Keys(p.memory.unconfirmed)) {
			errs = append(errs, p.memory.unconfirmed[step])
		}
	}
	return apply.UnconfirmedIn(errors.Join(errs...))
}
