package delivery_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// corpusResult is what vela-core made of one case.
type corpusResult struct {
	Objects []unstructured.Unstructured `json:"objects"`
	Phases  map[string]v1beta1.Phase    `json:"phases"`
}

func TestCorpusGivesVelaCoresObjects(t *testing.T) {
	corpus := testenv.Shared(t, "corpus")
	cases, err := os.ReadDir(corpus)
	testenv.Must(t, err)
	s := newScene(t)
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			s := s.in(t, c.Name())
			app, want := &v1beta1.Application{}, corpusResult{}
			s.readYAML(filepath.Join(corpus, c.Name(), "input.yaml"), app)
			s.readYAML(filepath.Join(corpus, c.Name(), "expected.yaml"), &want)
			s.runCorpusCase(app, want)
		})
	}
	t.Logf("ran %d cases", len(cases))
	if len(cases) == 0 {
		t.Error("the corpus is empty")
	}
}

func (s *scene) readYAML(path string, into any) {
	s.Helper()
	text, err := os.ReadFile(path)
	s.must(err)
	s.must(yaml.Unmarshal(text, into))
}

func (s *scene) runCorpusCase(app *v1beta1.Application, want corpusResult) {
	err := env.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}})
	if apierrors.IsAlreadyExists(err) {
		s.Skip("a case has a fixed namespace, so it runs once whatever -count says")
	}
	s.must(err)
	metav1.SetMetaDataLabel(&app.ObjectMeta, labelScene, s.id)
	s.create(app)
	s.waitStatus(app, "phase "+string(want.Phases[app.Name]), func() bool {
		env.ReportWorkloadsReady(s.T, s.namespace)
		return app.Status.Phase == want.Phases[app.Name]
	})

	kinds := slices.Clone(usualKinds)
	for _, object := range want.Objects {
		if !slices.Contains(kinds, object.GroupVersionKind()) {
			kinds = append(kinds, object.GroupVersionKind())
		}
	}
	s.equal("objects", comparableForm(want.Objects), comparableForm(s.list(kinds, ownerLabels(app))))
}

func comparableForm(objects []unstructured.Unstructured) map[string]any {
	byName := map[string]any{}
	for _, object := range objects {
		dropIncidentals("", object.Object)
		byName[object.GetKind()+"/"+object.GetName()] = object.Object
	}
	return byName
}

// incidentals are the keys that the corpus leaves out, at any depth.
var incidentals = []string{
	"status", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields",
	"clusterIP", "clusterIPs", "nodePort", "controller-uid", "batch.kubernetes.io/controller-uid",
	"deprecated.daemonset.template.generation",
	oam.LabelComponentRevision, oam.LabelAppRevisionHash, oam.LabelRenderHash,
	oam.AnnotationLastApplied, oam.AnnotationLastAppliedTime, oam.AnnotationKubeVelaVersion,
}

func dropIncidentals(parent string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropIncidentals(parent, item)
		}
	case map[string]any:
		for key, field := range value {
			dropIncidentals(key, field)
			nested, isMap := field.(map[string]any)
			emptyMetadata := isMap && len(nested) == 0 && (parent == "metadata" || key == "metadata")
			if emptyMetadata || slices.Contains(incidentals, key) || strings.Contains(key, oam.MizzenDomain+"/") {
				delete(value, key)
			}
		}
	}
}
