package testchart

import (
	"context"
	"net"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

// OnLoopback returns the values with which a test's API server can call the webhooks, and finds the test's definitions.
// They change no right.
func OnLoopback(t testing.TB) map[string]any {
	t.Helper()
	_, text, err := net.SplitHostPort(testenv.FreeAddr(t))
	testenv.Must(t, err)
	port, err := strconv.Atoi(text)
	testenv.Must(t, err)
	return map[string]any{
		"systemDefinitionNamespace": testenv.SystemNamespace,
		"webhookService":            map[string]any{"port": port},
		"admissionWebhookTimeout":   30,
		"extraArgs":                 []any{"--webhook-host=127.0.0.1"},
	}
}

// InstallDefaults creates the roles and webhooks of a release with default values, until the test ends.
// It returns the credentials and the arguments of its pod.
func InstallDefaults(t testing.TB, env *testenv.Env) (account *rest.Config, args []string) {
	t.Helper()
	namespace := env.Namespace(t)
	objects := []client.Object{&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "mizzen-webhook"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"},
	}}
	for _, object := range Render(t, env.Kubernetes(t), namespace, OnLoopback(t)) {
		switch kind := object.GetKind(); {
		case kind == "Deployment":
			var deployment appsv1.Deployment
			testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment))
			args = deployment.Spec.Template.Spec.Containers[0].Args
		case kind == "ServiceAccount", strings.Contains(kind, "Role"), strings.HasSuffix(kind, "WebhookConfiguration"):
			objects = append(objects, object)
		}
	}
	for _, object := range objects {
		testenv.Must(t, env.Client.Create(t.Context(), object))
		t.Cleanup(func() { testenv.Must(t, env.Client.Delete(context.Background(), object)) })
	}
	return env.ServiceAccount(t, namespace, "mizzen"), args
}
