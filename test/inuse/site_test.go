// Package inuse_test deletes definitions that Applications use, with the chart's webhook rules and Kubernetes' own
// garbage collector and namespace controller.
package inuse_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testchart"
	"mizzen.dev/mizzen/test/testenv"
)

const system = testenv.SystemNamespace

// site is a control plane that one test has to itself.
type site struct {
	*testing.T
	env *testenv.Env
}

func newSite(t *testing.T) site {
	t.Helper()
	t.Parallel()
	s := site{t, testenv.New(t, testenv.Options{CRDs: true})}
	s.env.RunControllers(t, "garbagecollector", "namespace")
	return s
}

func (s site) run(name string, test func(site)) {
	s.Run(name, func(t *testing.T) { test(site{t, s.env}) })
}

// startWithWebhooks registers the chart's validating webhooks, at a loopback address, and starts a manager that serves them.
func (s site) startWithWebhooks() *testenv.Manager {
	s.Helper()
	address, configuration := testenv.FreeAddr(s), &admissionv1.ValidatingWebhookConfiguration{}
	for _, object := range testchart.Render(s.T, s.env.Kubernetes(s), system, map[string]any{}) {
		if object.GetKind() == "ValidatingWebhookConfiguration" {
			testenv.Must(s, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, configuration))
		}
	}
	for i := range configuration.Webhooks {
		hook := &configuration.Webhooks[i]
		hook.ClientConfig = admissionv1.WebhookClientConfig{URL: new("https://" + address + *hook.ClientConfig.Service.Path)}
		hook.TimeoutSeconds = new(int32(30))
	}
	s.create(configuration, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: configuration.Name}})
	host, port, err := net.SplitHostPort(address)
	testenv.Must(s, err)
	manager := s.env.StartManager(s, s.env.Config, "--use-webhook", "--webhook-host="+host, "--webhook-port="+port,
		"--webhook-configuration="+configuration.Name, "--webhook-cert-secret="+system+"/certificate")
	testenv.Eventually(s, "the webhooks to answer", func() error {
		probe := definition(system, "probe", "")
		probe.Spec.Version = "x"
		if err := s.env.Client.Create(s.Context(), probe, client.DryRunAll); !apierrors.IsInvalid(err) {
			return fmt.Errorf("a bad version gives %w", err)
		}
		return nil
	})
	return manager
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// definition makes a ConfigMap that has the text.
func definition(namespace, name, text string) *v1beta1.ComponentDefinition {
	return &v1beta1.ComponentDefinition{ObjectMeta: named(namespace, name), Spec: v1beta1.ComponentDefinitionSpec{
		Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{
			Template: fmt.Sprintf(`output: {apiVersion: "v1", kind: "ConfigMap", data: text: %q}, parameter: {}`, text),
		}},
	}}
}

func revision(namespace, name string) *v1beta1.DefinitionRevision {
	return &v1beta1.DefinitionRevision{ObjectMeta: named(namespace, name)}
}

// application has one component, of its own name.
func application(namespace, name, typ string) *v1beta1.Application {
	return &v1beta1.Application{ObjectMeta: named(namespace, name), Spec: v1beta1.ApplicationSpec{Components: []v1beta1.Component{{Name: name, Type: typ}}}}
}

// object reads a manifest of core.oam.dev, in flow YAML without its apiVersion.
func (s site) object(format string, args ...any) *unstructured.Unstructured {
	s.Helper()
	return testenv.Objects(s, "---\n{apiVersion: core.oam.dev/v1beta1, "+fmt.Sprintf(format, args...)+"}")[0]
}

func (s site) create(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		testenv.Must(s, s.env.Client.Create(s.Context(), object))
	}
}

// define creates a definition with a revision for each text.
func (s site) define(namespace, name string, texts ...string) *v1beta1.ComponentDefinition {
	s.Helper()
	d := definition(namespace, name, texts[0])
	s.create(d)
	for i, text := range texts {
		s.env.Update(s, d, func() { d.Spec.Schematic = definition(namespace, name, text).Spec.Schematic })
		s.env.WaitFor(s, d, "the next revision", func() bool {
			return d.Status.LatestRevision != nil && d.Status.LatestRevision.Revision == int64(i+1)
		})
	}
	return d
}

func (s site) deliver(apps ...*v1beta1.Application) {
	s.Helper()
	for _, app := range apps {
		s.create(app)
		s.waitRunning(app)
	}
}

func (s site) waitRunning(app *v1beta1.Application) {
	s.Helper()
	s.env.WaitFor(s, app, "the Application to run", func() bool {
		return app.Status.ObservedGeneration == app.Generation && app.Status.Phase == v1beta1.PhaseRunning
	})
}

func (s site) remove(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		testenv.Must(s, s.env.Client.Delete(s.Context(), object))
		s.env.WaitGone(s, object)
	}
}

// requireRefused deletes the object as that client, and returns the refusal, which must have all the texts.
func (s site) requireRefused(as client.Client, object client.Object, texts ...string) string {
	s.Helper()
	err := as.Delete(s.Context(), object)
	if !apierrors.IsForbidden(err) {
		s.Fatalf("deleting %s gave %v, want a refusal", object.GetName(), err)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			s.Errorf("the refusal lacks %q: %v", text, err)
		}
	}
	return err.Error()
}

// waitCollected returns once the garbage collector has acted on the deletion of a definition, whose schema it owns.
func (s site) waitCollected(d *v1beta1.ComponentDefinition) {
	s.Helper()
	s.env.WaitGone(s, &corev1.ConfigMap{ObjectMeta: named(d.Namespace, "component-schema-"+d.Name)})
}

// requirePinWorks has a new Application deliver the text of a revision.
func (s site) requirePinWorks(typ, text string) *v1beta1.Application {
	s.Helper()
	app := application(s.env.Namespace(s), "later", typ)
	s.deliver(app)
	delivered := &corev1.ConfigMap{ObjectMeta: named(app.Namespace, app.Name)}
	s.env.WaitFor(s, delivered, "the text "+text, func() bool { return delivered.Data["text"] == text })
	return app
}
