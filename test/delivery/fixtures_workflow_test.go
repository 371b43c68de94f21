package delivery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/workflow"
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
	app.Spec.Workflow = nil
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

// stepType creates a WorkflowStepDefinition in the scene's namespace.
func (s *scene) stepType(name, template string) {
	s.Helper()
	definition := &v1beta1.WorkflowStepDefinition{ObjectMeta: s.meta(name)}
	definition.Spec.Schematic = &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}}
	s.create(definition)
}

// submitFlow creates the Application "app" with a workflow in YAML.
func (s *scene) submitFlow(text string, components ...v1beta1.Component) *v1beta1.Application {
	s.Helper()
	app := withWorkflow(s.app("app", append([]v1beta1.Component{}, components...)...), text)
	s.create(app)
	return app
}

// stepEndings returns the phase and reason of each step and sub-step.
func stepEndings(app *v1beta1.Application) map[string]string {
	endings := map[string]string{}
	for name, state := range workflow.States(app.Status.Workflow) {
		endings[name] = strings.TrimSpace(fmt.Sprint(state.Phase, " ", state.Reason))
	}
	return endings
}

// hitCounter is a loopback server that answers each request with its number.
type hitCounter struct {
	url  string
	hits atomic.Int64
}

func (s *scene) hitCounter() *hitCounter {
	c := &hitCounter{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.hits.Add(1)) }))
	s.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// post is CUE for a field of that name which calls the counter.
func (c *hitCounter) post(field string) string {
	return fmt.Sprintf("%s: http.#HTTPDo & {$params: {method: \"POST\", url: %q}}\n", field, c.url)
}

const (
	// echoStep offers its parameter to outputs, and does nothing.
	echoStep = `parameter: {...}`
	failStep = `import "vela/builtin"
fail: builtin.#Fail & {$params: message: "no good"}
verdict: "rejected"`
)

func yamlInto[T any](text string, into *T) error { return yaml.UnmarshalStrict([]byte(text), into) }
