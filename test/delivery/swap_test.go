package delivery_test

import (
	"os"
	"os/exec"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// underVelaCore has vela-core serve the scene for as long as do takes.
func (s *scene) underVelaCore(binary string, do func(), flags ...string) {
	s.Helper()
	cmd := exec.Command(binary, "--use-webhook=false", "--ignore-definition-without-controller-version", "--max-workflow-wait-backoff-time=1",
		"--optimize-disable-component-revision", "--health-addr="+testenv.FreeAddr(s), "--metrics-addr="+testenv.FreeAddr(s))
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = append(testenv.Environ(), "KUBECONFIG="+testenv.Kubeconfig(s, s.proxy.Config))
	s.must(cmd.Start())
	defer func() {
		_ = cmd.Process.Kill() // it may have exited already
		_ = cmd.Wait()         // and says only that it was killed
	}()
	do()
}

func TestASuspendedRunGoesOnAfterASwapEitherWay(t *testing.T) {
	binary := os.Getenv(testenv.VelaCoreVariable)
	if binary == "" {
		t.Skipf("%s does not name a vela-core binary", testenv.VelaCoreVariable)
	}
	s, other := newStoppedScene(t), env.Namespace(t)
	// Other tests store corrupt records, and one of those stops vela-core from listing any.
	s.proxy.Narrow(t, "resourcetrackers", oam.LabelAppNamespace+"="+s.namespace)
	app := withWorkflow(s.app("app", note("giver", "one"), web("web", "web:1"), note("kept", "")), `
steps:
- {name: giver, type: apply-component, properties: {component: giver}, outputs: [{name: text, valueFrom: output.data.text}]}
- {name: deploy, type: deploy, properties: {policies: [there, rest]}}
- {name: approval, type: suspend}
- {name: export, type: export2config, properties: {configName: taken}, inputs: [{from: text, parameterKey: data.text}]}
`)
	withPolicies(app, namedPolicy("there", "topology", `{namespace: `+other+`}`), namedPolicy("rest", "override", `{selector: [web, kept]}`),
		policyOf("garbage-collect", `{rules: [{selector: {componentNames: [kept]}, strategy: never}]}`))
	suspended := func() {
		s.waitStatus(app, "the approval", func() bool {
			env.ReportWorkloadsReady(s.T, other)
			return app.Status.Phase == v1beta1.PhaseWorkflowSuspending
		})
	}
	s.underVelaCore(binary, func() {
		s.create(app)
		suspended()
	})
	giver := read(s, s.configMap("giver"))
	kept := read(s, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: other, Name: "kept"}})
	service := read(s, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: other, Name: "web"}})

	s.start("--optimize-disable-component-revision")
	s.settle()
	s.equal("the phase after the swap", v1beta1.PhaseWorkflowSuspending, read(s, app).Status.Phase)
	s.resume(app)
	s.waitRunning(app)
	s.equal("the revision", "app-v1", app.Status.LatestRevision.Name)
	s.equal("the variable that vela-core saved", "one", s.text("taken"))
	s.equal("components", 3, len(app.Status.Services))
	s.requireUntouched(giver, kept, service)

	taken := read(s, s.configMap("taken"))
	env.Update(s, app, func() {
		app.Spec.Components[0] = note("giver", "two")
		app.Spec.Policies = append(app.Spec.Policies, policyOf("release", `{deadline: 1h}`))
	})
	suspended()
	s.stop()
	s.underVelaCore(binary, func() {
		s.resume(app)
		s.waitPhase(app, v1beta1.PhaseRunning)
		s.equal("the variable that Mizzen saved", "two", s.text("taken"))
		s.waitStatus(app, "the old tracker to go", func() bool { return len(s.trackers(app)) == 2 })
		s.requireKept(giver, kept, service, taken)
		s.remove(app)
	})
	env.WaitGone(s, service)
	s.requireKept(kept)
}

func TestAFleetSurvivesASwapEitherWay(t *testing.T) {
	binary := os.Getenv(testenv.VelaCoreVariable)
	if binary == "" {
		t.Skipf("%s does not name a vela-core binary", testenv.VelaCoreVariable)
	}
	s := newStoppedScene(t)
	s.proxy.Narrow(t, "resourcetrackers", oam.LabelAppNamespace+"="+s.namespace)
	a := s.join("a", nil)
	address, _ := s.gatewayTo(a)
	role := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + s.namespace + "}}"
	app := withPolicies(s.app("app", web("web", "web:1"), note("dropped", "x"), objects("role", role)), topologyOf("far", a), namedPolicy("here", "topology", "{clusters: [local]}"))
	s.underVelaCore(binary, func() {
		s.create(app)
		s.waitStatus(app, "phase running", func() bool {
			s.reportReady()
			a.ReportWorkloadsReady(s, s.namespace)
			return app.Status.Phase == v1beta1.PhaseRunning
		})
	}, "--cluster-gateway-url="+address)
	service := readOn(a, s.service("web"))

	requests := a.proxy.Record()
	s.start(withMembers)
	s.settle()
	s.waitRunning(app)
	s.requireNone("write to the member", requests().Filter(testenv.Request.IsWrite))
	s.equal("services", 6, len(app.Status.Services))
	s.release(app, web("web", "web:2"), objects("role", role))
	a.WaitGone(s, s.configMap("dropped"))
	s.equal("the Service", service.UID, readOn(a, s.service("web")).UID)
	s.stop()

	s.underVelaCore(binary, func() {
		s.delete(app)
		env.WaitGone(s, app)
	}, "--cluster-gateway-url="+address)
	s.equal("left on the member", false, a.has(service))
}
