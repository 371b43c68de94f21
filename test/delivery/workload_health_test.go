package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

const oneContainer = "containers: [{name: main, image: web}]"

func TestManifestsAndChartsWaitForTheirWorkloads(t *testing.T) {
	s := newScene(t)
	waits := func(s *scene, shop v1beta1.Component) {
		app := s.submit("app", shop, after(note("promoted", "yes"), "shop"))
		s.waitComponentMessage(app, "Deployment web is not ready")
		env.SetDeploymentReady(s, s.namespace, "web", false)
		s.waitComponentMessage(app, "Deployment web has no ready pod")
		s.equal("phase", v1beta1.PhaseRunningWorkflow, app.Status.Phase)
		s.equal("whether the next step has run", false, s.exists(s.configMap("promoted")))
		s.makeAvailable("web")
		s.waitRunning(app)
		env.SetDeploymentReady(s, s.namespace, "web", false)
		s.waitPhase(app, v1beta1.PhaseUnhealthy)
	}
	// Nothing here binds the claim.
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }"
	s.run("k8s-objects", func(s *scene) { waits(s, objects("shop", claim, deployment("web", oneContainer))) })
	s.run("helmchart", func(s *scene) {
		waits(s, shopRelease(s.serveShop(map[string]string{"templates/web.yaml": deployment("web", oneContainer), "templates/data.yaml": claim}), "1.0.0", ""))
	})
	s.run("a chart that is exempt", func(s *scene) {
		shop := shopRelease(s.serveShop(map[string]string{"templates/web.yaml": deployment("web", oneContainer)}), "1.0.0", "")
		shop.Traits = []v1beta1.Trait{trait("annotations", `{app.oam.dev/disable-health-check: "true"}`)}
		s.waitPhase(s.submit("app", shop), v1beta1.PhaseRunning)
	})
	s.run("a failing workload counts without a health policy too", func(s *scene) {
		s.define("plain", "parameter: {}\noutput: "+string(properties(deployment("web", oneContainer)).Raw))
		app := s.submit("app", component("web", "plain", "{}"))
		s.waitPhase(app, v1beta1.PhaseRunning) // though the Deployment has no status
		env.SetDeploymentReady(s, s.namespace, "web", false)
		s.waitComponentMessage(app, "Deployment web has no ready pod")
		s.requireNotReady(app, v1beta1.ReasonUnhealthy)
		env.SetDeploymentReady(s, s.namespace, "web", true)
		s.waitRunning(app)
	})
}

// If the objects themselves went to the evaluator, each new version of one would cost an evaluation of the whole chart.
func TestALargeChartsHealthCostsLittle(t *testing.T) {
	s := newScene(t)
	files := map[string]string{"templates/web.yaml": deployment("web", oneContainer)}
	for i := range 8 {
		files[fmt.Sprintf("templates/bulk-%d.yaml", i)] = fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {name: bulk-%d}
data:
{{- range until 500 }}
  key-{{ . }}: value
{{- end }}`, i)
	}
	app := s.submit("app", shopRelease(s.serveShop(files), "1.0.0", "healthStatus: [{resource: {kind: Deployment}, condition: {type: Available}}]"))
	s.makeAvailable("web")
	s.waitPhase(app, v1beta1.PhaseRunning)
	s.settle()

	before := s.manager.Metrics(s)
	evaluations := func(labels ...string) float64 {
		const name = "mizzen_evaluations_total"
		return s.manager.Metrics(s).Sum(name, labels...) - before.Sum(name, labels...)
	}
	web := s.deployment("web")
	env.UpdateStatus(s, web, func() { web.Status.Conditions[0].Message = "Deployment has minimum availability." })
	s.settle()
	s.equal("phase", v1beta1.PhaseRunning, read(s, app).Status.Phase)
	s.equal("evaluations for a change that does not matter", 0.0, evaluations())

	env.SetDeploymentReady(s, s.namespace, "web", false)
	s.waitComponentMessage(app, "Waiting for Available=True on Deployment")
	s.equal("evaluations for a change of health", 1.0, evaluations())
	s.equal("of those, in the slow lane", 0.0, evaluations("lane=slow"))
}

func (s *scene) waitComponentMessage(app *v1beta1.Application, text string) {
	s.Helper()
	s.waitStatus(app, fmt.Sprintf("an unhealthy first component with the message %q", text), func() bool {
		services := app.Status.Services
		return len(services) > 0 && !services[0].Healthy && strings.Contains(services[0].Message, text)
	})
}
