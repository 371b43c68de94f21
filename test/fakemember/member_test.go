package fakemember_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"mizzen.dev/mizzen/test/fakemember"
	"mizzen.dev/mizzen/test/testenv"
)

const namespace = testenv.SystemNamespace

func TestAMember(t *testing.T) {
	env := testenv.New(t, testenv.Options{})
	env.NeedKubernetes(t, 30, "the aggregated discovery that fake members copy")
	api, err := fakemember.CopyAPI(t.Context(), env.Config)
	testenv.Must(t, err)
	start := func(t *testing.T) *fakemember.Member {
		m, err := fakemember.Start(api, namespace)
		testenv.Must(t, err)
		t.Cleanup(m.Close)
		return m
	}
	t.Run("answers as a real API server does", func(t *testing.T) {
		m := start(t)
		m.StopReporting() // the real one has no controllers
		if diff := cmp.Diff(converse(t, env.Config), converse(t, m.Config())); diff != "" {
			t.Errorf("answers (-real +fake):\n%s", diff)
		}
	})
	t.Run("reports workloads as it is told", func(t *testing.T) { testWorkloads(t, start(t)) })
	t.Run("dies, hangs and recovers", func(t *testing.T) { testOutages(t, start(t)) })
	t.Run("ends a watch from a version that it has forgotten", func(t *testing.T) { testExpiry(t, start(t)) })
}

func testWorkloads(t *testing.T, m *fakemember.Member) {
	client := kubernetes.NewForConfigOrDie(m.Config()).AppsV1().Deployments(namespace)
	awaitStatus := func(generation int64, ready int32) {
		t.Helper()
		testenv.Eventually(t, "the Deployment's status", func() error {
			d, err := client.Get(t.Context(), "web", metav1.GetOptions{})
			if err == nil && (d.Status.ObservedGeneration != generation || d.Status.ReadyReplicas != ready) {
				err = fmt.Errorf("it is %+v", d.Status)
			}
			return err
		})
	}
	object := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	scaleTo := func(replicas int32) {
		object.Spec.Replicas = &replicas
		_, err := client.Update(t.Context(), object, metav1.UpdateOptions{})
		testenv.Must(t, err)
	}
	_, err := client.Create(t.Context(), object, metav1.CreateOptions{})
	testenv.Must(t, err)
	awaitStatus(1, 1)
	m.SetReady(false)
	awaitStatus(1, 0)
	scaleTo(2)
	awaitStatus(2, 0)
	m.SetReady(true)
	awaitStatus(2, 2)
}

func testOutages(t *testing.T, m *fakemember.Member) {
	api := kubernetes.NewForConfigOrDie(m.Config()).Discovery().RESTClient()
	askWithin := func(limit time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		return api.Get().AbsPath("/version").MaxRetries(0).Do(ctx).Error()
	}
	testenv.Must(t, askWithin(testenv.Timeout))
	m.Die()
	if err := askWithin(testenv.Timeout); err == nil || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a dead member gives %v, want a broken connection", err)
	}
	m.Recover()
	m.Hang()
	if err := askWithin(100 * time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a member that hangs gives %v, want no answer", err)
	}
	m.Recover()
	testenv.Must(t, askWithin(testenv.Timeout))
}

func testExpiry(t *testing.T, m *fakemember.Member) {
	client := kubernetes.NewForConfigOrDie(m.Config()).CoreV1().ConfigMaps(namespace)
	list, err := client.List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	for i := range 250 {
		_, err := client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("map", i)}}, metav1.CreateOptions{})
		testenv.Must(t, err)
	}
	events, err := client.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	testenv.Must(t, err)
	defer events.Stop()
	event := <-events.ResultChan()
	if status, isStatus := event.Object.(*metav1.Status); !isStatus || status.Reason != metav1.StatusReasonExpired {
		t.Errorf("got %+v, want the error Expired", event)
	}
}
