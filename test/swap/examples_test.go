package swap_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/test/testenv"
)

// needMore names the examples that download something, wait for what no test provides, or get an Ingress of a version that is gone.
var needMore = []string{"envbinding", "helmchart", "ingress", "pure-ingress", "ref-objects", "read-only", "replication", "topology"}

// createExamples gives each example of a component, trait or policy a namespace.
func (s *site) createExamples() {
	s.Helper()
	builtIn, err := definitions.Objects("")
	s.must(err)
	var pending []*v1beta1.Application
	for _, definition := range builtIn {
		name := definition.GetName()
		if definition.GetKind() == "WorkflowStepDefinition" || slices.Contains(testenv.OwnDefinitions, name) || slices.Contains(needMore, name) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(testenv.Root(), "definitions", "examples", name+".yaml"))
		s.must(err)
		s.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		for _, object := range testenv.Objects(s, string(text)) {
			s.create(in(name, object))
		}
		// A few at a time, or one wait would have to outlast the work on all.
		pending = append(pending, in(name, application(name+"-example")))
		if len(pending) > 5 {
			s.waitPhase(pending[0], v1beta1.PhaseRunning)
			pending = pending[1:]
		}
	}
	for _, app := range pending {
		s.waitPhase(app, v1beta1.PhaseRunning)
	}
}

// addIdlePolicy calls for a revision that renders the same.
func addIdlePolicy(app *v1beta1.Application) {
	app.Spec.Policies = append(app.Spec.Policies, v1beta1.ApplicationPolicy{Name: "idle", Type: "take-over", Properties: &runtime.RawExtension{Raw: []byte(`{"rules":[]}`)}})
}

func TestTheExamplesPassFromVelaCoreToMizzenAndBack(t *testing.T) {
	s, velaCore := newKubeVelaSite(t, true)
	s.prompt = []string{metav1.NamespaceAll}
	// Schemas are not what is tested here, and vela-core takes long over them.
	s.flags = append(s.flags, "--ignore-definition-without-controller-version")
	slowly := func(...string) *controller { return velaCore("--application-re-sync-period=40s") }
	old := slowly()
	s.createExamples()
	t.Logf("%d examples are running", len(s.applications()))
	s.requireMatches(s.preflight(0), `uncertain: 0, differs: 0, blocked: 0$`)

	before := s.stored()
	mizzen := s.rollOver(old, s.startMizzen)
	s.requireTakeover(mizzen, before)
	for _, app := range s.applications() {
		s.env.Update(s, &app, func() { // vela-core will judge this revision by its hash
			metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationAutoUpdate, "true")
			addIdlePolicy(&app)
		})
		s.waitPhase(&app, v1beta1.PhaseRunning)
		s.equal("the revision of "+app.Name, int64(2), app.Status.LatestRevision.Revision)
	}
	s.settle(mizzen)
	s.equal("the objects after Mizzen has rendered them", before.workloads(contentOf), s.stored().workloads(contentOf))

	before = s.stored()
	s.requireTakeover(s.rollOver(mizzen, slowly), before)
}
