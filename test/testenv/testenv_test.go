package testenv_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"mizzen.dev/mizzen/test/testenv"
)

var env testenv.Env

func TestMain(m *testing.M) {
	os.Exit(env.Run(m, testenv.Options{}))
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func TestOtherIdentitiesHaveNoRights(t *testing.T) {
	namespace := env.Namespace(t)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "robot"}}
	testenv.Must(t, env.Client.Create(t.Context(), account))
	for name, credentials := range map[string]*rest.Config{
		"visitor": env.User(t, "visitor"),
		"robot":   testenv.NewProxy(t, env.ServiceAccount(t, namespace, "robot")).Config,
	} {
		config, err := clientcmd.BuildConfigFromFlags("", testenv.Kubeconfig(t, credentials))
		testenv.Must(t, err)
		_, err = kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(namespace).List(t.Context(), metav1.ListOptions{})
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), name) {
			t.Errorf("a list as %s gave %v, want it forbidden for that name", name, err)
		}
	}
}

func TestProxyRecordsAndFails(t *testing.T) {
	namespace, proxy := env.Namespace(t), testenv.NewProxy(t, env.Config)
	maps := kubernetes.NewForConfigOrDie(proxy.Config).CoreV1().ConfigMaps(namespace)
	_, err := maps.Create(t.Context(), configMap("a"), metav1.CreateOptions{})
	testenv.Must(t, err)
	testenv.Must(t, maps.Delete(t.Context(), "a", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
	rule := proxy.Fail(t, http.StatusServiceUnavailable, testenv.Request.IsWrite)
	if err := maps.Delete(t.Context(), "a", metav1.DeleteOptions{}); !apierrors.IsServiceUnavailable(err) {
		t.Errorf("a failed delete gave %v", err)
	}
	rule.Lift()
	testenv.Must(t, maps.Delete(t.Context(), "a", metav1.DeleteOptions{}))

	want := `  1 create configmaps ns/a: 201
  2 delete configmaps ns/a (dry run): 200
  3 delete configmaps ns/a: 503
  4 delete configmaps ns/a: 200
`
	if diff := cmp.Diff(want, strings.ReplaceAll(proxy.Requests().String(), namespace, "ns")); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
}

func TestProxyHoldsRequestsAndStallsWatches(t *testing.T) {
	namespace, proxy := env.Namespace(t), testenv.NewProxy(t, env.Config)
	maps := kubernetes.NewForConfigOrDie(proxy.Config).CoreV1().ConfigMaps(namespace)
	watch, err := maps.Watch(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	defer watch.Stop()
	hold, stall := proxy.Hold(t, testenv.Request.IsWrite), proxy.Stall(t, testenv.Request.IsWatch)

	created := make(chan error)
	go func() {
		_, err := maps.Create(t.Context(), configMap("a"), metav1.CreateOptions{})
		created <- err
	}()
	hold.WaitHits(t, 1)
	if _, err := maps.Get(t.Context(), "a", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("a read during the hold gave %v, want NotFound", err)
	}
	hold.Lift()
	testenv.Must(t, <-created)

	stall.WaitHits(t, 1)
	select {
	case event := <-watch.ResultChan():
		t.Fatalf("a stalled watch gave %v", event)
	default:
	}
	stall.Lift()
	if event := <-watch.ResultChan(); event.Type != "ADDED" {
		t.Errorf("the watch gave %v, want the new object", event)
	}
}
