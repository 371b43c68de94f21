package delivery_test

import (
	"fmt"

	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/workflow"
)

func policyOf(policyType, parameters string) v1beta1.ApplicationPolicy {
	return v1beta1.ApplicationPolicy{Name: policyType, Type: policyType, Properties: properties(parameters)}
}

func withPolicies(app *v1beta1.Application, policies ...v1beta1.ApplicationPolicy) *v1beta1.Application {
	app.Spec.Policies = policies
	return app
}

// withWorkflow sets spec.workflow from YAML.
func withWorkflow(app *v1beta1.Application, text string) *v1beta1.Application {
	if err := yaml.UnmarshalStrict([]byte(text), &app.Spec.Workflow); err != nil {
		panic(fmt.Sprintf("fixture %s: %v", text, err))
	}
	return app
}

// stepOf returns the state of a step or sub-step as last read.
func stepOf(app *v1beta1.Application, name string) v1beta1.SubStepStatus {
	return workflow.States(app.Status.Workflow)[name]
}

func (s *scene) waitStep(app *v1beta1.Application, name string, phase v1beta1.StepPhase) v1beta1.SubStepStatus {
	s.Helper()
	s.waitStatus(app, fmt.Sprintf("step %s to be %s", name, phase), func() bool { return stepOf(app, name).Phase == phase })
	return stepOf(app, name)
}

// resume writes to status what KubeVela's command line does.
func (s *scene) resume(app *v1beta1.Application) {
	s.Helper()
	wake := func(state *v1beta1.SubStepStatus) {
		if state.Phase == v1beta1.StepSuspending {
			state.Phase = v1beta1.StepRunning
		}
	}
	env.UpdateStatus(s, app, func() {
		run := app.Status.Workflow
		run.Suspend = false
		for i := range run.Steps {
			wake(&run.Steps[i].SubStepStatus)
			for j := range run.Steps[i].SubSteps {
				wake(&run.Steps[i].SubSteps[j])
			}
		}
	})
}
