package delivery_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// vela runs KubeVela's command line to its end, in the scene's namespace. It sees nothing of the user's home or environment.
func (s *scene) vela(args ...string) *invocation {
	s.Helper()
	return s.velaAt(env.Config, append(args, "--namespace", s.namespace)...)
}

func (s *scene) velaAt(config *rest.Config, args ...string) *invocation {
	s.Helper()
	i := &invocation{s: s, line: "vela " + strings.Join(args, " "), done: make(chan struct{})}
	cmd := exec.CommandContext(s.Context(), os.Getenv("MIZZEN_VELA"), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.TempDir(), &i.stdout, &i.stdout // it spreads one report over both streams
	cmd.Env = []string{"HOME=" + cmd.Dir, "KUBECONFIG=" + testenv.Kubeconfig(s, config)}
	err := cmd.Run()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		i.code, err = exit.ExitCode(), nil
	}
	s.must(err)
	close(i.done)
	return i
}

// velaUp applies an Application from a file, and returns it as it is then.
func (s *scene) velaUp(app *v1beta1.Application, flags ...string) *v1beta1.Application {
	s.Helper()
	s.vela(append([]string{"up", "-f", s.manifestFile(app)}, flags...)...).exits(0)
	return read(s, app)
}

func TestKubeVelasCommandLineWorks(t *testing.T) {
	if os.Getenv("MIZZEN_VELA") == "" {
		t.Skip("MIZZEN_VELA does not name a vela binary")
	}
	for name, flags := range map[string][]string{
		"plain records": nil, "compressed records": {"--feature-gates=ZstdResourceTracker=true,ZstdApplicationRevision=true"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, flags...)
			s.run("up, ls, status and delete", velaDeliversAndDeletes)
			s.run("suspend, resume, terminate and restart", velaSteers)
			s.run("ql, status --pod, status --endpoint and revision get", velaEvaluatesViews)
			s.run("rollback without publishVersion", velaUndoesAnEdit)
			s.run("rollback with publishVersion", velaRollsBackAVersion)
		})
	}
}

func velaDeliversAndDeletes(s *scene) {
	app := s.velaUp(s.app("shop", web("front", "web:1", trait("scaler", `{replicas: 2}`))))
	s.waitRunning(app)
	s.vela("ls").exits(0).prints(`shop\s+front\s+webservice\s+scaler\s+running\s+healthy`)
	s.vela("status", "shop").exits(0).prints(`Name:\s+shop`, `running`, `phase: succeeded`, `Name: front`, `Ready:2/2`, `scaler`)
	s.vela("status", "shop", "--tree").exits(0).prints(`Deployment/front`, `Service/front`)

	s.waitRunning(s.velaUp(s.app("shop", web("front", "web:2"))))
	s.waitImage("front", "web:2")
	s.vela("delete", "shop", "--yes").exits(0)
	s.waitRemoved(app)

	s.waitRunning(s.velaUp(s.app("shop", note("kept", "one"))))
	s.vela("delete", "shop", "--yes", "--orphan").exits(0)
	s.waitRemoved(app)
	s.equal("the orphan's text", "one", s.text("kept"))
}

func velaSteers(s *scene) {
	app := s.velaUp(withWorkflow(s.app("shop", web("web", "web:1"), note("last", "")), `{steps: [
		{name: web, type: apply-component, properties: {component: web}},
		{name: approve, type: suspend},
		{name: last, type: apply-component, properties: {component: last}}]}`))
	s.waitStep(app, "web", v1beta1.StepRunning)
	s.vela("workflow", "suspend", "shop").exits(0)
	s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
	s.reportReady()
	s.settle()
	s.equal("the step while suspended", v1beta1.StepSuspending, stepOf(read(s, app), "web").Phase)

	s.vela("workflow", "resume", "shop").exits(0)
	s.waitStep(app, "approve", v1beta1.StepSuspending)
	s.vela("workflow", "terminate", "shop").exits(0)
	s.waitPhase(app, v1beta1.PhaseWorkflowTerminated)
	s.equal("objects after terminating", []string{"Deployment/web", "Service/web"}, s.owned(app))

	s.vela("workflow", "restart", "shop").exits(0)
	s.waitStep(app, "approve", v1beta1.StepSuspending)
	s.vela("workflow", "resume", "shop", "--step", "approve").exits(0)
	s.waitRunning(app)
	s.equal("objects", []string{"ConfigMap/last", "Deployment/web", "Service/web"}, s.owned(app))
}

// Without a publishVersion, vela puts back the spec of the latest revision, which undoes an edit that gave none.
func velaUndoesAnEdit(s *scene) {
	app := s.velaUp(s.app("shop", web("web", "web:1")))
	s.waitRunning(app)
	deployment := read(s, s.deployment("web"))
	s.edit(app, component("web", "nonsense", `{}`))
	s.waitMessage(app, "not found")
	s.vela("workflow", "rollback", "shop").exits(0)
	s.waitRunning(app)
	s.equal("the type", "webservice", app.Spec.Components[0].Type)
	s.waitTracked(app)
	s.requireUntouched(deployment)
}

func velaRollsBackAVersion(s *scene) {
	app := s.velaUp(s.app("shop", web("web", "web:1"), objects("key", secret("key", `stringData: {key: old}`))), "--publish-version", "good")
	s.waitRunning(app)
	deployment := read(s, s.deployment("web"))
	app = s.velaUp(s.app("shop", web("web", "web:typo"), objects("key", secret("key", `stringData: {key: new}`)), note("added", "")), "--publish-version", "bad")
	s.waitImage("web", "web:typo")
	s.waitStep(app, "added", v1beta1.StepSucceeded)
	s.vela("workflow", "suspend", "shop").exits(0)
	s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)

	s.vela("workflow", "rollback", "shop").exits(0)
	s.waitImage("web", "web:1")
	s.waitRunning(app)
	env.WaitGone(s, s.configMap("added"))
	s.equal("publishVersion", "good", app.Annotations[oam.AnnotationPublishVersion])
	s.equal("the Secret", "old", string(read(s, s.secret("key")).Data["key"]))
	s.equal("revisions", []string{"shop-v1"}, namesOf(s.revisions(app)))
	s.equal("the current tracker", "shop-v1", s.waitTracked(app).Labels[oam.LabelAppRevision])
	s.requireKept(deployment)

	// The number of the revision that vela has deleted is used again.
	s.waitRunning(s.velaUp(s.app("shop", web("web", "web:2")), "--publish-version", "better"))
	s.equal("objects", []string{"Deployment/web", "Service/web"}, s.owned(app))

	s.vela("up", "shop", "--revision", "shop-v1", "--publish-version", "again").exits(0)
	s.waitImage("web", "web:1")
	s.waitRunning(app)
	s.remove(app)
}
