package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func (s *scene) waitCondition(app *v1beta1.Application, condition v1beta1.ConditionType, reason v1beta1.ConditionReason, texts ...string) {
	s.Helper()
	s.waitStatus(app, fmt.Sprintf("the condition %s with the reason %q and %q", condition, reason, texts), func() bool {
		found := app.Status.Conditions.Get(condition)
		return found.Reason == reason && containsAll(found.Message, texts)
	})
}

func TestHealthCoversWhatIsServingWhileARunWaits(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app", web("web", "web:1"))
	env.Update(s, app, func() {
		inSteps(app, "{name: approve, type: suspend}", stepDelivering("web")).Spec.Components = []v1beta1.Component{web("web", "web:2")}
	})
	s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
	s.mizzen("list").exits(0).prints(`^app +suspended +1/1 `)

	env.SetDeploymentReady(s, s.namespace, "web", false)
	s.waitComponentMessage(app, "0/1")
	s.waitMessage(app, `step "approve" is suspended`, `component "web" of revision app-v1 is not healthy`)
	s.waitEvent(app, corev1.EventTypeWarning, "Unhealthy", `component "web" of revision app-v1`)
	s.mizzen("list", "-o", "wide").exits(0).prints(`^app +suspended +0/1 .*component "web" of revision app-v1 is not healthy`)
	testenv.Eventually(s, "the gauge", func() error { return atLeast(s.manager.Metrics(s).Sum("mizzen_applications_unhealthy"), 1) })

	env.SetDeploymentReady(s, s.namespace, "web", true)
	s.waitEvent(app, corev1.EventTypeNormal, "Recovered", `component "web"`)
	s.requireQuiet()
	s.resume(app)
	s.waitRunning(app)
	s.equal("entries in status.services", 1, len(app.Status.Services))
	s.equal("their details", map[string]string(nil), app.Status.Services[0].Details)
}

func TestFieldsThatHaveNoEffect(t *testing.T) {
	s := newScene(t)
	s.run("a misspelt property fails the run", func(s *scene) {
		app := s.deliver("app", web("web", "web:1", trait("scaler", "{replicas: 4}")))
		before := read(s, s.deployment("web"))
		s.edit(app, web("web", "web:2", trait("scaler", "{replcas: 4}")))
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
		s.waitMessage(app, `replcas: unknown property; did you mean "replicas"?`)
		s.requireUntouched(before)
	})
	s.run("any other unknown property is a condition", func(s *scene) {
		app := s.deliver("app", web("web", "web:1", trait("scaler", "{colour: red}")))
		s.waitCondition(app, v1beta1.ConditionFieldsIgnored, v1beta1.ReasonUnknownProperty, `trait "scaler"`, "colour")
		s.mizzen("status", "app").exits(0).prints("colour: unknown property")
		s.release(app, web("web", "web:1"))
		s.waitCondition(app, v1beta1.ConditionFieldsIgnored, "")
	})
	s.run("so is a field that the server drops", func(s *scene) {
		app := s.deliver("app", objects("web", deployment("web", "nodeSelecter: {disk: ssd}, "+oneContainer)))
		s.waitCondition(app, v1beta1.ConditionFieldsIgnored, v1beta1.ReasonDroppedField, "Deployment", "spec.template.spec.nodeSelecter")
		s.mizzen("status", "app").exits(0).prints("nodeSelecter")
		s.release(app, objects("web", deployment("web", oneContainer)))
		s.waitCondition(app, v1beta1.ConditionFieldsIgnored, "")
	})
}

// failToCreatePods stands in for the Deployment controller when a quota refuses its pods.
func (s *scene) failToCreatePods(name string) {
	s.Helper()
	deployment := s.deployment(name)
	env.WaitFor(s, deployment, "the Deployment", func() bool { return true })
	env.UpdateStatus(s, deployment, func() {
		deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Conditions: []appsv1.DeploymentCondition{{
			Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: "exceeded quota: pods",
		}}}
	})
}

func TestTheCauseOfMissingPodsIsNamed(t *testing.T) {
	s := newScene(t)
	s.run("in status and in events", func(s *scene) {
		app := s.deliver("app", web("web", "web:1"))
		s.failToCreatePods("web")
		s.waitCondition(app, v1beta1.ConditionReady, v1beta1.ReasonUnhealthy, "FailedCreate: exceeded quota: pods")
		s.waitEvent(app, corev1.EventTypeWarning, "Unhealthy", "exceeded quota")
		s.makeAvailable("web")
		s.waitEvent(app, corev1.EventTypeNormal, "Recovered", "exceeded quota")
	})
	s.run("after a step's time-out", func(s *scene) {
		app := s.submitFlow("{steps: [{name: web, type: apply-component, timeout: 1h, properties: {component: web}}]}", web("web", "web:1"))
		s.failToCreatePods("web")
		s.waitStatus(app, "the cause in the step", func() bool { return strings.Contains(stepOf(app, "web").Message, "exceeded quota") })
		env.UpdateStatus(s, app, func() { app.Status.Workflow.Steps[0].FirstExecuteTime = metav1.Unix(1, 0) })
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
		s.waitCondition(app, v1beta1.ConditionReady, v1beta1.ReasonWorkflowFailed, "exceeded quota")
	})
	s.run("of a workload that is not the component's first object", func(s *scene) {
		app := s.submit("app", objects("shop", configMap("settings", "{}"), deployment("web", oneContainer)))
		s.failToPull("web", "web")
		s.waitMessage(app, "pod web-pod: ImagePullBackOff")
	})
}

// The spec takes most of the 1.5 MiB that etcd stores of an object, and the server's refusals would take the rest.
func TestAStatusThatIsTooLargeIsShortened(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app", note("card", "one"))
	refused := make([]v1beta1.Component, 400)
	for i := range refused {
		name := fmt.Sprint("note-", i)
		refused[i] = objects(name, configMap(name, "{"+strings.Repeat("no key ", 140)+": x, "+strings.Repeat("nor this ", 110)+": x, text: "+strings.Repeat("x", 1200)+"}"))
	}
	s.edit(app, refused...)
	s.waitCondition(app, v1beta1.ConditionReady, v1beta1.ReasonProgressing, `step "note-0" failed`, "is invalid")
	s.equal("steps in status", len(refused), len(app.Status.Workflow.Steps))
	if first, last := stepOf(app, "note-0").Message, stepOf(app, "note-399").Message; len(last) >= len(first)/2 {
		t.Errorf("the last step's message has %d bytes, and the first one's %d", len(last), len(first))
	}
}

func TestAReadOnlyObjectOfAFinishedDeployStepIsWatched(t *testing.T) {
	s := newScene(t)
	theirs := s.foreignNote("note", nil)
	app := withPolicies(s.app("app", objects("theirs", configMap("note", "{}"))), ruleFor("read-only", "note", ""))
	s.deliverApp(inSteps(app, "{name: deploy, type: deploy, properties: {policies: []}}"))
	s.settle()
	s.delete(theirs)
	s.waitCondition(app, v1beta1.ConditionReady, v1beta1.ReasonUnhealthy, "note is missing")
}

func TestALongNameWorksPastItsTenthRevision(t *testing.T) {
	all := cases{}
	// The name of a revision first passes 63 characters at the tenth for one, and at the first for the other.
	for length, revisions := range map[int]int{60: 11, 63: 2} {
		all[fmt.Sprint(length, " characters")] = func(s *scene) {
			app := s.deliver(strings.Repeat("a", length), note("card", "1"))
			for i := 2; i <= revisions; i++ {
				s.release(app, note("card", fmt.Sprint(i)))
			}
			s.equal("the revision", fmt.Sprint(app.Name, "-v", revisions), app.Status.LatestRevision.Name)
			s.requireRecreated(s.configMap("card"))
			s.requireQuiet()
			s.remove(app)
		}
	}
	newScene(t).together(all)
}
