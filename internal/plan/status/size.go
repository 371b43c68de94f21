package status

import (
	"maps"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

const (
	// maxMessageBytes bounds each message.
	maxMessageBytes = 600
	// fullMessages is how many steps and components keep their messages when a status is made smaller.
	fullMessages = 5
)

// Shorten keeps both ends of a long message: the server's errors quote the value first and give the cause last.
func Shorten(message string) string { return shortenTo(message, maxMessageBytes) }

func shortenTo(message string, limit int) string {
	const gap = " [...] "
	if len(message) <= limit {
		return message
	}
	if limit <= len(gap) {
		return ""
	}
	keep := (limit - len(gap)) / 2
	return strings.ToValidUTF8(message[:keep]+gap+message[len(message)-keep:], "")
}

// Size says how much of a status is stored. Each is tried when the one before it is too large for the server.
type Size int

// The sizes. Conditions, and the state of each step, are always stored.
const (
	Whole Size = iota
	// ShortMessages and NoMessages leave only the first few steps and components their whole messages and details.
	ShortMessages
	NoMessages
	// Smallest also leaves out the lists of objects and of healthy components, which the trackers have too.
	Smallest
)

// Reduce makes a status smaller. The status must be the caller's own copy.
func Reduce(status *v1beta1.ApplicationStatus, size Size) {
	if size == Whole {
		return
	}
	limit := 0
	if size == ShortMessages {
		limit = 100
	}
	reduceSteps(status.Workflow, limit)
	if size == Smallest {
		status.AppliedResources = nil
		status.Services = slices.DeleteFunc(status.Services, func(service v1beta1.ComponentStatus) bool { return service.Healthy })
		status.Services = status.Services[:min(len(status.Services), fullMessages)]
	}
	unhealthy := 0
	for i := range status.Services {
		service := &status.Services[i]
		if !service.Healthy && unhealthy < fullMessages {
			unhealthy++
			continue
		}
		service.Message = shortenTo(service.Message, limit)
		keepOwnDetails(service.Details)
		for j := range service.Traits {
			service.Traits[j].Message = shortenTo(service.Traits[j].Message, limit)
			keepOwnDetails(service.Traits[j].Details)
		}
	}
}

func keepOwnDetails(details map[string]string) {
	maps.DeleteFunc(details, func(key, _ string) bool { return key != inventory.DetailRevision && key != DetailRefused })
}

// reduceSteps leaves the steps that are suspended or skipped alone. Their messages are short, and part of their state.
func reduceSteps(run *v1beta1.WorkflowStatus, limit int) {
	if run == nil {
		return
	}
	kept := 0
	reduce := func(state *v1beta1.SubStepStatus) {
		switch {
		case state.Message == "", state.Phase == v1beta1.StepSkipped, state.Reason == v1beta1.StepReasonSuspend:
		case state.Phase != v1beta1.StepSucceeded && kept < fullMessages:
			kept++
		default:
			state.Message = shortenTo(state.Message, limit)
		}
	}
	for i := range run.Steps {
		reduce(&run.Steps[i].SubStepStatus)
		for j := range run.Steps[i].SubSteps {
			reduce(&run.Steps[i].SubSteps[j])
		}
	}
}
