package application

import (
	"errors"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// stage is a point at which a pass can be kept from following the spec, with how status shows that.
type stage struct {
	phase     v1beta1.Phase
	condition v1beta1.ConditionType
	event     string
}

var (
	stageStart    = stage{v1beta1.PhaseStarting, v1beta1.ConditionSynced, "FailedParse"}
	stageParse    = stage{v1beta1.PhaseRendering, v1beta1.ConditionParsed, "FailedParse"}
	stageRevision = stage{v1beta1.PhaseRendering, v1beta1.ConditionRevision, "FailedRevision"}
	stagePolicy   = stage{v1beta1.PhaseGeneratingPolicy, v1beta1.ConditionPolicy, "FailedApply"}
	stageRun      = stage{v1beta1.PhaseRunningWorkflow, v1beta1.ConditionWorkflow, "FailedWorkflow"}
)

// invalidError is a fault that only an edit can mend, so the pass is not retried.
type invalidError struct{ message string }

func (e *invalidError) Error() string { return e.message }

// blockage is the error that stopped a pass at a stage. Nil means that none did.
type blockage struct {
	stage
	err error
}

func blockedAt(stage stage, err error) *blockage {
	if err == nil {
		return nil
	}
	return &blockage{stage, err}
}

func (b *blockage) cause() error {
	if b == nil {
		return nil
	}
	return b.err
}

// retryable returns the error unless only an edit can help. Applications and definitions are watched, so an edit is noticed.
func (b *blockage) retryable() error {
	_, missing := errors.AsType[*catalog.NotFoundError](b.cause())
	_, invalid := errors.AsType[*render.InvalidError](b.cause())
	if missing || apply.IsTooLarge(b.cause()) || invalid || isSlow(b.cause()) {
		return nil
	}
	return unlessInvalid(b.cause())
}
