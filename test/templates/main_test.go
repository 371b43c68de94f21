// Package templates_test checks what templates can import and call. It runs the real mizzen-core
// against a real API server, and against HTTP servers on loopback.
package templates_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// The tests run one after another, since a manager sees the Applications and Packages of all.
var env testenv.Env

func TestMain(m *testing.M) {
	os.Exit(env.Run(m, testenv.Options{CRDs: true}))
}

// scene is one test's namespace.
type scene struct {
	*testing.T
	namespace string
}

func newScene(t *testing.T) scene {
	return scene{T: t, namespace: env.Namespace(t)}
}

func (s scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

// create makes an object that is gone when the test ends, whether or not a manager is running.
func (s scene) create(object client.Object) {
	s.Helper()
	testenv.Must(s, env.Client.Create(s.Context(), object))
	s.Cleanup(func() { testenv.Must(s, client.IgnoreNotFound(env.Client.Delete(context.Background(), object))) })
}

func (s scene) createAll(manifests string) {
	s.Helper()
	for _, object := range testenv.Objects(s, manifests) {
		object.SetNamespace(s.namespace)
		s.create(object)
	}
}

func schematic(template string) *v1beta1.Schematic {
	return &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}}
}

// app defines a component, which renders a ConfigMap of that name, and returns an Application of it that has not been created.
func (s scene) app(name, template string) *v1beta1.Application {
	s.Helper()
	definition := &v1beta1.ComponentDefinition{ObjectMeta: s.meta(name)}
	definition.Spec.Schematic = schematic(template + "\noutput: {apiVersion: \"v1\", kind: \"ConfigMap\"}")
	s.create(definition)
	return &v1beta1.Application{ObjectMeta: s.meta(name), Spec: v1beta1.ApplicationSpec{Components: []v1beta1.Component{{Name: name, Type: name}}}}
}

func (s scene) submit(name, template string) *v1beta1.Application {
	s.Helper()
	app := s.app(name, template)
	s.create(app)
	return app
}

// requireData waits for the ConfigMap that an Application renders.
func (s scene) requireData(app *v1beta1.Application, want map[string]string) {
	s.Helper()
	env.WaitFor(s, app, "phase running", func() bool { return app.Status.Phase == v1beta1.PhaseRunning })
	s.requireConfigMap(app.Name, want)
}

func (s scene) requireConfigMap(name string, want map[string]string) {
	s.Helper()
	rendered := &corev1.ConfigMap{ObjectMeta: s.meta(name)}
	testenv.Must(s, env.Client.Get(s.Context(), client.ObjectKeyFromObject(rendered), rendered))
	if diff := cmp.Diff(want, rendered.Data); diff != "" {
		s.Errorf("the data of %s (-want +got):\n%s", name, diff)
	}
}

// waitMessage waits until a message in the status contains the text.
func (s scene) waitMessage(app *v1beta1.Application, text string) {
	s.Helper()
	env.WaitFor(s, app, fmt.Sprintf("a message with %q", text), func() bool {
		if slices.ContainsFunc(app.Status.Conditions, func(c v1beta1.Condition) bool { return strings.Contains(c.Message, text) }) {
			return true
		}
		return app.Status.Workflow != nil && strings.Contains(fmt.Sprint(app.Status.Workflow.Steps), text)
	})
}

func (s scene) serve(handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	s.Cleanup(server.Close)
	return server.URL
}
