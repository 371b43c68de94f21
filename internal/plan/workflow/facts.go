package workflow

import "mizzen.dev/mizzen/api/core/v1beta1"

// ConditionAlways is the "if" of a step that runs whatever came before it.
const ConditionAlways = "always"

// Facts is what a condition sees of another step.
type Facts struct {
	v1beta1.SubStepStatus
	// Reason and Message are there even when empty, so that comparing them is no error.
	Reason  v1beta1.StepReason `json:"reason"`
	Message string             `json:"message"`

	Succeeded          bool `json:"succeeded"`
	Failed             bool `json:"failed"`
	Skipped            bool `json:"skipped"`
	Timeout            bool `json:"timeout"`
	FailedAfterRetries bool `json:"failedAfterRetries"`
	Terminate          bool `json:"terminate"`
}

// FactsOf returns a step's state as conditions see it.
func FactsOf(state v1beta1.SubStepStatus) Facts {
	return Facts{
		SubStepStatus: state, Reason: state.Reason, Message: state.Message,

		Succeeded:          state.Phase == v1beta1.StepSucceeded,
		Failed:             state.Phase == v1beta1.StepFailed,
		Skipped:            state.Phase == v1beta1.StepSkipped,
		Timeout:            state.Reason == v1beta1.StepReasonTimeout,
		FailedAfterRetries: state.Reason == v1beta1.StepReasonFailedAfterRetries,
		Terminate:          state.Reason == v1beta1.StepReasonTerminate,
	}
}
