package delivery_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

// labelScene assigns an Application to one test's manager. The proxy hides all other Applications from it.
const labelScene = "mizzen.dev/test-scene"

// scene is one test's namespace, with a manager that serves only this test.
type scene struct {
	*testing.T
	*rig
	namespace string
	members   []*member
	// These are set in a case of together, and in its subtests.
	group    *caseGroup
	caseName string
}

type rig struct {
	id      string
	proxy   *testenv.Proxy
	manager *testenv.Manager
	flags   []string

	// mu guards namespaces, which has those of the test and its subtests.
	mu         sync.Mutex
	namespaces []string
}

// newScene runs the test in parallel with others, and starts a manager with those flags.
func newScene(t *testing.T, flags ...string) *scene {
	t.Helper()
	s := newStoppedScene(t)
	s.start(flags...)
	return s
}

func newStoppedScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	return newRig(t, strings.ToLower(rand.Text())).in(t, env.Namespace(t))
}

func newRig(t *testing.T, id string) *rig {
	t.Helper()
	r := &rig{id: id, proxy: testenv.NewProxy(t, env.Config)}
	r.proxy.Narrow(t, "applications", labelScene+"="+r.id)
	r.proxy.Narrow(t, "applicationrevisions", labelScene+"="+r.id) // which are large, and have their Application's labels
	r.proxy.Narrow(t, "externalresources", labelScene+"="+r.id)    // or every manager would write the status of one test's
	r.proxy.Narrow(t, "deliverywindows", labelScene+"="+r.id)
	r.proxy.NarrowLabelled(t, "secrets", cluster.LabelCredentialType, labelScene+"="+r.id)
	t.Cleanup(func() { // after the cleanups that kill its managers
		env.DeleteLeftovers(t, r.namespaces, &v1beta1.ResourceTracker{}, &v1beta1.ComponentDefinition{}, &v1beta1.TraitDefinition{},
			&v1beta1.PolicyDefinition{}, &v1beta1.WorkflowStepDefinition{}, &corev1.ConfigMap{}, &corev1.Secret{}, &appsv1.Deployment{})
	})
	return r
}

func (r *rig) in(t *testing.T, namespace string) *scene {
	r.mu.Lock()
	r.namespaces = append(r.namespaces, namespace)
	r.mu.Unlock()
	requests := r.proxy.Record()
	t.Cleanup(func() {
		if t.Failed() {
			testenv.SaveLog(t, "the manager's requests", requests().Filter(notCanary).String())
		}
	})
	return &scene{T: t, rig: r, namespace: namespace}
}

// run is a subtest in a namespace of its own, which shares the manager. It must not restart it.
func (s *scene) run(name string, test func(*scene)) {
	s.Run(name, func(t *testing.T) {
		sub := s.in(t, env.Namespace(t))
		sub.joinCase(s.group, s.caseName)
		t.Cleanup(func() { // so that its retries do not reach into the next subtest
			apps := &v1beta1.ApplicationList{}
			sub.must(env.Client.List(context.Background(), apps, client.InNamespace(sub.namespace)))
			for _, app := range apps.Items {
				sub.must(client.IgnoreNotFound(env.Client.Patch(context.Background(), &app, mergePatch(`{"metadata":{"labels":null}}`))))
			}
		})
		test(sub)
	})
}

// start starts the manager. Unless the flags say otherwise the resync never comes, so whatever happens is due to a watch.
func (s *scene) start(flags ...string) {
	s.Helper()
	s.flags = flags
	// Every manager sees every test's definitions, and would otherwise race the others to make their revisions.
	own := []string{"--application-re-sync-period=1h", "--ignore-definition-without-controller-version"}
	s.manager = env.StartManager(s, s.proxy.Config, slices.Concat(own, flags)...)
}

func (s *scene) stop() {
	s.Helper()
	s.manager.Stop(s)
}

// whileStopped stops the manager, calls do, and starts it as before.
func (s *scene) whileStopped(do func()) {
	s.Helper()
	if s.group != nil {
		s.group.pause(s) // until the manager has stopped
		do()
		s.group.pause(s) // and until it has started
		return
	}
	s.stop()
	do()
	s.start(s.flags...)
}

func (s *scene) restart() {
	s.Helper()
	s.whileStopped(func() {})
}

// ping returns once the manager has answered an edit made now, and so has heard of earlier changes.
// The canary names a definition that does not exist, which makes it cheap and immune to flags.
func (s *scene) ping() {
	s.Helper()
	canary := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "canary-" + s.id}}
	// Only a property changes, so that the manager has no new event to send.
	canary.Labels, canary.Spec.Components = map[string]string{labelScene: s.id}, []v1beta1.Component{component("canary", "canary", "{id: x"+rand.Text()+"}")}
	err := env.Client.Patch(s.Context(), canary, mergePatch(`{"spec":`+s.json(canary.Spec)+`}`))
	if apierrors.IsNotFound(err) {
		err = env.Client.Create(s.Context(), canary)
	}
	s.must(err)
	env.WaitFor(s, canary, "the canary to be seen", func() bool { return canary.Status.ObservedGeneration == canary.Generation })
}

// settle returns once the manager has done all that earlier changes make it do, timers aside.
func (s *scene) settle() {
	s.Helper()
	testenv.Eventually(s, "the manager to settle", func() error {
		requests := s.record()
		s.ping()
		s.manager.WaitIdle(s, 1)
		if busy := requests(); len(busy) > 0 { // their effects may still be on the way back
			return fmt.Errorf("it keeps sending requests:\n%s", busy)
		}
		return nil
	})
}

// record returns a function that lists the manager's requests from now on, without those for other cases of its group.
func (s *scene) record() func() testenv.Requests {
	requests := s.proxy.Record()
	return func() testenv.Requests {
		return requests().Filter(notCanary, func(r testenv.Request) bool { return !s.isForAnotherCase(r) })
	}
}

// requireNone fails the test if there are any requests.
func (s *scene) requireNone(what string, requests testenv.Requests) {
	s.Helper()
	if len(requests) > 0 {
		s.Fatalf("want no %s, got:\n%s", what, requests)
	}
}

// requireQuiet checks that nothing is written, not even as a dry run, now or after a restart.
func (s *scene) requireQuiet() {
	s.Helper()
	s.settle()
	requests := s.record()
	s.restart()
	s.settle()
	s.requireNone("write across a restart", requests().Filter(testenv.Request.IsWrite))
}

func notCanary(r testenv.Request) bool { return !strings.Contains(r.Name, "canary") }

// to matches requests for any of the resources.
func to(resources ...string) testenv.Match {
	return func(r testenv.Request) bool { return slices.Contains(resources, r.Resource) }
}

// writesTo matches writes to any of the resources, dry runs included.
func writesTo(resources ...string) testenv.Match {
	return func(r testenv.Request) bool { return r.IsWrite() && to(resources...)(r) }
}

// changesTo is writesTo without dry runs.
func changesTo(resources ...string) testenv.Match {
	return func(r testenv.Request) bool { return !r.DryRun && writesTo(resources...)(r) }
}

// watchesOf matches the lists and watches that fill a cache.
func watchesOf(resource string) testenv.Match {
	return func(r testenv.Request) bool { return r.Resource == resource && (r.IsWatch() || r.Verb == "list") }
}

func atLeast(got, want float64) error {
	if got < want {
		return fmt.Errorf("the count is %v of %v", got, want)
	}
	return nil
}

func notDelete(r testenv.Request) bool { return r.Verb != "delete" }
