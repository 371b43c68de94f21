package extensions_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	wanted, required, installed, healthy = extensions.ConditionWanted, extensions.ConditionRequired, extensions.ConditionInstalled, extensions.ConditionHealthy

	gardener = "{path: status.state, resourcesPath: status.resources, handshake: Gardener}"
)

var fleetFlags = []string{"--enable-cluster-gateway", "--cluster-probe-timeout=5s", "--state-sync-interval=1s"}

// fleetScene has two members, and a kind of its own with the fields of Gardener's Extension.
type fleetScene struct {
	*scene
	a, b         *member
	registration *extensions.OperatorRegistration

	mu sync.Mutex
	// deeds are what the operators have done to the outside resource.
	deeds []string
}

type member struct {
	*testenv.Env
	name   string
	proxy  *testenv.Proxy
	secret *corev1.Secret
	// asleep stops its operator.
	asleep atomic.Bool
}

// twoMembers returns what makes scenes on the same two API servers.
func twoMembers(t *testing.T) func(*testing.T) *fleetScene {
	servers := []*testenv.Env{env.Member(t, 0), env.Member(t, 1)}
	return func(t *testing.T) *fleetScene {
		s := &fleetScene{scene: newScene(t)}
		s.a, s.b = s.join("a", servers[0]), s.join("b", servers[1])
		return s
	}
}

func (s *fleetScene) join(name string, server *testenv.Env) *member {
	m := &member{Env: server, name: name + "-" + s.namespace, proxy: testenv.NewProxy(s, server.Config)}
	m.secret = clusterSecret(m.name, m.proxy)
	m.secret.Labels["scene"] = s.namespace
	s.createForNow(m.secret)
	testenv.Must(s, m.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}))
	s.Cleanup(func() { discard(s.T, s.installation(m)) })
	return m
}

func (s *fleetScene) group() string { return s.namespace + ".example.com" }

func (s *fleetScene) crd() string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: databases.%s}, spec: {
		group: %[1]s, scope: Namespaced, names: {kind: Database, plural: databases}, versions: [{name: v1, served: true, storage: true,
		subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, s.group())
}

// describe returns a registration for the type postgres. Its operator is a CRD and a ConfigMap, which operate stands in for.
func (s *fleetScene) describe(removeAfter, state string) *extensions.OperatorRegistration {
	r := &extensions.OperatorRegistration{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	testenv.Must(s, yaml.UnmarshalStrict(fmt.Appendf(nil, `{resources: [{group: %s, kind: Database, type: postgres, state: %s}], removeAfter: %s,
		clusterSelector: {matchLabels: {scene: %s}}, install: {namespace: %[4]s, components: [{name: operator, type: k8s-objects,
		properties: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: operator}}, %s]}}]}}`, s.group(), state, removeAfter, s.namespace, s.crd()), &r.Spec))
	return r
}

func (s *fleetScene) installByHand(on *member) {
	testenv.Must(s, on.Client.Create(s.Context(), testenv.Objects(s, string(s.raw("%s", s.crd()).Raw))[0]))
	testenv.Eventually(s, "the kind", func() error { return on.Client.Create(s.Context(), s.database("probe", "mysql"), client.DryRunAll) })
}

func (s *fleetScene) enrol(r *extensions.OperatorRegistration) {
	s.Helper()
	s.registration = r
	s.createForNow(r)
	env.WaitFor(s, r, "it to be accepted", func() bool {
		return r.Status.Conditions.Get(extensions.ConditionAccepted).Status == metav1.ConditionTrue
	})
}

func (s *fleetScene) installation(on *member) *extensions.OperatorInstallation {
	return &extensions.OperatorInstallation{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "." + on.name}}
}

// waitInstallation takes pairs of a condition and its reason.
func (s *fleetScene) waitInstallation(on *member, reasons ...string) *extensions.OperatorInstallation {
	s.Helper()
	installation := s.installation(on)
	env.WaitFor(s, installation, fmt.Sprint(reasons), func() bool {
		return !slices.ContainsFunc(slices.Collect(slices.Chunk(reasons, 2)), func(pair []string) bool { return installation.Status.Conditions.Get(pair[0]).Reason != pair[1] })
	})
	return installation
}

func (s *fleetScene) hasOperator(on *member) bool {
	return on.Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: "operator"}, &corev1.ConfigMap{}) == nil
}

func (s *fleetScene) manifest(name, kind string) string {
	return fmt.Sprintf("{apiVersion: %s/v1, kind: Database, metadata: {name: %s, namespace: %s}, spec: {type: %s}}", s.group(), name, s.namespace, kind)
}

func (s *fleetScene) database(name, kind string) *unstructured.Unstructured {
	return testenv.Objects(s, string(s.raw("%s", s.manifest(name, kind)).Raw))[0]
}

// shop delivers the Database orders to a cluster, after any other steps.
func (s *fleetScene) shop(to *member, steps ...string) *v1beta1.Application {
	return s.appOf("shop", `components: [{name: orders, type: k8s-objects, properties: {objects: [%s]}}],
		policies: [{name: place, type: topology, properties: {clusters: [%s]}}], workflow: {steps: [%s]}`,
		s.manifest("orders", "postgres"), to.name, strings.Join(append(steps, "{name: deploy, type: deploy, properties: {policies: [place]}}"), ", "))
}

func moving(from, to *member, force bool) string {
	return fmt.Sprintf("{name: move, type: move-state, properties: {from: %s, to: %s, force: %t}}", from.name, to.name, force)
}

func (s *fleetScene) cutOff(m *member) *testenv.Rule {
	every := func(testenv.Request) bool { return true }
	rule := m.proxy.Drop(s, every)
	m.proxy.Disconnect(every)
	return rule
}

func (s *fleetScene) done() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.deeds, "; ")
}

// operate runs an operator on each member, which keeps Gardener's side of the handshake under that annotation.
func (s *fleetScene) operate(annotation string) {
	for _, m := range []*member{s.a, s.b} {
		if m == nil { // the scene has one member
			continue
		}
		var running sync.WaitGroup
		running.Go(func() {
			wait.UntilWithContext(s.Context(), func(ctx context.Context) { s.watchOrders(ctx, m, annotation) }, 250*time.Millisecond)
		})
		s.Cleanup(running.Wait)
	}
}

// watchOrders reconciles the Database orders after each change. It returns when its watch ends, or if the kind is not served.
// Its client is dynamic, since the member's own would repeat discovery at each try of a kind that is missing.
func (s *fleetScene) watchOrders(ctx context.Context, m *member, annotation string) {
	resource := schema.GroupVersionResource{Group: s.group(), Version: "v1", Resource: "databases"}
	databases := dynamic.NewForConfigOrDie(m.Config).Resource(resource).Namespace(s.namespace)
	events, err := databases.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=orders"})
	if err != nil {
		return
	}
	defer events.Stop()
	ticks, due := time.Tick(125*time.Millisecond), false
	for {
		select {
		case event, open := <-events.ResultChan():
			if !open {
				return
			}
			due = event.Type != watch.Deleted
		case <-ticks:
			if !due || m.asleep.Load() {
				continue
			}
			// Sleep is checked again after the read, so that an object created after the operator was put to sleep is never acted on.
			object, err := databases.Get(ctx, "orders", metav1.GetOptions{})
			if err == nil && !m.asleep.Load() {
				due = s.reconcile(ctx, m, object, annotation) != nil
			}
		}
	}
}

func (s *fleetScene) reconcile(ctx context.Context, m *member, object *unstructured.Unstructured, annotation string) error {
	id, _, _ := unstructured.NestedString(object.Object, "status", "state", "id")
	login := &corev1.Secret{ObjectMeta: s.meta("orders-login")}
	_ = m.Client.Get(ctx, client.ObjectKeyFromObject(login), login)
	var deed, status string
	finalizers := `["example.com/database"]`
	switch operation := object.GetAnnotations()[annotation]; {
	case object.GetDeletionTimestamp() != nil:
		deed, finalizers = "destroyed "+id, "null"
	case operation == "migrate":
		deed, status, finalizers = "let go of "+id, `{state: {last: words}, lastOperation: {type: Migrate, state: Succeeded}}`, "null"
	case operation == "restore":
		last, _, _ := unstructured.NestedString(object.Object, "status", "state", "last")
		deed, status = strings.TrimSpace(fmt.Sprintf("took up %s %s %s", id, login.Data["password"], last)), `{lastOperation: {type: Restore, state: Succeeded}}`
	case operation == "" && object.Object["status"] == nil:
		if login.Data == nil {
			login.Data = map[string][]byte{"password": []byte("secret-of-" + m.name[:1])}
			_ = m.Client.Create(ctx, login)
		}
		deed, status = "made db-1 "+string(login.Data["password"]), `{state: {id: db-1, size: 9007199254740993}, lastOperation: {type: Create, state: Succeeded},
			resources: [{name: login, resourceRef: {apiVersion: v1, kind: Secret, name: orders-login}}]}`
	default:
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	merge := func(format string, args ...any) client.Patch {
		return client.RawPatch("application/merge-patch+json", s.raw(format, args...).Raw)
	}
	if status != "" {
		if err := m.Client.Status().Patch(ctx, object, merge("{status: %s}", status)); err != nil {
			return err
		}
	}
	if err := m.Client.Patch(ctx, object, merge("{metadata: {finalizers: %s, annotations: {%s: null}}}", finalizers, annotation)); err != nil {
		return err
	}
	s.deeds = append(s.deeds, m.name[:1]+" "+deed)
	return nil
}
