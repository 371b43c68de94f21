package chaos_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	// labelScene assigns an Application to one test's manager. The proxy hides all others from it.
	labelScene = "mizzen.dev/test-scene"
	// labelStranger marks an object that someone other than Mizzen made.
	labelStranger = "stranger"
)

// stage is one manager behind its proxy.
type stage struct {
	id      string
	proxy   *testenv.Proxy
	access  *rest.Config
	flags   []string
	manager *testenv.Manager
	// isVelaCore is set if the manager is not ours.
	isVelaCore bool
}

// scene is an observed namespace on a stage.
type scene struct {
	*testing.T
	*stage
	namespace string
	observer  *observer
	// annotations go on each new Application.
	annotations map[string]string
}

// newScene runs the test in parallel with others.
func newScene(t *testing.T) *scene {
	t.Parallel()
	s := newStage(t).newNamespace(t)
	s.start()
	return s
}

func newStage(t *testing.T, flags ...string) *stage {
	st := &stage{id: strings.ToLower(rand.Text()), proxy: testenv.NewProxy(t, env.Config), flags: flags}
	st.access = st.proxy.Config
	st.proxy.Narrow(t, "applications", labelScene+"="+st.id)
	st.proxy.Narrow(t, "deliverywindows", labelScene+"="+st.id)
	t.Cleanup(func() {
		if t.Failed() {
			testenv.SaveLog(t, fmt.Sprintf("the requests under seed %d", *seed), st.proxy.Requests().Filter(isWork).String())
		}
	})
	return st
}

func (st *stage) newNamespace(t *testing.T) *scene {
	s := &scene{T: t, stage: st, namespace: env.Namespace(t)}
	for _, definition := range testenv.Objects(t, definitions) {
		definition.SetNamespace(s.namespace)
		s.must(env.Client.Create(t.Context(), definition))
	}
	s.observer = observe(t, s.namespace)
	return s
}

func (s *scene) must(err error) {
	s.Helper()
	testenv.Must(s, err)
}

// start uses the chart's compression and revision limit. The resync never comes, so no recovery is due to it.
func (s *scene) start() {
	s.Helper()
	s.manager = env.StartManager(s, s.access, append([]string{"--application-re-sync-period=1h", "--ignore-definition-without-controller-version",
		"--application-revision-limit=2", "--kube-api-qps=400", "--kube-api-burst=600",
		"--feature-gates=ZstdResourceTracker=true,ZstdApplicationRevision=true"}, s.flags...)...)
}

// eventually also does what a kubelet would: it starts a manager that has been killed.
func (s *scene) eventually(what string, check func() error) {
	s.Helper()
	if s.isVelaCore {
		s.eventuallyOrSkip(what, check)
		return
	}
	testenv.Eventually(s, what, func() error {
		if !s.manager.Running() {
			s.must(s.autopsy())
			s.start()
		}
		return check()
	})
}

// autopsy returns nil if the manager ended by a kill, with a clean log. A restart would hide any other end.
func (s *scene) autopsy() error {
	s.Helper()
	if log := s.manager.Log(s); strings.Contains(log, "panic") || hasSecret([]byte(log)) {
		return fmt.Errorf("the manager's log has a panic or a secret:\n%s", log)
	}
	exit, failed := errors.AsType[*exec.ExitError](s.manager.Wait(s))
	if !failed || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		return errors.New("the manager has ended by itself")
	}
	return nil
}

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *scene) app(name string) *v1beta1.Application {
	app := &v1beta1.Application{ObjectMeta: s.meta(name)}
	app.Labels, app.Annotations = map[string]string{labelScene: s.id}, maps.Clone(s.annotations)
	return app
}

// submit creates the Application or replaces its spec, and returns at once.
func (s *scene) submit(name string, spec v1beta1.ApplicationSpec) {
	s.Helper()
	app := s.app(name)
	if err := env.Client.Get(s.Context(), client.ObjectKeyFromObject(app), app); err == nil {
		env.Update(s, app, func() { app.Spec = *spec.DeepCopy() })
		return
	}
	app.Spec = *spec.DeepCopy()
	s.must(env.Client.Create(s.Context(), app))
}

func (s *scene) release(name string, spec v1beta1.ApplicationSpec) {
	s.Helper()
	s.submit(name, spec)
	s.waitStatus(name, "Ready", isReady)
}

func isReady(status v1beta1.ApplicationStatus) bool {
	return status.Conditions.Get(v1beta1.ConditionReady).Status == corev1.ConditionTrue
}

func (s *scene) waitStatus(name, what string, holds func(v1beta1.ApplicationStatus) bool) {
	s.Helper()
	s.eventually(name+" to be "+what, func() error {
		app := s.app(name)
		s.must(env.Client.Get(s.Context(), client.ObjectKeyFromObject(app), app))
		if app.Status.ObservedGeneration != app.Generation || !holds(app.Status) {
			return fmt.Errorf("at generation %d it has %+v, with the run %+v", app.Generation, app.Status, app.Status.Workflow)
		}
		return nil
	})
}

// remove deletes the Application and returns at once.
func (s *scene) remove(name string) {
	s.Helper()
	s.must(env.Client.Delete(s.Context(), s.app(name)))
}

// waitRemoved also plays the garbage collector, for what the Application owned.
func (s *scene) waitRemoved(name string) {
	s.Helper()
	s.eventually(name+" to go", func() error {
		app := s.app(name)
		if err := env.Client.Get(s.Context(), client.ObjectKeyFromObject(app), app); !apierrors.IsNotFound(err) {
			return errors.Join(err, fmt.Errorf("it has %+v", app.Status.Conditions))
		}
		return nil
	})
	for key, object := range s.observer.check().objects {
		if owners := object.GetOwnerReferences(); len(owners) > 0 && owners[0].Name == name && object.GetKind() != kindRevision {
			s.must(client.IgnoreNotFound(env.Client.Delete(s.Context(), object.DeepCopy())))
		} else if object.owner() == name {
			s.Fatalf("%s has left %s behind", name, key)
		}
	}
}

// deleteByHand deletes an object without the observer blaming Mizzen.
func (s *scene) deleteByHand(key string) {
	s.Helper()
	object := s.observer.check().objects[key]
	s.observer.world.byHand.Insert(object.GetUID())
	s.must(env.Client.Delete(s.Context(), object.DeepCopy()))
}

func (s *scene) patch(object client.Object, format string, args ...any) {
	s.Helper()
	s.must(env.Client.Patch(context.Background(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

// settle returns once the manager has answered an edit made now, has no work left, and has sent nothing meanwhile.
// The canary names a definition that does not exist, which makes it cheap.
func (s *scene) settle() {
	s.Helper()
	canary := &scene{T: s.T, stage: s.stage, namespace: metav1.NamespaceDefault}
	s.eventually("the manager to settle", func() error {
		requests := s.proxy.Record()
		canary.submit("canary-"+s.id, specOf(v1beta1.Component{Name: strings.ToLower(rand.Text()), Type: "canary"}))
		canary.waitStatus("canary-"+s.id, "seen", func(v1beta1.ApplicationStatus) bool { return true })
		if !s.manager.WaitIdleOrEnded(s, 1) {
			return errors.New("it has been killed")
		}
		if busy := requests().Filter(isWork); len(busy) > 0 {
			return fmt.Errorf("it keeps sending requests:\n%s", busy)
		}
		return nil
	})
}

// requireQuiet is invariant 5: not even a new process finds anything to write. It also checks the deletes and events so far.
func (s *scene) requireQuiet() {
	s.Helper()
	s.settle()
	s.manager.Kill()
	requests := s.proxy.Record()
	s.settle()
	if writes := requests().Filter(isWrite); len(writes) > 0 {
		s.Fatalf("after a restart, a settled Application caused writes:\n%s", writes)
	}
	for _, r := range s.proxy.Requests() {
		if r.Verb == "delete" && !strings.Contains(string(r.Body), `"uid":"`) {
			s.Fatalf("%s has no UID precondition: %s", r, r.Body)
		}
		if r.Resource == "events" && hasSecret(r.Body) {
			s.Fatalf("%s has the value of a Secret: %s", r, r.Body)
		}
	}
	s.observer.check()
}

// isWork leaves out what goes on in a settled process: the canary, and the Lease.
func isWork(r testenv.Request) bool {
	return !strings.Contains(r.Name, "canary") && r.Resource != "leases"
}

// isWrite leaves out events, which are sent in the background and may be lost.
func isWrite(r testenv.Request) bool { return r.IsWrite() && r.Resource != "events" && isWork(r) }
