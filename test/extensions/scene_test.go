package extensions_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testchart"
	"mizzen.dev/mizzen/test/testenv"
)

const installation = "mizzen-test"

var (
	// The last of these spares each new manager the revisions and schemas of the built-in definitions.
	plainFlags = []string{
		"--operator-namespace=" + installation, "--kube-api-qps=500", "--kube-api-burst=500", "--ignore-definition-without-controller-version",
	}
	// With these, what only a resync finds is found soon.
	restlessFlags = append([]string{"--external-resync-period=500ms", "--vsphere-resync-period=500ms"}, plainFlags...)
)

// scene is a namespace, with a provider of the same name.
type scene struct {
	*testing.T
	namespace string
	provider  *extensions.ExternalProvider
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, namespace: env.Namespace(t)}
	sceneOwners.Store(s.namespace, topLevelName(t))
	return s
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scene) create(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		testenv.Must(s, env.Client.Create(s.Context(), object))
	}
}

func (s *scene) delete(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		testenv.Must(s, env.Client.Delete(s.Context(), object))
	}
}

func (s *scene) remove(objects ...client.Object) {
	s.Helper()
	s.delete(objects...)
	env.WaitGone(s, objects...)
}

// grant's provider goes with the test, so that later managers call nothing for what is left.
func (s *scene) grant(spec extensions.ExternalProviderSpec) {
	spec.AllowedNamespaces = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}}
	s.provider = &extensions.ExternalProvider{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Spec: spec}
	s.createForNow(s.provider)
}

func (s *scene) secret(name string, pairs ...string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: s.meta(name), StringData: map[string]string{}}
	for pair := range slices.Chunk(pairs, 2) {
		secret.StringData[pair[0]] = pair[1]
	}
	s.create(secret)
	return secret
}

func (s *scene) setKey(name, key, value string) {
	secret := &corev1.Secret{ObjectMeta: s.meta(name)}
	env.Update(s, secret, func() { secret.Data[key] = []byte(value) })
}

func (s *scene) waitKey(name, key, value string) {
	s.Helper()
	secret := &corev1.Secret{ObjectMeta: s.meta(name)}
	env.WaitFor(s, secret, key+" to be "+value, func() bool { return string(secret.Data[key]) == value })
}

func (s *scene) raw(format string, args ...any) runtime.RawExtension {
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	testenv.Must(s, err)
	return runtime.RawExtension{Raw: text}
}

func (s *scene) resource(name string, parameters runtime.RawExtension) *extensions.ExternalResource {
	return &extensions.ExternalResource{ObjectMeta: s.meta(name), Spec: extensions.ExternalResourceSpec{ProviderRef: s.namespace, Parameters: parameters}}
}

func annotated[O client.Object](object O, key, value string) O {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
	return object
}

func (s *scene) setPolicy(object client.Object, policy string) {
	env.Update(s, object, func() { annotated(object, extensions.AnnotationReconcilePolicy, policy) })
}

func (s *scene) deliver(resources ...*extensions.ExternalResource) {
	s.Helper()
	for _, resource := range resources {
		s.create(resource)
	}
	for _, resource := range resources {
		s.waitReady(resource)
	}
}

func (s *scene) waitReady(resource *extensions.ExternalResource) {
	s.Helper()
	s.waitReason(resource, extensions.ReasonSucceeded, "")
}

// waitReason waits for the object's one condition to be about its generation, and to have all the texts in its message.
func (s *scene) waitReason(object client.Object, reason string, severity extensions.Severity, texts ...string) {
	s.Helper()
	env.WaitFor(s, object, fmt.Sprint(reason, " ", severity, texts), func() bool {
		c := conditionOf(object)
		return c.Reason == reason && c.Severity == severity && c.ObservedGeneration == object.GetGeneration() &&
			(c.Status == metav1.ConditionTrue) == (reason == extensions.ReasonSucceeded) &&
			!slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(c.Message, text) })
	})
}

func conditionOf(object client.Object) extensions.Condition {
	if resource, is := object.(*extensions.ExternalResource); is {
		return resource.Status.Conditions.Get(extensions.ConditionReady)
	}
	return object.(*extensions.VSphereAntiAffinity).Status.Conditions.Get(extensions.ConditionClusterModulesAvailable)
}

func (s *scene) waitWarning(reason string) {
	s.Helper()
	s.until("a warning "+reason, func() bool {
		var events corev1.EventList
		testenv.Must(s, env.Client.List(s.Context(), &events, client.InNamespace(s.namespace), client.MatchingFields{"reason": reason, "type": corev1.EventTypeWarning}))
		return len(events.Items) > 0
	})
}

func (s *scene) until(what string, holds func() bool) {
	s.Helper()
	testenv.Eventually(s, what, func() error {
		if !holds() {
			return errors.New("it is not so")
		}
		return nil
	})
}

func (s *scene) expect(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *scene) json(value any) string {
	text, err := json.Marshal(value)
	testenv.Must(s, err)
	return string(text)
}

// application has one component, whose properties are YAML without braces.
func (s *scene) application(name, kind, properties string) *v1beta1.Application {
	return &v1beta1.Application{ObjectMeta: s.meta(name), Spec: v1beta1.ApplicationSpec{Components: []v1beta1.Component{
		{Name: name, Type: kind, Properties: new(s.raw("{provider: %s, %s}", s.namespace, properties))},
	}}}
}

func (s *scene) edit(app *v1beta1.Application, properties string) {
	env.Update(s, app, func() { app.Spec = s.application(app.Name, app.Spec.Components[0].Type, properties).Spec })
}

func (s *scene) waitRunning(app *v1beta1.Application) {
	s.Helper()
	env.WaitFor(s, app, "the Application to run", func() bool {
		return app.Status.Phase == "running" && app.Status.ObservedGeneration == app.Generation
	})
}

func (s *scene) waitUnhealthy(app *v1beta1.Application, text string) {
	s.Helper()
	env.WaitFor(s, app, "its component to say "+text, func() bool {
		return len(app.Status.Services) > 0 && !app.Status.Services[0].Healthy && strings.Contains(app.Status.Services[0].Message, text)
	})
}

// expectStatus runs mizzen status.
func (s *scene) expectStatus(app *v1beta1.Application, texts ...string) {
	s.Helper()
	command := exec.Command("go", "run", "./cmd/mizzen")
	if built := filepath.Join(filepath.Dir(env.CoreBinary(s)), "mizzen"); exec.Command(built, "version").Run() == nil {
		command = exec.Command(built)
	}
	command.Args = append(command.Args, "status", app.Name, "-n", s.namespace, "--kubeconfig", testenv.Kubeconfig(s, env.Config))
	command.Dir, command.Env = testenv.Root(), testenv.Environ()
	output, err := command.CombinedOutput()
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			s.Errorf("mizzen status lacks %q (%v):\n%s", text, err, output)
		}
	}
}

func clusterSecret(name string, way *testenv.Proxy) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: name, Labels: map[string]string{cluster.LabelCredentialType: cluster.CredentialToken}},
		Data:       map[string][]byte{cluster.KeyEndpoint: []byte(way.Config.Host), cluster.KeyCA: way.Config.CAData, cluster.KeyToken: []byte(way.Config.BearerToken)},
	}
}

// createForNow is for what later tests must not meet. No manager may be left to remove a finalizer.
func (s *scene) createForNow(object client.Object) {
	s.Helper()
	s.create(object)
	s.Cleanup(func() { discard(s.T, object) })
}

func discard(t *testing.T, object client.Object) {
	testenv.Must(t, client.IgnoreNotFound(env.Client.Delete(context.Background(), object)))
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
	testenv.Must(t, client.IgnoreNotFound(env.Client.Patch(context.Background(), object, patch)))
}

func (s *scene) waitCondition(app *v1beta1.Application, condition v1beta1.ConditionType, reason v1beta1.ConditionReason, text string) {
	s.Helper()
	env.WaitFor(s, app, fmt.Sprint(condition, " to be ", reason, ": ", text), func() bool {
		c := app.Status.Conditions.Get(condition)
		return app.Status.ObservedGeneration == app.Generation && c.Reason == reason && strings.Contains(c.Message, text)
	})
}

// shardFlags give a fleet of shards Leases that no earlier test has held.
func shardFlags(t *testing.T) []string {
	return append([]string{"--enable-sharding", "--leader-election-namespace=" + env.Namespace(t)}, plainFlags...)
}

// compile builds a program of the checkout. It is kept, so that it is linked again only when it changes.
func compile(t *testing.T, dir string) string {
	path := filepath.Join(testenv.Root(), "bin", "test", "extensions", filepath.Base(dir))
	if output, err := exec.Command("go", "-C", filepath.Join(testenv.Root(), dir), "build", "-o", path, ".").CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", dir, err, output)
	}
	return path
}

func certificateOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// chartAccount returns the credentials of a release with least privilege, which may use the Secrets of those namespaces.
func chartAccount(t *testing.T, secretNamespaces ...any) *rest.Config {
	namespace := env.Namespace(t)
	for _, object := range testchart.Render(t, env.Kubernetes(t), namespace, map[string]any{
		"leastPrivilege": map[string]any{"enabled": true}, "externalResources": map[string]any{"secretNamespaces": secretNamespaces},
	}) {
		if kind := object.GetKind(); kind == "ServiceAccount" || strings.Contains(kind, "Role") {
			testenv.Must(t, env.Client.Create(t.Context(), object))
		}
	}
	return env.ServiceAccount(t, namespace, "mizzen")
}

// together runs cases side by side, under one manager.
func together[S any](t *testing.T, setUp func(*testing.T) S, cases map[string]func(S)) {
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(setUp(t))
		})
	}
}
