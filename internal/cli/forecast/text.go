package forecast

import (
	"bytes"
	"fmt"
	"path"
	"reflect"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/tree"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/tracker"
)

const mask = "***"

// noise is what the server keeps for itself, and what changes with every revision whatever else does.
var noise = [][]string{
	{"status"},
	{"metadata", "uid"}, {"metadata", "resourceVersion"}, {"metadata", "generation"}, {"metadata", "creationTimestamp"},
	{"metadata", "labels", oam.LabelAppRevision}, {"metadata", "labels", oam.LabelAppRevisionHash},
	{"metadata", "labels", oam.LabelComponentRevision}, {"metadata", "labels", oam.LabelRenderHash},
	{"metadata", "annotations", oam.AnnotationPublishVersion}, {"metadata", "annotations", oam.AnnotationKubeVelaVersion},
	{"metadata", "annotations", oam.AnnotationLastAppliedTime}, {"metadata", "annotations", oam.MizzenDomain + "/dropped-fields"},
}

// describe gives a change the two sides of its diff. Either object may be nil.
func (j *job) describe(change *Change, before, after *live.Object) (err error) {
	var sides [2]map[string]any
	for i, object := range []*live.Object{before, after} {
		if sides[i], err = contentOf(object); err != nil {
			return err
		}
	}
	if j.holdsSecretValue(change.Ref.Key) {
		maskFields(sides[0], sides[1], func(field string) bool { return field != "apiVersion" && field != "kind" })
	} else if change.Ref.IsSecret() {
		maskSecret(sides[0], sides[1])
	}
	for i, text := range []*[]byte{&change.before, &change.after} {
		if sides[i] != nil && err == nil {
			*text, err = yaml.Marshal(sides[i])
		}
	}
	return err
}

func contentOf(object *live.Object) (map[string]any, error) {
	if object == nil {
		return nil, nil
	}
	content, err := object.Content()
	if err != nil {
		return nil, err
	}
	for _, field := range noise {
		unstructured.RemoveNestedField(content.Object, field...)
	}
	if len(content.GetAnnotations()) == 0 {
		content.SetAnnotations(nil)
	}
	return content.Object, nil
}

// holdsSecretValue reports whether a run has put a value from a Secret somewhere in an object of another kind.
func (j *job) holdsSecretValue(key live.Key) bool {
	if j.sensitive == nil {
		j.sensitive = map[live.Key]bool{}
		for _, t := range j.trackers {
			for _, entry := range t.Entries {
				j.sensitive[tracker.KeyOf(entry)] = j.sensitive[tracker.KeyOf(entry)] || tracker.NotesOf(entry).Sensitive
			}
		}
	}
	return j.sensitive[key] && !key.IsSecret()
}

// maskSecret shows which keys a Secret has, and which of their values change.
func maskSecret(before, after map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		old, oldIsMap := before[field].(map[string]any)
		recent, recentIsMap := after[field].(map[string]any)
		maskFields(old, recent, func(string) bool { return true })
		if !oldIsMap && !recentIsMap || after[field] != nil && !recentIsMap {
			maskFields(before, after, func(name string) bool { return name == field })
		}
	}
}

// maskFields hides the values of some fields, but not whether they differ.
func maskFields(before, after map[string]any, hidden func(field string) bool) {
	for field, old := range before {
		if recent, kept := after[field]; hidden(field) && kept && !reflect.DeepEqual(old, recent) {
			before[field], after[field] = mask+" (before)", mask+" (after)"
		} else if hidden(field) {
			if before[field] = mask; kept {
				after[field] = mask
			}
		}
	}
	for field := range after {
		if _, existed := before[field]; hidden(field) && !existed {
			after[field] = mask
		}
	}
}

// Text returns the changes as a unified diff, each under a line that says what it is.
func (f Forecast) Text(p tree.Painter) string {
	var text strings.Builder
	for _, change := range f.Changes {
		heading := fmt.Sprintf("# Application %s: %s %s (%s)", f.Application, change.Action, change.Ref, change.Remark)
		text.WriteString(p.Paint(tree.Strong, tree.OneLine(heading)) + "\n")
		name := tree.OneLine(path.Join(change.Ref.Cluster, change.Ref.Namespace, strings.ToLower(change.Ref.GroupKind.String()), change.Ref.Name))
		_, unified, _ := bytes.Cut(diff.Diff("live/"+name, change.before, "planned/"+name, change.after), []byte("\n")) // without the "diff" line
		for line := range strings.Lines(string(unified)) {
			tone := map[byte]tree.Tone{'+': tree.Good, '-': tree.Bad, '@': tree.Marker}[line[0]]
			text.WriteString(p.Paint(tone, strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	return text.String()
}
