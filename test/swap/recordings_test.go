package swap_test

import (
	"bytes"
	"encoding/base64"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

var record = flag.String("record", "", "write what the controller has stored to testdata/stored, under this version")

func recordingsOf(t *testing.T, controller string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "stored", controller+"-*.jsonl"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there is no recording of %s: %v", controller, err)
	}
	return paths
}

// record writes an object on each line. Only delivered objects keep their managed fields, which a takeover depends on.
func (s *site) record(controller string, all stored) {
	s.Helper()
	var text bytes.Buffer
	for _, key := range slices.Sorted(maps.Keys(all)) {
		object := all[key].DeepCopy()
		if object.GetKind() == "Deployment" && object.GetNamespace() == testenv.SystemNamespace {
			continue // it is from KubeVela's chart
		}
		object.SetResourceVersion("")
		if object.GetLabels()[oam.LabelAppNamespace] == "" && !isWorkload(object) || isRecord(object) {
			object.SetManagedFields(nil)
		}
		line, err := object.MarshalJSON()
		s.must(err)
		text.Write(line)
	}
	s.must(os.WriteFile(filepath.Join("testdata", "stored", controller+"-"+*record+".jsonl"), text.Bytes(), 0o600))
}

// replay returns a site that holds a recording.
func replay(t *testing.T, path string) *site {
	t.Helper()
	s := newSharedSite(t)
	text, err := os.ReadFile(path)
	s.must(err)
	s.env.Restore(t, testenv.Objects(t, string(text)))
	s.flags = replayFlags
	return s
}

func TestWhatVelaCoreStoredIsTakenOver(t *testing.T) {
	for _, path := range recordingsOf(t, "vela-core") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := replay(t, path)
			before, mizzen := s.stored(), s.startMizzen()
			s.requireTakeover(mizzen, before)
			s.requireRepair(configMap("spared"), configMap("before"), secret("login"), in(east, configMap("source")))
			s.carryOn(mizzen)
			s.editWithoutRuns(mizzen)
			s.tearDown()
		})
	}
}

func TestWhatMizzenStoredStillOpens(t *testing.T) {
	for _, path := range recordingsOf(t, "mizzen") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := replay(t, path)
			before, mizzen := s.stored(), s.startMizzen()
			s.requireTakeover(mizzen, before)
			s.requireRepair(configMap("spared"), configMap("before"), secret("login"), in(east, configMap("source")),
				configMap("rolled-back"), configMap("vault-early"), configMap("oddly-named"))
			s.equal("the note that was rolled back", "one", read(s, configMap("rolled-back")).Data["text"])
			s.steer("vault", resume)
			s.waitText("vault-late", base64.StdEncoding.EncodeToString([]byte("b")))
			s.confirmDeletion()
			s.carryOn(mizzen)
			s.tearDown()
		})
	}
}

// confirmDeletion lets go of the Namespace that a note in a tracker protects.
func (s *site) confirmDeletion() {
	s.Helper()
	precious := read(s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "precious"}})
	if held := read(s, application("protected")).Status.Conditions.Get(v1beta1.ConditionDeletionHeld); precious.DeletionTimestamp != nil || !strings.Contains(held.Message, string(precious.UID)) {
		s.Fatalf("the Namespace is not held: %+v", held)
	}
	s.patch(precious, types.MergePatchType, `{"metadata":{"annotations":{"`+oam.AnnotationConfirmDeletion+`":"`+string(precious.UID)+`"}}}`)
	s.waitFor(precious, "its deletion to begin", func() bool { return precious.DeletionTimestamp != nil })
	precious.Spec.Finalizers = nil // as the namespace controller would
	s.must(s.env.Client.SubResource("finalize").Update(s.Context(), precious))
}

func TestRecordMizzen(t *testing.T) {
	if *record == "" {
		t.Skip("-record names no version")
	}
	s := newSite(t, testenv.Options{CRDs: true})
	s.flags = replayFlags
	s.install(s.scenarioFile("stand-ins"))
	s.install(s.scenarioFile("mizzen-definitions"))
	s.stop(s.populate(s.startMizzen))
	mizzen := s.startMizzen(gzipped)
	s.release("mizzen-first")
	s.release("mizzen-second")
	s.waitText("rolled-back", "one")
	s.settle(mizzen)
	s.record("mizzen", s.stored())
}
