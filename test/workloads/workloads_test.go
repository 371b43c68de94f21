// Package workloads_test checks health and Jobs against Kubernetes' own workload controllers. Only the kubelet is played by the test.
package workloads_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

const migration = `{name: migrate, type: task, properties: {image: migrate},
  traits: [{type: json-merge-patch, properties: {spec: {ttlSecondsAfterFinished: 0, backoffLimit: 0}}}]}`

// site is one namespace of the control plane.
type site struct {
	*testing.T
	env       *testenv.Env
	namespace string
}

func TestWithKubernetesControllers(t *testing.T) {
	env := testenv.New(t, testenv.Options{CRDs: true, Definitions: true})
	env.RunControllers(t, "deployment", "replicaset", "resourcequota", "job", "ttl-after-finished", "garbagecollector")
	proxy := testenv.NewProxy(t, env.Config)
	manager := env.StartManager(t, proxy.Config, "--application-re-sync-period=1h")
	run := func(name string, test func(site)) {
		t.Run(name, func(t *testing.T) { test(site{t, env, env.Namespace(t)}) })
	}

	run("a quota's refusal is the cause", func(s site) {
		s.create(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: "0"}}}`)
		quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "none"}}
		env.WaitFor(s, quota, "the quota to be counted", func() bool { return len(quota.Status.Used) > 0 })
		s.waitReadyMessage(s.submit(`{name: web, type: webservice, properties: {image: web}}`), "FailedCreate", "exceeded quota: none")
	})
	for phase, want := range map[corev1.PodPhase]v1beta1.Phase{corev1.PodSucceeded: v1beta1.PhaseRunning, corev1.PodFailed: v1beta1.PhaseWorkflowFailed} {
		run(fmt.Sprintf("a Job with a time to live runs once, and has %s", phase), func(s site) {
			app := s.submit(migration + `, {name: next, type: k8s-objects, dependsOn: [migrate], properties: {objects: [{apiVersion: v1, kind: ConfigMap}]}}`)
			s.endPod(phase)
			env.WaitGone(s, &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "app-migrate"}})
			env.WaitFor(s, app, "the phase "+string(want), func() bool { return app.Status.Phase == want })
			manager.WaitIdle(s, 0)
			created := proxy.Requests().Filter(func(r testenv.Request) bool {
				return r.Resource == "jobs" && r.Namespace == s.namespace && r.IsWrite() && !r.DryRun
			})
			if len(created) != 1 {
				s.Errorf("want one write of the Job, got %s", created)
			}
		})
	}
}

func (s site) create(manifest string) {
	s.Helper()
	object := testenv.Objects(s, "---\n"+manifest)[0]
	object.SetNamespace(s.namespace)
	testenv.Must(s, s.env.Client.Create(s.Context(), object))
}

func (s site) submit(components string) *v1beta1.Application {
	s.Helper()
	s.create(`{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: app}, spec: {components: [` + components + `]}}`)
	return &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "app"}}
}

func (s site) waitReadyMessage(app *v1beta1.Application, texts ...string) {
	s.Helper()
	for _, text := range texts {
		s.env.WaitFor(s, app, "Ready to say "+text, func() bool {
			return strings.Contains(app.Status.Conditions.Get(v1beta1.ConditionReady).Message, text)
		})
	}
}

// endPod stands in for the kubelet of the namespace's only pod.
func (s site) endPod(phase corev1.PodPhase) {
	s.Helper()
	var pods corev1.PodList
	testenv.Eventually(s, "a pod", func() error {
		if err := s.env.Client.List(s.Context(), &pods, client.InNamespace(s.namespace)); err != nil || len(pods.Items) > 0 {
			return err
		}
		return errors.New("there is none")
	})
	pod := &pods.Items[0]
	s.env.UpdateStatus(s, pod, func() { pod.Status.Phase = phase })
}
