package delivery_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestAGroupThatTimesOutKeepsTheLastCause(t *testing.T) {
	s := newScene(t)
	app := s.submitFlow(`steps: [{name: group, type: step-group, timeout: 1h, subSteps: [{name: web, type: apply-component, properties: {component: web}}]}]`,
		web("web", "web:typo"))
	s.failToPull("web", "web:typo")
	s.waitStatus(app, "the cause in the step", func() bool { return strings.Contains(stepOf(app, "web").Message, "ImagePullBackOff") })
	cause := stepOf(app, "web").Message

	// A short timeout could end before the cause is known, so the group's start is moved back instead.
	s.whileStopped(func() {
		env.UpdateStatus(s, app, func() { app.Status.Workflow.Steps[0].FirstExecuteTime = metav1.NewTime(time.Now().Add(-2 * time.Hour)) })
	})
	s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
	s.equal("the step's message", "timed out after 1h; last state: "+cause, stepOf(app, "web").Message)
	s.equal("the run's message", `step "group" failed: timed out after 1h; last state: step "web": `+cause, app.Status.Workflow.Message)
}
