package preflight

import (
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// addMistakes names what the present run is left with, and the next would fail for.
// If a run would start at once, its mistakes are among the takeover's errors.
func (s *Subject) addMistakes(app *v1beta1.Application, takeover diff.Takeover) {
	if !takeover.StartsRun {
		for _, mistake := range takeover.Output.Mistakes {
			s.addf(AtNextRun, "its next run would fail before it writes: %v", mistake)
		}
		for _, misspelt := range takeover.Output.Properties.Misspelt {
			s.addf(AtNextRun, "its next run would fail before it writes: %v", misspelt)
		}
	}
	if step := workflow.StepSkippedByError(app.Status.Workflow); step != "" {
		s.addf(AtNextRun, "step %q was skipped because its condition could not be evaluated; that would fail its next run", step)
	}
}
