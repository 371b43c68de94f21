package health

import (
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
)

// These are vela-core's messages for a stage that has not started. Dashboards match on them.
const (
	waitingForStage     = "waiting for previous stage healthy"
	waitingForComponent = "⏳ Waiting for component to be healthy"
)

// ReadyFor reports whether all that comes before a stage is healthy in a component's status.
func ReadyFor(stage v1beta1.Stage, defs *v1beta1.Definitions, component v1beta1.Component, status v1beta1.ComponentStatus) bool {
	if stage == v1beta1.StagePreDispatch {
		return true
	}
	awaitsWorkload := stage == v1beta1.StagePostDispatch && !status.WorkloadHealthy
	if awaitsWorkload || len(status.Traits) != len(component.Traits) {
		return false
	}
	for i, trait := range component.Traits {
		own := render.StageOf(defs, trait.Type)
		comesBefore := own != stage && own != v1beta1.StagePostDispatch
		if comesBefore && !status.Traits[i].Healthy {
			return false
		}
	}
	return true
}

// markPending reports the stages that have not started as waiting. Their objects do not exist yet, so their health policies
// would report a misleading failure.
func markPending(in *Input, status *v1beta1.ComponentStatus) {
	var held bool
	for _, stage := range []v1beta1.Stage{v1beta1.StageDefaultDispatch, v1beta1.StagePostDispatch} {
		applied := slices.ContainsFunc(in.Objects, func(o Object) bool { return render.StageOfObject(in.Definitions, in.Component, o.Trait) == stage })
		if applied || ReadyFor(stage, in.Definitions, in.Component, *status) {
			continue
		}
		message := waitingForComponent
		if stage == v1beta1.StageDefaultDispatch {
			message, held = waitingForStage, true
			status.WorkloadHealthy, status.Message, status.Details = false, "", nil
		}
		for i, trait := range in.Component.Traits {
			if render.StageOf(in.Definitions, trait.Type) == stage {
				status.Traits[i] = v1beta1.TraitStatus{Type: status.Traits[i].Type, Pending: true, Message: message}
			}
		}
	}
	if held && firstTraitMessage(status.Traits) == "" {
		status.Message = waitingForStage
	}
}

func firstTraitMessage(traits []v1beta1.TraitStatus) string {
	for _, trait := range traits {
		if !trait.Pending && trait.Message != "" {
			return trait.Message
		}
	}
	return ""
}
