package externalresource

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
)

// maxFailedPolls is how many polls in a row may fail before the operation is given up and the resource is observed instead.
// Some systems answer the poll of a failed operation with what looks like an outage, and would do so for ever.
const maxFailedPolls = 10

func (rc *reconciliation) poll(ctx context.Context) (time.Duration, error) {
	operation := *rc.object.Status.Operation
	progress, err := rc.provider.Poll(ctx, rc.request, operation)
	rc.countCall("poll", err)
	if err == nil {
		rc.state.failedPolls = 0
		return rc.advance(operation, progress)
	}
	rc.state.failedPolls++
	lost, failed := errors.Is(err, external.ErrOperationLost), external.Classify(err).Final
	pollAgain := !lost && !failed && rc.state.failedPolls < maxFailedPolls
	if pollAgain {
		return 0, err
	}
	rc.object.Status.Operation, rc.state.failedPolls, rc.mustSave = nil, 0, true
	if failed {
		if operation.Kind == extensions.OperationApply {
			rc.releaseIfAbsent(ctx)
		}
		return 0, err
	}
	// A lost operation leads to another write, whose operation may be lost in turn. The second loss stops that loop.
	rc.state.lostOperations++
	if rc.state.lostOperations > 1 {
		return 0, external.Invalid(extensions.ReasonOperationLost, "the outcome of its operations cannot be learnt: %v", err)
	}
	return rc.waitFor(reasonDuring(operation.Kind), "The operation is no longer known, so the resource is read again", 0), nil
}

// releaseIfAbsent gives up the claim if a failed operation has not created the resource.
func (rc *reconciliation) releaseIfAbsent(ctx context.Context) {
	if found, err := rc.observe(ctx); err == nil && !found.Exists {
		rc.releaseClaim()
	}
}

// advance records how far a write has come.
func (rc *reconciliation) advance(operation extensions.Operation, progress external.Progress) (time.Duration, error) {
	rc.mustSave = true
	if progress.Token != "" {
		operation.Token = progress.Token
		rc.object.Status.Operation = &operation
		return rc.waitFor(reasonDuring(operation.Kind), "An operation is under way", progress.After), nil
	}
	rc.object.Status.Operation = nil
	rc.states.pollBackoff.Forget(rc.state.key)
	if operation.Kind == extensions.OperationDelete {
		rc.state.deleted = true
		return external.Immediately, nil
	}
	return rc.applied(operation.Hash)
}

// waitFor reports work that is under way. No event cuts short a delay that the system has asked for.
func (rc *reconciliation) waitFor(reason, message string, asked time.Duration) time.Duration {
	rc.setReady(metav1.ConditionFalse, extensions.SeverityInfo, reason, message)
	if asked > 0 {
		rc.state.retryAfter = time.Now().Add(asked)
		return asked
	}
	return rc.states.pollBackoff.When(rc.state.key)
}

func reasonDuring(kind extensions.OperationKind) string {
	if kind == extensions.OperationDelete {
		return extensions.ReasonDeleting
	}
	return extensions.ReasonReconciling
}
