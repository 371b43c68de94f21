package chaos_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/window"
	"mizzen.dev/mizzen/test/testenv"
)

// The members are the hub's own API server, behind the same proxy. So one observer sees every write in one order, and a fault can
// strike any of them. A component of the type spread keeps its Deployments apart by the first letter of their cluster.
const spreadDefinition = `
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: spread}
spec:
  workload: {type: autodetects.core.oam.dev}
  status:
    healthPolicy: |
      isHealth: (*context.output.status.observedGeneration | 0) == context.output.metadata.generation
  schematic:
    cue:
      template: |
        import "strings"
        parameter: mark: string
        output: {
          apiVersion: "apps/v1", kind: "Deployment"
          metadata: name: context.name + "-" + strings.SliceRunes(context.cluster, 0, 1)
          spec: selector: matchLabels: a: "b"
          spec: template: {metadata: labels: a: "b", spec: containers: [{name: "main", image: parameter.mark}]}
        }
`

var members = []string{"a", "b", "c"}

// onEachMember replaces a spread by components that are named as its objects are.
func onEachMember(components []v1beta1.Component) (all []v1beta1.Component) {
	for _, c := range components {
		if c.Type != "spread" {
			all = append(all, c)
			continue
		}
		for _, member := range members {
			all = append(all, v1beta1.Component{Name: c.Name + "-" + member, Type: c.Type, Properties: c.Properties})
		}
	}
	return all
}

func (s *scene) joinMembers() {
	s.Helper()
	s.flags = []string{"--enable-cluster-gateway"}
	definition := testenv.Objects(s, spreadDefinition)[0]
	definition.SetNamespace(s.namespace)
	s.must(env.Client.Create(s.Context(), definition))
	for _, name := range members {
		s.must(env.Client.Create(s.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: name + "-" + s.id, Labels: map[string]string{
				labelScene: s.id, cluster.LabelCredentialType: cluster.CredentialToken,
			}},
			Data: map[string][]byte{cluster.KeyEndpoint: []byte(s.access.Host), cluster.KeyCA: s.access.CAData, cluster.KeyToken: []byte(s.access.BearerToken)},
		}))
	}
	s.proxy.NarrowLabelled(s, "secrets", cluster.LabelCredentialType, labelScene+"="+s.id)
}

// releaseStages take the Application "shop" through something risky. Each calls arm where the faults are to begin.
var releaseStages = map[string]func(s *scene, arm func()){
	"a rollback after a release": func(s *scene, arm func()) { s.rollBackNow(arm, false) },
	"a rollback during a run":    func(s *scene, arm func()) { s.rollBackNow(arm, true) },
	"the edges of a window":      (*scene).crossWindow,
	"the advance of waves":       (*scene).advanceWaves,
}

func (s *scene) rollBackNow(arm func(), duringRun bool) {
	s.release("shop", specOf(web("front", 1), note("config", 1), vault("key", 1)))
	s.settle()
	good, bad := s.observer.check().workloads(), specOf(web("front", 2), note("added", 2), vault("key", 2))
	if duringRun {
		bad.Workflow = parse[*v1beta1.ApplicationWorkflow](`{steps: [{name: all, type: deploy, properties: {policies: []}}, {name: verdict, type: suspend}]}`)
	}
	s.submit("shop", bad)
	s.waitStatus("shop", "delivered", func(status v1beta1.ApplicationStatus) bool {
		return isReady(status) || status.Phase == v1beta1.PhaseWorkflowSuspending
	})
	s.settle()
	arm()
	app := s.app("shop")
	env.UpdateStatus(s, app, func() { repair.RequestInstant(app, "shop-v1", nil, metav1.Now()) })
	s.eventually("the good manifests", func() error {
		s.settle()
		return good.differs(s.observer.check().workloads())
	})
	s.waitStatus("shop", "rolled back", isRolledBack)
}

func (s *scene) crossWindow(arm func()) {
	s.release("shop", specOf(web("front", 1), note("old", 1), vault("key", 1)))
	s.settle()
	before := s.observer.check().versions()
	freeze := &extensions.DeliveryWindow{
		ObjectMeta: metav1.ObjectMeta{Name: strings.ToLower(rand.Text()), Labels: map[string]string{labelScene: s.id}},
		Spec:       extensions.DeliveryWindowSpec{Type: extensions.WindowDeny, Until: "2100-01-01T00:00:00Z"},
	}
	s.must(env.Client.Create(s.Context(), freeze))
	s.manager.WaitLog(s, `window="`+freeze.Name+`"`)
	arm()
	s.submit("shop", specOf(web("front", 2), vault("key", 2)))
	s.waitStatus("shop", "held", func(status v1beta1.ApplicationStatus) bool { return window.Entry.In(&status).IsPaused() })
	s.settle()
	s.must(before.differs(s.observer.check().versions()))
	s.patch(freeze, `{"spec":{"until":%q}}`, time.Now().Add(time.Second).Format(time.RFC3339))
	s.waitStatus("shop", "Ready", isReady)
}

func (s *scene) advanceWaves(arm func()) {
	spec := func(version int, policies string) v1beta1.ApplicationSpec {
		spec := specOf(component("front", "spread", `{mark: %s}`, mark(version)))
		spec.Policies = parse[[]v1beta1.ApplicationPolicy](`[{name: all, type: topology, properties: {clusterLabelSelector: {%s: %s}}}, %s]`, labelScene, s.id, policies)
		return spec
	}
	s.release("shop", spec(1, ""))
	s.settle()
	w, checked := s.observer.check(), sets.New[string]()
	w.alsoCheck = func(object *record) error {
		if !bytes.Contains(object.text, []byte(mark(2))) {
			return nil
		}
		checked.Insert(object.GetName())
		wave := slices.Index(members, strings.TrimPrefix(object.GetName(), "front-"))
		if stored := waves.Entry.In(&w.objects[kindApplication+"/shop"].app.Status).Steps; len(stored) == 0 || stored[0].Started <= wave {
			return fmt.Errorf("status does not say that its wave has started: %+v", stored)
		}
		earlier := onEachMember(spec(2, "").Components)[:wave]
		for i := range earlier {
			earlier[i].Type = "webservice"
		}
		return w.fulfils(specOf(earlier...))
	}
	arm()
	s.release("shop", spec(2, `{name: waves, type: waves, properties: {waves: [{upTo: 1, soak: 1s}, {upTo: 2}]}}`))
	s.observer.check().alsoCheck = nil
	if len(checked) != len(members) {
		s.Fatalf("only the writes of %v were checked", checked)
	}
}

func TestAKillAtAnyWriteOfAReleaseBreaksNoInvariant(t *testing.T) {
	t.Parallel()
	for stream, name := range slices.Sorted(maps.Keys(releaseStages)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t).newNamespace(t)
			s.joinMembers()
			s.start()
			// strike returns false once there is no such write.
			strike := func(nth int) bool {
				var armed *trap
				releaseStages[name](s, func() { armed = s.arm(faults[0], nth) })
				s.settle()
				armed.Lift()
				s.requireQuiet()
				s.remove("shop")
				s.waitRemoved("shop")
				return armed.struck.Load() != nil
			}
			const leastWrites = 10
			if !full {
				if nth := 1 + random(stream).IntN(leastWrites); !strike(nth) {
					t.Fatalf("there was no write %d", nth)
				}
				return
			}
			points := 0
			for strike(points + 1) {
				points++
			}
			t.Logf("%d fault points; %d stored writes checked", points, s.observer.world.writes)
			if points < leastWrites {
				t.Error("that is too few")
			}
		})
	}
}
