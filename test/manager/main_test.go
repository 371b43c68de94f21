// Package manager tests the mizzen-core binary from outside: its flags, logs, probes, Lease, metrics and shutdown.
package manager

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

var env testenv.Env

func TestMain(m *testing.M) { os.Exit(env.Run(m, testenv.Options{CRDs: true})) }

// site is one test's share of the API server: a namespace, and a proxy that shows no other test's Applications.
type site struct {
	*testenv.Proxy
	namespace string
}

const siteLabel = "test.mizzen.dev/site"

// noteTemplate makes a ConfigMap, which is healthy as soon as it exists.
const noteTemplate = `
parameter: text: string
output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name, data: text: parameter.text}
`

func newSite(t *testing.T) site {
	t.Helper()
	s := site{Proxy: testenv.NewProxy(t, env.Config), namespace: env.Namespace(t)}
	s.Narrow(t, "applications", siteLabel+"="+s.namespace)
	// No manager makes its revision or schemas, so each write that a test counts or holds is an Application's.
	unhandled := s.meta("note")
	unhandled.Annotations = map[string]string{oam.AnnotationControllerVersion: "another"}
	testenv.Must(t, env.Client.Create(t.Context(), &v1beta1.ComponentDefinition{
		ObjectMeta: unhandled,
		Spec: v1beta1.ComponentDefinitionSpec{
			Workload:  v1beta1.WorkloadDescriptor{Type: "autodetects.core.oam.dev"},
			Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: noteTemplate}},
		},
	}))
	return s
}

func (s site) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s site) start(t *testing.T, flags ...string) *testenv.Manager {
	t.Helper()
	return env.StartManager(t, s.Config, flags...)
}

func (s site) launch(t *testing.T, flags ...string) *testenv.Manager {
	t.Helper()
	return env.LaunchManager(t, s.Config, flags...)
}

// electing returns flags for leader election in the site's namespace, followed by more.
func (s site) electing(more ...string) []string {
	return append([]string{
		"--enable-leader-election", "--leader-election-namespace=" + s.namespace, "--leader-election-retry-period=100ms",
	}, more...)
}

// createApp creates an Application of one note, after letting changes edit it.
func (s site) createApp(t *testing.T, name string, changes ...func(*v1beta1.Application)) *v1beta1.Application {
	t.Helper()
	app := &v1beta1.Application{ObjectMeta: s.meta(name)}
	app.Labels = map[string]string{siteLabel: s.namespace}
	app.Spec.Components = []v1beta1.Component{{Name: name, Type: "note", Properties: &runtime.RawExtension{Raw: []byte(`{"text":"hello"}`)}}}
	for _, change := range changes {
		change(app)
	}
	testenv.Must(t, env.Client.Create(t.Context(), app))
	return app
}

func waitRunning(t *testing.T, app *v1beta1.Application) {
	t.Helper()
	env.WaitFor(t, app, "the Application to run", func() bool { return app.Status.Phase == v1beta1.PhaseRunning })
}

func holder(lease *coordinationv1.Lease) string {
	if lease.Spec.HolderIdentity == nil {
		return ""
	}
	return *lease.Spec.HolderIdentity
}

func (s site) waitLeader(t *testing.T, name string) *coordinationv1.Lease {
	t.Helper()
	lease := &coordinationv1.Lease{ObjectMeta: s.meta(name)}
	env.WaitFor(t, lease, "the Lease to be held", func() bool { return holder(lease) != "" })
	return lease
}

func on(resource string) testenv.Match {
	return func(r testenv.Request) bool { return r.Resource == resource }
}

func writing(resource string) testenv.Match {
	return func(r testenv.Request) bool { return r.Resource == resource && r.IsWrite() }
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func requireExitCode1(t *testing.T, err error) {
	t.Helper()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		t.Fatalf("want exit code 1, got %v", err)
	}
}

// fails waits for the manager to give up, and checks what it logged.
func fails(t *testing.T, m *testenv.Manager, parts ...string) {
	t.Helper()
	requireExitCode1(t, m.Wait(t))
	contains(t, m.Log(t), parts...)
}

// waitAnswer waits for an endpoint to give a status code, and returns the body.
func waitAnswer(t *testing.T, address, path string, want int) (body string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("%s to give %d", path, want), func() (err error) {
		var code int
		code, body, err = testenv.Get(t.Context(), "http://"+address+path)
		if err == nil && code != want {
			return fmt.Errorf("it gives %d: %s", code, body)
		}
		return err
	})
	return body
}
