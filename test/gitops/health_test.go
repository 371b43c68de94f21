// Package gitops_test evaluates the health checks of contrib/ against each state that the controller leaves an Application in.
package gitops_test

import (
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	web     = "{name: web, type: worker, properties: {image: web}}"
	note    = "{name: note, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap}]}}"
	refused = "{name: odd, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, data: {'no/key': x}}]}}"
)

// expected is the health that each tool should report. Argo CD's message should contain says.
type expected struct {
	argo, says string
	flux       status.Status
}

// subject is one Application, in a namespace of its own.
type subject struct {
	env *testenv.Env
	app *v1beta1.Application
}

func submit(t *testing.T, env *testenv.Env, spec string) subject {
	t.Helper()
	s := subject{env, &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace(t), Name: "shop"}}}
	testenv.Must(t, yaml.UnmarshalStrict([]byte(spec), &s.app.Spec))
	testenv.Must(t, env.Client.Create(t.Context(), s.app))
	return s
}

// expect waits for a state, written as "phase/reason of Ready", and runs both checks on the version of the object that had it.
func (s subject) expect(t *testing.T, state string, want expected) {
	t.Helper()
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("Application"))
	stored.SetNamespace(s.app.Namespace)
	stored.SetName(s.app.Name)
	s.env.WaitFor(t, stored, state, func() bool {
		var app v1beta1.Application
		testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &app))
		return string(app.Status.Phase)+"/"+string(app.Status.Conditions.Get(v1beta1.ConditionReady).Reason) == state
	})
	want.check(t, state, stored)
}

func (want expected) check(t *testing.T, state string, app *unstructured.Unstructured) {
	t.Helper()
	health, message := askArgo(t, app)
	if health != want.argo || !strings.Contains(message, want.says) {
		t.Errorf("in %s Argo CD says %s (%q), want %s (%q)", state, health, message, want.argo, want.says)
	}
	if got := askFlux(t, app); got != want.flux {
		t.Errorf("in %s Flux says %s, want %s", state, got, want.flux)
	}
}

func (s subject) setReady(t *testing.T, ready bool) {
	t.Helper()
	s.env.SetDeploymentReady(t, s.app.Namespace, "web", ready)
}

func (s subject) publish(t *testing.T, version string) {
	t.Helper()
	s.env.Update(t, s.app, func() { metav1.SetMetaDataAnnotation(&s.app.ObjectMeta, oam.AnnotationPublishVersion, version) })
}

func (s subject) waitRun(t *testing.T, version string) {
	t.Helper()
	s.env.WaitFor(t, s.app, "the run of "+version, func() bool { return s.app.Status.Workflow != nil && s.app.Status.Workflow.AppRevision == version })
}

func TestEachStateOfAnApplication(t *testing.T) {
	const waiting, failed = status.InProgressStatus, status.FailedStatus
	const running, noRetries = "running/ReconcileSuccess", "--max-workflow-step-error-retry-times=0"
	healthy := expected{"Healthy", "", status.CurrentStatus}
	env := testenv.New(t, testenv.Options{Definitions: true})

	shop := submit(t, env, "components: ["+web+", "+note+"]")
	shop.expect(t, "/", expected{"Progressing", "Waiting for Mizzen", status.UnknownStatus})
	manager := env.StartManager(t, env.Config, noRetries)
	shop.expect(t, "runningWorkflow/Progressing", expected{"Progressing", "", waiting})
	shop.setReady(t, true)
	shop.expect(t, running, healthy)
	shop.setReady(t, false)
	shop.expect(t, "unhealthy/Unhealthy", expected{"Degraded", `component "web" is not healthy`, waiting})
	shop.setReady(t, true)
	shop.expect(t, running, healthy)

	submit(t, env, "components: [{name: web, type: absent}]").expect(t, "rendering/ReconcileError", expected{"Degraded", "absent", waiting})
	broken := submit(t, env, "components: ["+refused+"]")
	broken.expect(t, "workflowFailed/WorkflowFailed", expected{"Degraded", "no/key", failed})
	paused := submit(t, env, "{components: [], workflow: {steps: [{name: approve, type: suspend}]}}")
	paused.expect(t, "workflowSuspending/Progressing", expected{"Suspended", `step "approve" is suspended`, waiting})
	env.UpdateStatus(t, paused.app, func() { testenv.Must(t, workflow.Terminate(paused.app.Status.Workflow)) })
	paused.expect(t, "workflowTerminated/WorkflowFailed", expected{"Degraded", "terminated", failed})

	published, withdrawn := submit(t, env, "components: ["+note+"]"), submit(t, env, "components: ["+refused+"]")
	mistyped := submit(t, env, "components: [{name: web, type: absent}]")
	for _, s := range []subject{published, withdrawn, mistyped} {
		s.publish(t, "1")
	}
	published.waitRun(t, "1")
	published.expect(t, running, healthy)
	env.Update(t, published.app, func() { published.app.Spec.Components[0].Name = "renamed" })
	env.WaitFor(t, published.app, "the edit to be seen", func() bool { return published.app.Status.ObservedGeneration == published.app.Generation })
	published.expect(t, running, expected{"Suspended", "publishVersion", waiting})
	withdrawn.waitRun(t, "1")
	withdrawn.expect(t, "workflowFailed/WorkflowFailed", expected{"Degraded", "no/key", failed})
	mistyped.expect(t, "rendering/ReconcileError", expected{"Degraded", "absent", waiting})

	// With no controller, the status of each is still that of the generation or the publishVersion before.
	manager.Stop(t)
	published.publish(t, "2")
	published.expect(t, running, expected{"Progressing", "publishVersion 2", waiting})
	withdrawn.publish(t, "2")
	withdrawn.expect(t, "workflowFailed/WorkflowFailed", expected{"Progressing", "publishVersion 2", waiting})
	held := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: shop.app.Namespace, Name: "note"}}
	env.Update(t, held, func() { held.Finalizers = []string{"test.dev/hold"} })
	env.Update(t, shop.app, func() { shop.app.Spec.Components = shop.app.Spec.Components[:1] })
	env.Update(t, broken.app, func() { broken.app.Spec.Components[0].Name = "renamed" })
	stale := expected{"Progressing", "Waiting for Mizzen", waiting}
	shop.expect(t, running, stale)
	broken.expect(t, "workflowFailed/WorkflowFailed", stale)

	env.StartManager(t, env.Config, noRetries, "--feature-gates=EnableSuspendOnFailure=true")
	broken.expect(t, "workflowSuspending/Progressing", expected{"Degraded", "no/key", waiting})
	env.WaitFor(t, held, "pruning to begin", func() bool {
		env.ReportWorkloadsReady(t, held.Namespace)
		return held.DeletionTimestamp != nil
	})
	shop.expect(t, "running/Deleting", expected{"Progressing", "", waiting})
	testenv.Must(t, env.Client.Delete(t.Context(), shop.app))
	shop.expect(t, "deleting/Deleting", expected{"Progressing", "Waiting for", waiting})
}
