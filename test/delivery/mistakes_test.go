package delivery_test

import (
	"testing"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestAMistakeInAStepOrAPolicyFailsTheRunBeforeItWrites(t *testing.T) {
	s := newScene(t)
	const toProd = `{name: deploy, type: deploy, properties: {policies: [prod]}}`
	for name, tc := range map[string]struct {
		steps   []string
		policy  []v1beta1.ApplicationPolicy
		message string
	}{
		"policy for policies": {
			steps:   []string{`{name: deploy, type: deploy, properties: {policy: [prod]}}`},
			message: `step "deploy" failed: properties.policy: unknown property; did you mean "policies"?`,
		},
		"in a later step": {steps: []string{toProd, `{name: soak, type: suspend, properties: {duraton: 1s}}`}, message: "properties.duraton"},
		"in a policy":     {steps: []string{toProd}, policy: []v1beta1.ApplicationPolicy{policyOf("apply-once", "{enabled: true}")}, message: `policy "apply-once": unknown property "enabled"`},
		"in an approval's condition": {
			steps:   []string{`{name: approve, type: suspend, if: 'context.namespce == "prod"'}`, toProd},
			message: `step "approve" failed: if: context has no field "namespce"; did you mean "namespace"?`,
		},
	} {
		s.run(name, func(s *scene) {
			prod := namedPolicy("prod", "topology", "{namespace: "+env.Namespace(s.T)+"}")
			app := s.deliverApp(inSteps(withPolicies(s.app("app", note("note", "one")), prod), toProd))
			placed := s.list(usualKinds, ownerLabels(app))
			next := inSteps(withPolicies(s.app("app", note("note", "two")), append(tc.policy, prod)...), tc.steps...)
			env.Update(s, app, func() { app.Spec = next.Spec })
			s.waitStatus(app, "the run to end", func() bool { return app.Status.Workflow.Finished && app.Status.Workflow.AppRevision == "app-v2" })
			s.settle()
			s.equal("the objects", placed, s.list(usualKinds, ownerLabels(app)))
			s.equal("the phase", v1beta1.PhaseWorkflowFailed, app.Status.Phase)
			s.waitMessage(app, tc.message)
		})
	}

	s.run("the command line says so beforehand", func(s *scene) {
		file := s.manifestFile(inSteps(s.app("app", note("note", "")), `{name: deploy, type: deploy, properties: {policy: [prod]}}`))
		s.diff(2, file).complains(`did you mean "policies"`)
		s.mizzen("render", "-f", file).exits(1).complains(`app.yaml:\d+: error: step "deploy": properties.policy: unknown property`)
	})

	s.run("a misspelt garbage-collect rule costs no object when the Application is deleted", func(s *scene) {
		app := s.deliver("app", note("note", ""))
		kept := read(s, s.configMap("note"))
		s.rewrite(app, []v1beta1.ApplicationPolicy{ruleFor(gc, "note", "stratgy: never")}, note("note", ""))
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
		s.delete(app)
		s.waitMessage(app, "nothing is deleted until")
		s.requireKept(kept)
		s.rewrite(app, []v1beta1.ApplicationPolicy{ruleFor(gc, "note", "strategy: never")}, note("note", ""))
		s.waitRemoved(app)
		s.requireReleased(kept)
	})
}

func TestNoApprovalIsSkipped(t *testing.T) {
	s := newScene(t)
	const deployIfNamed = `{name: deploy, type: deploy, if: 'context.appName == "app"'}`
	submit := func(s *scene, steps ...string) *v1beta1.Application {
		app := inSteps(s.app("app", note("note", "")), steps...)
		app.Labels["tier"] = "prod"
		s.create(app)
		return app
	}
	waitEnd := func(s *scene, app *v1beta1.Application) {
		s.waitStatus(app, "the run to end", func() bool { return app.Status.Workflow != nil && app.Status.Workflow.Finished })
	}

	for name, condition := range map[string]string{
		"a label that is absent": `context.appLabels.teir == "prod"`,
		"no boolean":             `context.appLabels.tier`,
		"a step not yet reached": `status.deploy.succeeded`,
	} {
		s.run("a condition fails on "+name, func(s *scene) {
			app := submit(s, `{name: approve, type: suspend, if: '`+condition+`'}`, deployIfNamed)
			waitEnd(s, app)
			s.equal("the steps", map[string]string{"approve": "failed Condition", "deploy": "skipped Skip"}, stepEndings(app))
			s.waitMessage(app, `step "approve" failed: its condition cannot be evaluated`)
			s.equal("the objects", []string{}, s.owned(app))
		})
	}

	s.run("a condition fails on a misspelt output", func(s *scene) {
		s.stepType("tier", `tier: "prod"`)
		app := submit(s, `{name: ask, type: tier, outputs: [{name: tier, valueFrom: teir}]}`,
			`{name: tested, type: tier, inputs: [{from: tier}], if: 'inputs.tier == null'}`,
			`{name: approve, type: suspend, inputs: [{from: tier}], if: 'inputs.tier == "prod"'}`, deployIfNamed)
		waitEnd(s, app)
		s.equal("the steps", map[string]string{"ask": "succeeded", "tested": "succeeded", "approve": "failed Condition", "deploy": "skipped Skip"}, stepEndings(app))
	})

	s.run("tests for absence work", func(s *scene) {
		s.stepType("echo", echoStep)
		app := submit(s,
			`{name: there, type: echo, if: 'context.appLabels.tier != _|_'}`,
			`{name: not-there, type: echo, if: 'context.appLabels["env"] != _|_'}`,
			`{name: absent, type: echo, if: 'context.appLabels.env == _|_ && parameter.any == _|_ && status.last == _|_'}`,
			`{name: guarded, type: echo, if: 'context.appLabels.env != _|_ && context.appLabels.env == "prod"'}`,
			`{name: either, type: echo, if: '!(context.appLabels.env != _|_) || strings.HasPrefix(context.appLabels.env, "p")'}`,
			`{name: defaulted, type: echo, if: '(*context.appLabels.env | "dev") == "dev"'}`,
			`{name: no-reason, type: echo, if: 'status.there.reason == "Timeout"'}`,
			`{name: last, type: echo, if: status.not-there.skipped}`)
		waitEnd(s, app)
		s.equal("the steps", map[string]string{
			"there": "succeeded", "not-there": "skipped Skip", "absent": "succeeded", "guarded": "skipped Skip", "either": "succeeded",
			"defaulted": "succeeded", "no-reason": "skipped Skip", "last": "succeeded",
		}, stepEndings(app))
	})

	s.run("terminating at an approval stops a step that has a condition", func(s *scene) {
		app := submit(s, `{name: approve, type: suspend}`, deployIfNamed)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.mizzen("workflow", "terminate", "app").exits(0)
		s.waitPhase(app, v1beta1.PhaseWorkflowTerminated)
		s.equal("the objects", []string{}, s.owned(app))
	})

	app := submit(s, `{name: soak, type: suspend, properties: {duration: 1h}}`, `{name: deploy, type: deploy}`)
	s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
	s.mizzen("workflow", "suspend", "app").exits(0)
	// The hour is made to have passed, so that the test need not win a race against the timer.
	s.whileStopped(func() {
		context := s.configMap("workflow-app-context")
		env.Update(s, context, func() {
			context.Data[stepOf(app, "soak").ID+".resumeTimeStamp"] = time.Now().Add(-time.Minute).Format(time.RFC3339)
		})
	})
	s.annotate(app, "looked-at", "again")
	s.settle()
	s.equal("the objects after the timer", []string{}, s.owned(app))
	s.mizzen("status", "app").exits(0).prints("suspended by hand")
	s.mizzen("workflow", "resume", "app").exits(0)
	s.waitRunning(app)
	s.equal("the objects after a resume", []string{"ConfigMap/note"}, s.owned(app))
}
