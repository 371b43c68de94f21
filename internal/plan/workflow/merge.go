package workflow

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Merge returns the status to store after someone else has written the Application. Both ours and theirs started
// from base. What a command line did wins, except that a step that has succeeded stays so: it must not run again.
func Merge(base, ours, theirs *v1beta1.WorkflowStatus) *v1beta1.WorkflowStatus {
	if equality.Semantic.DeepEqual(base, theirs) {
		return ours
	}
	if !isSameRun(ours, theirs) {
		return theirs
	}
	merged, was := theirs.DeepCopy(), States(base)
	positions := make(map[string]int, len(merged.Steps))
	for i, step := range merged.Steps {
		positions[step.Name] = i
	}
	newlySucceeded := func(state v1beta1.SubStepStatus) bool {
		return state.Phase == v1beta1.StepSucceeded && was[state.Name].Phase != v1beta1.StepSucceeded
	}
	for _, step := range ours.Steps {
		i, listed := positions[step.Name]
		switch {
		case newlySucceeded(step.SubStepStatus) && listed:
			merged.Steps[i] = *step.DeepCopy()
		case newlySucceeded(step.SubStepStatus):
			merged.Steps = append(merged.Steps, *step.DeepCopy())
		case listed:
			merged.Steps[i].SubSteps = mergeMembers(merged.Steps[i].SubSteps, step.SubSteps, newlySucceeded)
		}
	}
	merged.ContextBackend = ours.ContextBackend
	return merged
}

func mergeMembers(theirs, ours []v1beta1.SubStepStatus, newlySucceeded func(v1beta1.SubStepStatus) bool) []v1beta1.SubStepStatus {
	positions := make(map[string]int, len(theirs))
	for i, member := range theirs {
		positions[member.Name] = i
	}
	for _, member := range ours {
		if i, listed := positions[member.Name]; newlySucceeded(member) && listed {
			theirs[i] = member
		} else if newlySucceeded(member) {
			theirs = append(theirs, member)
		}
	}
	return theirs
}

func isSameRun(a, b *v1beta1.WorkflowStatus) bool {
	return a != nil && b != nil && a.AppRevision == b.AppRevision && a.StartTime.Equal(&b.StartTime)
}
