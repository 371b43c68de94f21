package delivery_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/action"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// shopChart gives a ConfigMap of the release's name with the value "text", a Secret with a random password,
// and another ConfigMap unless "extra" is false.
func shopChart(more map[string]string) map[string]string {
	files := map[string]string{
		"values.yaml":         "{text: default, extra: true}",
		"templates/NOTES.txt": "Welcome to {{ .Release.Name }}",
		"templates/shop.yaml": `
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  annotations:
data:
  text: {{ .Values.text | quote }}
  chart: {{ .Chart.Version }}
  {{- if .Values.extra }}
  extra: "yes"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-extra}
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {password: {{ randAlpha 20 | quote }}}
`,
	}
	maps.Copy(files, more)
	return files
}

// hookJob gives a Job with those annotations, beside the one that makes it a hook.
func hookJob(name, events, annotations string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {helm.sh/hook: %q, %s}},
  spec: {template: {spec: {restartPolicy: Never, containers: [ {name: main, image: "hook:1"} ]}}}}`, name, events, annotations)
}

// serveShop publishes shopChart as version 1.0.0.
func (s *scene) serveShop(more map[string]string) *testenv.ChartServer {
	server := testenv.NewChartServer(s, false, nil)
	server.Publish(s, "shop", "1.0.0", shopChart(more))
	return server
}

// shopRelease gives the component shop, with more properties in flow style.
func shopRelease(server *testenv.ChartServer, version, more string) v1beta1.Component {
	return component("shop", "helmchart", fmt.Sprintf(`{chart: {source: shop, repoURL: %q, version: %q}, %s}`, server.URL, version, more))
}

// helmIn returns Helm's own view of a namespace.
func (s *scene) helmIn(namespace string) *action.Configuration {
	s.Helper()
	nameHelmsManager.Do(func() { kube.ManagedFieldsManager = "manager" }) // as inside vela-core
	flags := genericclioptions.NewConfigFlags(false)
	flags.Namespace, flags.CacheDir, flags.KubeConfig, flags.APIServer = &namespace, new(s.TempDir()), new("/dev/null"), &env.Config.Host
	flags.WrapConfigFn = func(*rest.Config) *rest.Config { return rest.CopyConfig(env.Config) }
	config := action.NewConfiguration()
	s.must(config.Init(flags, namespace, "secret"))
	return config
}

var nameHelmsManager sync.Once

// helmHistory lists the revisions of shop as "1 deployed", the way that helm history reads them.
func (s *scene) helmHistory() (history []string) {
	s.Helper()
	all, err := s.helmIn(s.namespace).Releases.List(func(release.Releaser) bool { return true })
	s.must(err)
	for _, one := range all {
		history = append(history, fmt.Sprintf("%d %s", one.(*releasev1.Release).Version, one.(*releasev1.Release).Info.Status))
	}
	slices.Sort(history)
	return history
}

func (s *scene) waitHelmHistory(want ...string) {
	s.Helper()
	testenv.Eventually(s, fmt.Sprintf("the history %q", want), func() error {
		if got := s.helmHistory(); !slices.Equal(want, got) {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
}

func (s *scene) helmGet() *releasev1.Release {
	s.Helper()
	got, err := action.NewGet(s.helmIn(s.namespace)).Run("shop")
	s.must(err)
	return got.(*releasev1.Release)
}

// helmInstall installs shop with Helm itself.
func (s *scene) helmInstall(chart *chartv2.Chart, values map[string]any, change func(*action.Install)) {
	s.Helper()
	install := action.NewInstall(s.helmIn(s.namespace))
	install.ReleaseName, install.Namespace, install.WaitStrategy = "shop", s.namespace, kube.HookOnlyStrategy
	change(install)
	_, err := install.Run(chart, values)
	s.must(err)
}

func (s *scene) hook(name string) *batchv1.Job { return &batchv1.Job{ObjectMeta: s.meta(name)} }

// waitHook waits for a Job that has not ended.
func (s *scene) waitHook(name string) *batchv1.Job {
	s.Helper()
	testenv.Eventually(s, "the hook "+name, func() error {
		if job := s.hook(name); !s.exists(job) || len(job.Status.Conditions) > 0 {
			return fmt.Errorf("it is %s", s.json(job))
		}
		return nil
	})
	return read(s, s.hook(name))
}

// endHook stands in for the Job controller.
func (s *scene) endHook(name string, succeeded bool) {
	s.Helper()
	job, now := s.waitHook(name), metav1.Now()
	before := job.DeepCopy()
	job.Status.StartTime = &now
	types, reason := []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}, "BackoffLimitExceeded"
	if succeeded {
		types, reason, job.Status.CompletionTime = []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}, "", &now
	}
	for _, conditionType := range types {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: conditionType, Status: corev1.ConditionTrue, Reason: reason})
	}
	s.must(env.Client.Status().Patch(s.Context(), job, client.MergeFrom(before)))
}

func isChartRecord(r testenv.Request) bool { return strings.HasPrefix(r.Name, "sh.helm.release.") }

// makeAvailable stands in for the Deployment controller, conditions included.
func (s *scene) makeAvailable(name string) {
	s.Helper()
	deployment := s.deployment(name)
	testenv.Eventually(s, "the Deployment "+name, func() error { return env.Client.Get(s.Context(), client.ObjectKeyFromObject(deployment), deployment) })
	env.UpdateStatus(s, deployment, func() {
		deployment.Status = testenv.DeploymentStatus(deployment, true)
		deployment.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		}
	})
}
