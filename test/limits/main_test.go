// Package limits_test checks what a template that runs away does to the real mizzen-core, and to its other users.
package limits_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

var env testenv.Env

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "mizzen-limits-")
	if err == nil {
		err = copyGivenBinary(dir)
	}
	code := 1
	if err == nil {
		code = env.Run(m, testenv.Options{CRDs: true})
	}
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// copyGivenBinary keeps a binary that other packages use from the test that replaces its file.
func copyGivenBinary(dir string) error {
	given := os.Getenv("MIZZEN_CORE")
	if given == "" {
		return nil
	}
	if !filepath.IsAbs(given) {
		given = filepath.Join(testenv.Root(), given)
	}
	content, err := os.ReadFile(given)
	if err != nil {
		return err
	}
	own := filepath.Join(dir, "mizzen-core")
	return errors.Join(os.WriteFile(own, content, 0o700), os.Setenv("MIZZEN_CORE", own))
}

// labelSite assigns an Application to one test's manager. The proxy hides all other Applications from it.
const labelSite = "mizzen.dev/test-site"

// site is one test's namespace, with a manager that serves only this test.
type site struct {
	*testing.T
	id, namespace string
	proxy         *testenv.Proxy
	manager       *testenv.Manager
}

func newSite(t *testing.T) *site {
	s := &site{T: t, id: strings.ToLower(rand.Text()), namespace: env.Namespace(t), proxy: testenv.NewProxy(t, env.Config)}
	s.proxy.Narrow(t, "applications", labelSite+"="+s.id)
	s.define("note", configMap+`output: data: text: "hello"`, "")
	return s
}

// start leaves out the definition controllers, whose evaluations would be counted with the Applications'.
func (s *site) start(flags ...string) {
	s.Helper()
	s.manager = env.StartManager(s, s.proxy.Config, append(flags, "--ignore-definition-without-controller-version")...)
}

// configMap begins a template.
const configMap = `
output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.name}
parameter: {...}
`

func (s *site) define(name, template, healthPolicy string) {
	s.Helper()
	testenv.Must(s, env.Client.Create(s.Context(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "core.oam.dev/v1beta1", "kind": "ComponentDefinition",
		"metadata": map[string]any{"namespace": s.namespace, "name": name},
		"spec": map[string]any{
			"workload":  map[string]any{"type": "autodetects.core.oam.dev"},
			"schematic": map[string]any{"cue": map[string]any{"template": template}},
			"status":    map[string]any{"healthPolicy": healthPolicy},
		},
	}}))
}

func component(name, typ, properties string) v1beta1.Component {
	return v1beta1.Component{Name: name, Type: typ, Properties: &runtime.RawExtension{Raw: []byte(properties)}}
}

// submit creates an Application that is named after its first component.
func (s *site) submit(components ...v1beta1.Component) *v1beta1.Application {
	s.Helper()
	app := &v1beta1.Application{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: components[0].Name, Labels: map[string]string{labelSite: s.id}},
		Spec:       v1beta1.ApplicationSpec{Components: components},
	}
	testenv.Must(s, env.Client.Create(s.Context(), app))
	return app
}

func (s *site) deliverNote(name string) {
	s.Helper()
	s.waitPhase(s.submit(component(name, "note", "{}")), v1beta1.PhaseRunning)
}

func (s *site) waitPhase(app *v1beta1.Application, phase v1beta1.Phase) {
	s.Helper()
	env.WaitFor(s, app, "phase "+string(phase), func() bool {
		return app.Status.Phase == phase && app.Status.ObservedGeneration == app.Generation
	})
}

func (s *site) waitFailure(app *v1beta1.Application, text string) {
	s.Helper()
	s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
	if ready := app.Status.Conditions.Get(v1beta1.ConditionReady); !strings.Contains(ready.Message, text) {
		s.Fatalf("Ready of %s is %+v, want a message with %q", app.Name, ready, text)
	}
}

func (s *site) metric(name string, labels ...string) int {
	s.Helper()
	return int(s.manager.Metrics(s).Sum(name, labels...))
}

func (s *site) waitMetric(atLeast int, name string, labels ...string) {
	s.Helper()
	testenv.Eventually(s, fmt.Sprint(slices.Insert(labels, 0, name), " to reach ", atLeast), func() error {
		if got := s.metric(name, labels...); got < atLeast {
			return fmt.Errorf("it is %d", got)
		}
		return nil
	})
}
