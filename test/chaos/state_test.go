package chaos_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/restore"
)

// state is the namespace as YAML by kind and name, without what differs between two clean runs.
type state map[string]string

var (
	// volatile are the fields, at any depth, that hold times and what is made at random.
	volatile = []string{
		"uid", "resourceVersion", "creationTimestamp", oam.LabelAppUID, "clusterIP", "clusterIPs", "id",
		"lastTransitionTime", "startTime", "endTime", "firstExecuteTime", "lastExecuteTime", "time",
	}
	// historical are those that tell how an object came to be as it is, or where.
	historical = []string{
		"generation", "observedGeneration", "namespace", oam.LabelAppNamespace, oam.LabelAppRevision, oam.LabelAppRevisionHash,
		oam.LabelComponentRevision, oam.LabelRenderHash,
	}
	companionHash = regexp.MustCompile(`manifest-[0-9a-f]{16}`)
)

// whole has every object, with Mizzen's records and the status.
func (w *world) whole() state {
	all := state{}
	for key, object := range w.objects {
		all[companionHash.ReplaceAllString(key, "manifest")] += render(object, volatile)
	}
	return all
}

// workloads has the delivered objects, in a form that does not depend on their namespace or past.
func (w *world) workloads() state {
	all := state{}
	for key, object := range w.objects {
		if object.delivered() {
			all[key] = render(object, slices.Concat(volatile, historical))
		}
	}
	return all
}

// versions changes with any write to a delivered object.
func (w *world) versions() state {
	all := state{}
	for key, object := range w.objects {
		if object.delivered() {
			all[key] = object.GetResourceVersion()
		}
	}
	return all
}

func render(object *record, without []string) string {
	content := object.DeepCopy().Object
	strip(content, without)
	switch object.GetKind() {
	case kindTracker:
		unstructured.RemoveNestedField(content, "metadata", "generation") // it counts the writes
		unstructured.RemoveNestedField(content, "spec", "compression", "data")
		unstructured.RemoveNestedField(content, "spec", "managedResources")
		entries := map[string]any{}
		for _, entry := range object.entries {
			entries[entry.Kind+"/"+entry.Name] = entry
		}
		content["entries"] = entries
		// The record for a restore is compressed, and has times.
		record := restore.RecordOf(&inventory.Tracker{Object: as[v1beta1.ResourceTracker](object.Unstructured)})
		plain, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&record)
		if err != nil {
			panic(err)
		}
		strip(plain, append([]string{"end"}, without...))
		content["record"] = plain
		unstructured.RemoveNestedField(content, "metadata", "annotations", inventory.AnnotationRecord)
	case kindApplication:
		for _, field := range []string{"conditions", "appliedResources"} { // their order means nothing
			list, _, _ := unstructured.NestedSlice(content, "status", field)
			slices.SortFunc(list, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			_ = unstructured.SetNestedSlice(content, list, "status", field) // status is a map
		}
	case kindSecret:
		if !object.delivered() {
			unstructured.RemoveNestedField(content, "metadata", "labels", oam.LabelRenderHash) // it covers the owner's UID
		}
	case kindRevision:
		unstructured.RemoveNestedField(content, "spec", "compression", "data")
	}
	text, err := yaml.Marshal(content)
	if err != nil {
		panic(err)
	}
	return companionHash.ReplaceAllString(string(text), "manifest")
}

func strip(value any, fields []string) {
	switch typed := value.(type) {
	case map[string]any:
		maps.DeleteFunc(typed, func(name string, _ any) bool { return slices.Contains(fields, name) })
		for _, inner := range typed {
			strip(inner, fields)
		}
	case []any:
		for _, inner := range typed {
			strip(inner, fields)
		}
	}
}

// differs returns nil if got equals s.
func (s state) differs(got state) error {
	lines := cmpopts.AcyclicTransformer("lines", func(text string) []string { return strings.Split(text, "\n") })
	if diff := cmp.Diff(s, got, lines); diff != "" {
		return fmt.Errorf("(-want +got)\n%s", diff)
	}
	return nil
}
