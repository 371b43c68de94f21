package health

import (
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
)

// What vela-core says of a stage that has not come yet. Dashboards match on these.
const (
	waitingForStage     = "waiting for previous stage healthy"
	waitingForComponent = "⏳ Waiting for component to be healthy"
)

// ReadyFor reports whether all that comes before a stage is healthy in a component's status.
func ReadyFor(stage v1beta1.Stage, defs *v1beta1.Definitions, component v1beta1.Component, status v1beta1.ComponentStatus) bool {
	if stage == v1beta1.StagePreDispatch {
		return true
	}
	if len(status.Traits) != len(component.Traits) || stage == v1beta1.StagePostDispatch && !status.WorkloadHealthy {
		return false
	}
	for i, trait := range component.Traits {
		own := render.StageOf(defs, trait.Type)
		if before := own != stage && own != v1beta1.StagePostDispatch; before && !status.Traits[i].Healthy {
			return false
		}
	}
	return true
}

// markPending shows the stages that are held back as waiting, not as failing the health policies that found no objects.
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
