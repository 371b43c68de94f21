package delivery_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// defineStaged makes a trait of one ConfigMap, named after it, which is healthy unless someone sets its key "hold".
func (s *scene) defineStaged(name string, stage v1beta1.Stage, text string) {
	s.create(&v1beta1.TraitDefinition{ObjectMeta: s.meta(name), Spec: v1beta1.TraitDefinitionSpec{
		Stage: stage,
		Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: fmt.Sprintf(
			`outputs: note: {apiVersion: "v1", kind: "ConfigMap", metadata: name: %q, data: text: %s}`, name, text)}},
		Status: &v1beta1.StatusSnippets{HealthPolicy: `isHealth: context.outputs.note.data.text != "hold" || context.outputs.note.data.go != _|_`},
	}})
}

func TestStagesAndObjectPolicies(t *testing.T) {
	newScene(t).together(cases{
		"stages wait for each other": func(s *scene) {
			s.defineStaged("before", v1beta1.StagePreDispatch, `"hold"`)
			s.defineStaged("later", v1beta1.StagePostDispatch, `"\(context.output.status.readyReplicas) ready"`)
			staged := func(image string) v1beta1.Component {
				return web("web", image, trait("later", "{}"), trait("before", "{}"))
			}
			app := s.submit("app", staged("web:1"))
			s.waitMessage(app, "waiting for previous stage healthy")
			s.settle()
			s.equal("objects in the first stage", []string{"ConfigMap/before"}, s.owned(app))

			s.patch(s.configMap("before"), `{"data":{"go":"yes"}}`)
			s.waitMessage(app, "Ready:0/1")
			s.equal("objects in the second stage", []string{"ConfigMap/before", "Deployment/web", "Service/web"}, s.owned(app))
			s.equal("the late trait", v1beta1.TraitStatus{Type: "later", Pending: true, Message: "⏳ Waiting for component to be healthy"}, app.Status.Services[0].Traits[0])

			s.waitRunning(app)
			s.equal("the late trait's text", "1 ready", s.text("later"))
			s.requireQuiet()

			late := read(s, s.configMap("later"))
			s.release(app, staged("web:2"))
			s.requireKept(late)

			workload := read(s, s.deployment("web"))
			env.Update(s, workload, func() { workload.Spec.Replicas = new(int32(3)) })
			env.SetDeploymentReady(s, s.namespace, "web", true)
			s.waitText("later", "3 ready")
			s.remove(app)
		},
		"a mistake in a late trait fails the run before anything is applied": func(s *scene) {
			s.defineStaged("later", v1beta1.StagePostDispatch, "parameter.text}\nparameter: {text: string")
			app := s.submit("app", web("web", "web:1", trait("later", "{text: 1}")))
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.waitMessage(app, `component "web", trait "later": text: expected string, got 1`)
			s.equal("objects", []string{}, s.owned(app))
		},
		"a policy's object is applied, kept and collected": func(s *scene) {
			s.create(&v1beta1.PolicyDefinition{ObjectMeta: s.meta("memo"), Spec: v1beta1.PolicyDefinitionSpec{
				ManageHealthCheck: true,
				Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{
					Template: `output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}` + "\nparameter: text: string"}},
			}})
			app := s.app("app", web("web", "web:1"))
			app.Spec.Policies = []v1beta1.ApplicationPolicy{{Name: "web", Type: "memo", Properties: properties(`{text: one}`)}}
			s.deliverApp(app)
			s.equal("the policy's text", "one", s.text("web"))
			s.requireQuiet()
			s.requireRecreated(read(s, s.configMap("web")))

			env.SetDeploymentReady(s, s.namespace, "web", false)
			s.settle()
			s.equal("the phase under manageHealthCheck", v1beta1.PhaseRunning, read(s, app).Status.Phase)
			env.SetDeploymentReady(s, s.namespace, "web", true)

			env.Update(s, app, func() { app.Spec.Policies[0].Properties = properties(`{text: 2}`) })
			s.waitMessage(app, `policy "web": text: expected string, got 2`)
			s.equal("the text after an invalid edit", "one", s.text("web"))

			env.Update(s, app, func() { app.Spec.Policies = nil })
			s.waitRunning(app)
			s.equal("objects", []string{"Deployment/web", "Service/web"}, s.owned(app))
		},
	})
}

func TestWithoutStagesAllIsAppliedTogether(t *testing.T) {
	s := newScene(t, "--feature-gates=MultiStageComponentApply=false")
	s.defineStaged("before", v1beta1.StagePreDispatch, `"hold"`)
	s.defineStaged("later", v1beta1.StagePostDispatch, `"now"`)
	app := s.submit("app", web("web", "web:1", trait("later", "{}"), trait("before", "{}")))
	s.waitMessage(app, "Ready:0/1")
	s.equal("objects", []string{"ConfigMap/before", "ConfigMap/later", "Deployment/web", "Service/web"}, s.owned(app))
}

func TestALateTraitThatTheServerRefuses(t *testing.T) {
	s := newScene(t, "--max-workflow-step-error-retry-times=0")
	s.defineStaged("later", v1beta1.StagePostDispatch, `"now", data: (parameter.key): ""`)
	app := s.submit("app", web("web", "web:1", trait("later", "{key: not valid}")))
	s.waitStatus(app, "the run to succeed without it", func() bool {
		s.reportReady()
		return app.Status.Phase == v1beta1.PhaseRunning
	})
	s.annotate(app, "wake", "up")
	s.settle()
	s.waitMessage(app, `component "web": Not applied`, "not valid")
	s.requireNotReady(app, v1beta1.ReasonReconcileError)

	s.release(app, web("web", "web:1", trait("later", "{key: valid}")))
	delivered := read(s, s.configMap("later"))
	s.edit(app, web("web", "web:1", trait("later", "{key: not valid}")))
	s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
	s.requireKept(delivered)
}

func TestATerraformComponentIsHealthyOnceItsConfigurationIsAvailable(t *testing.T) {
	s := newScene(t)
	standInConfiguration.install(s)
	s.create(&v1beta1.ComponentDefinition{ObjectMeta: s.meta("bucket"), Spec: v1beta1.ComponentDefinitionSpec{
		Schematic: &v1beta1.Schematic{Terraform: &v1beta1.TerraformSchematic{Configuration: `variable "size" {}`}},
	}})
	app := s.submit("app", component("files", "bucket", "{size: 3}"))
	s.waitMessage(app, "wait healthy")

	configuration := object("terraform.core.oam.dev/v1beta2", "Configuration", s.namespace, "files")
	s.equal("the spec", `{"deleteResource":true,"hcl":"variable \"size\" {}","variable":{"size":3}}`, s.json(read(s, configuration).Object["spec"]))
	report := func(generation int, message string) {
		s.must(env.Client.Status().Patch(s.Context(), configuration,
			mergePatch(fmt.Sprintf(`{"status":{"observedGeneration":%d,"apply":{"state":"Available","message":%q}}}`, generation, message))))
		s.waitStatus(app, "the Configuration's message", func() bool { return app.Status.Services[0].Message == message })
	}
	report(0, "an earlier generation")
	s.equal("the phase", v1beta1.PhaseRunningWorkflow, app.Status.Phase)
	report(1, "this generation")
	s.equal("the phase", v1beta1.PhaseRunning, app.Status.Phase)
}

func TestAnUnknownPropertyIsWarnedOfWithoutWebhooks(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app", web("web", "web:1", trait("scaler", "{colour: red}")))
	s.waitEvent(app, corev1.EventTypeWarning, "UnknownProperty", "colour")

	s.stop()
	s.start("--feature-gates=EnableCueValidation=true,ValidateUndeclaredParameters=true")
	s.edit(app, web("web", "web:2", trait("scaler", "{colour: red}")))
	s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
	s.waitMessage(app, "colour")
	s.waitImage("web", "web:1")
}
