package dist_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// installation says where a user finds each part.
type installation struct{ programs, chart, examples, commit string }

// check follows "Without an image" of docs/installing.md, on an API server that starts with nothing of Mizzen.
func (i installation) check(t *testing.T) {
	elsewhere, example := t.TempDir(), filepath.Join(i.examples, "hello.yaml")
	mizzen, core := filepath.Join(i.programs, "mizzen"), filepath.Join(i.programs, "mizzen-core")
	offline := []string{"KUBECONFIG=" + filepath.Join(elsewhere, "absent")}
	for _, command := range [][2]string{{core, "--version"}, {mizzen, "--version"}, {mizzen, "version"}} {
		want := filepath.Base(command[0]) + " " + version + " (commit " + i.commit + ", "
		if got := run(t, elsewhere, offline, command[0], command[1]); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %q first", command, got, want)
		}
	}
	var rendered []string
	for _, object := range testenv.Objects(t, run(t, elsewhere, offline, mizzen, "render", "-f", example)) {
		rendered = append(rendered, object.GetKind()+" "+object.GetName())
	}
	if diff := cmp.Diff([]string{"Deployment hello", "Service hello"}, rendered); diff != "" {
		t.Errorf("what is rendered (-want +got):\n%s", diff)
	}

	t.Setenv("MIZZEN_CORE", core)
	env := testenv.New(t, testenv.Options{})
	kubeconfig := testenv.Kubeconfig(t, env.Config)
	i.installChart(t, kubeconfig)
	t.Chdir(elsewhere)
	env.StartManager(t, env.Config)
	online := []string{"KUBECONFIG=" + kubeconfig, "KUBECACHEDIR=" + t.TempDir()}
	run(t, elsewhere, online, filepath.Join(env.Assets, "kubectl"), "apply", "-n", "default", "-f", example)
	env.SetDeploymentReady(t, "default", "hello", true)
	run(t, elsewhere, online, mizzen, "status", "hello", "-n", "default", "--wait", "--timeout=1m")

	hello := metav1.ObjectMeta{Namespace: "default", Name: "hello"}
	app, deployment, service := &v1beta1.Application{ObjectMeta: hello}, &appsv1.Deployment{ObjectMeta: hello}, &corev1.Service{ObjectMeta: hello}
	env.WaitFor(t, deployment, "two replicas", func() bool { return *deployment.Spec.Replicas == 2 })
	env.WaitFor(t, service, "the port", func() bool { return service.Spec.Ports[0].Port == 80 })
	env.WaitFor(t, app, "this release to have delivered it", func() bool {
		return app.Status.Phase == v1beta1.PhaseRunning && app.Annotations[oam.AnnotationKubeVelaVersion] == version
	})
}

func (i installation) installChart(t *testing.T, kubeconfig string) {
	t.Helper()
	chart, err := loader.Load(i.chart)
	testenv.Must(t, err)
	helm := action.NewConfiguration()
	flags := &genericclioptions.ConfigFlags{KubeConfig: &kubeconfig, CacheDir: new(t.TempDir()), Namespace: new(testenv.SystemNamespace)}
	testenv.Must(t, helm.Init(flags, testenv.SystemNamespace, "secret"))
	install := action.NewInstall(helm)
	install.ReleaseName, install.Namespace = "mizzen", testenv.SystemNamespace
	install.WaitStrategy, install.Timeout = kube.HookOnlyStrategy, testenv.Timeout
	_, err = install.RunWithContext(t.Context(), chart, map[string]any{"replicaCount": 0, "admissionWebhooks": map[string]any{"enabled": false}})
	testenv.Must(t, err)
}
