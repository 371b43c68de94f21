// Package definitions_test checks definitions' revisions, schemas and pins, with the real mizzen-core and a real API server.
package definitions_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

var env testenv.Env

func TestMain(m *testing.M) {
	testenv.SetParallel(4)
	os.Exit(env.Run(m, testenv.Options{CRDs: true}))
}

// labelScene assigns a definition or an Application to one test's manager. The proxy hides all others from it.
const labelScene = "mizzen.dev/test-scene"

// scene is one test's manager and namespace, which is also the manager's system namespace.
type scene struct {
	*testing.T
	namespace string
	proxy     *testenv.Proxy
	manager   *testenv.Manager
}

func newScene(t *testing.T, flags ...string) *scene {
	t.Helper()
	s := newStoppedScene(t)
	s.start(flags...)
	return s
}

func newStoppedScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	s := &scene{T: t, namespace: env.Namespace(t), proxy: testenv.NewProxy(t, env.Config)}
	for _, resource := range []string{"applications", "componentdefinitions", "traitdefinitions", "policydefinitions", "workflowstepdefinitions", "definitionrevisions"} {
		s.proxy.Narrow(t, resource, labelScene+"="+s.namespace)
	}
	return s
}

// start starts the manager. Unless the flags say otherwise no timer comes, so whatever happens is due to a watch.
func (s *scene) start(flags ...string) {
	s.Helper()
	own := []string{"--application-re-sync-period=1h", "--system-definition-namespace=" + s.namespace}
	s.manager = env.StartManager(s, s.proxy.Config, slices.Concat(own, flags)...)
}

// run is a subtest that shares the manager and the namespace.
func (s *scene) run(name string, test func(*scene)) {
	s.Run(name, func(t *testing.T) {
		sub := *s
		sub.T = t
		test(&sub)
	})
}

// settle returns once both controllers have answered an edit made now, and have nothing left to do.
func (s *scene) settle() {
	s.Helper()
	testenv.Eventually(s, "the manager to settle", func() error {
		requests := s.record()
		canary := s.step("canary-"+strings.ToLower(rand.Text()), "")
		canary.Annotations = map[string]string{annotationVersion: controllerVersion}
		s.create(canary)
		s.waitSynced(canary)
		s.manager.WaitIdle(s, 0)
		metrics := s.manager.Metrics(s)
		if busy := metrics.Sum("workqueue_depth", "controller=definition") + metrics.Sum("controller_runtime_active_workers", "controller=definition"); busy > 0 {
			return fmt.Errorf("%v definitions are queued or in hand", busy)
		}
		if sent := requests(); len(sent) > 0 {
			return fmt.Errorf("it keeps sending requests:\n%s", sent)
		}
		return nil
	})
}

// record returns a function that lists the manager's requests from now on.
func (s *scene) record() func() testenv.Requests {
	requests := s.proxy.Record()
	return func() testenv.Requests {
		return requests().Filter(func(r testenv.Request) bool { return !strings.Contains(r.Name, "canary") })
	}
}

func (s *scene) requireNoWrite(requests testenv.Requests) {
	s.Helper()
	if writes := requests.Filter(testenv.Request.IsWrite); len(writes) > 0 {
		s.Fatalf("want no write, got:\n%s", writes)
	}
}

// requireQuietRestart starts the manager anew, and checks that it writes nothing.
func (s *scene) requireQuietRestart(flags ...string) {
	s.Helper()
	s.settle()
	requests := s.record()
	s.manager.Stop(s)
	s.start(flags...)
	s.settle()
	s.requireNoWrite(requests())
}

// named is the metadata by which an object of the namespace is found.
func (s *scene) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

// own is the metadata of an object that the manager is to see.
func (s *scene) own(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name, Labels: map[string]string{labelScene: s.namespace}}
}

func (s *scene) create(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		testenv.Must(s, env.Client.Create(s.Context(), object))
	}
}

func (s *scene) delete(object client.Object) {
	s.Helper()
	testenv.Must(s, env.Client.Delete(s.Context(), object))
}

// read waits for an object to exist, and fills it in.
func read[T client.Object](s *scene, object T) T {
	s.Helper()
	env.WaitFor(s, object, "the object to exist", func() bool { return true })
	return object
}

func (s *scene) equal(what string, want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *scene) requireMention(condition v1beta1.Condition, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(condition.Message, part) {
			s.Errorf("%s says %q, without %q", condition.Type, condition.Message, part)
		}
	}
}
