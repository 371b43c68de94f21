// Package isolation_test shows that Applications which are stuck, or edited without pause, hold up no others.
package isolation_test

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

var env testenv.Env

func TestMain(m *testing.M) {
	os.Exit(env.Run(m, testenv.Options{Definitions: true, APIServerFlags: map[string]string{"enable-priority-and-fairness": "true"}}))
}

// startManager gives it a user that priority and fairness does not exempt, since requests that hang use up that user's seats.
func startManager(t testing.TB, flags ...string) *testenv.Manager {
	apply(t, "", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: manager},
		roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: manager}]}`)
	return env.StartManager(t, env.User(t, "manager"), append(flags, "--ignore-definition-without-controller-version", "--enable-cluster-gateway",
		"--kube-api-qps=400", "--kube-api-burst=600", "--application-revision-limit=2",
		"--max-workflow-step-error-retry-times=1000", "--max-workflow-failed-backoff-time=1")...)
}

// apply takes one object as YAML in flow style.
func apply(t testing.TB, namespace, format string, args ...any) {
	t.Helper()
	testenv.Must(t, tryApply(t, namespace, format, args...))
}

func tryApply(t testing.TB, namespace, format string, args ...any) error {
	object := testenv.Objects(t, "---\n"+fmt.Sprintf(format, args...))[0]
	object.SetNamespace(namespace)
	return env.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"))
}

const application = `{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: %s}, spec: {%s}}`

func meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// note is the spec of an Application that delivers a ConfigMap of that name.
func note(name string, text any) string {
	return fmt.Sprintf(`components: [{name: %s, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, data: {text: "%v"}}]}}]`, name, text)
}

func web(name string, tag int) string {
	return fmt.Sprintf(`components: [{name: %s, type: webservice, properties: {image: "web:%d", ports: [{port: 80, expose: true}]}}]`, name, tag)
}

func isReady(app *v1beta1.Application) bool {
	return app.Status.ObservedGeneration == app.Generation && app.Status.Conditions.Get(v1beta1.ConditionReady).Status == corev1.ConditionTrue
}

func waitReady(t testing.TB, namespace, name string, ready bool) {
	t.Helper()
	app := &v1beta1.Application{ObjectMeta: meta(namespace, name)}
	env.WaitFor(t, app, fmt.Sprint("Ready to be ", ready), func() bool { return isReady(app) == ready })
}

func deliverWeb(t testing.TB, namespace, name string) {
	t.Helper()
	apply(t, namespace, application, name, web(name, 1))
	env.SetDeploymentReady(t, namespace, name, true)
	waitReady(t, namespace, name, true)
}
