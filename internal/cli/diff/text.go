package diff

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/tree"
	"mizzen.dev/mizzen/internal/kube/live"
)

// noise is what the server keeps for itself, and what changes with every revision whatever else does.
var noise = [][]string{
	{"status"},
	{"metadata", "uid"}, {"metadata", "resourceVersion"}, {"metadata", "generation"}, {"metadata", "creationTimestamp"},
	{"metadata", "labels", oam.LabelAppRevision}, {"metadata", "labels", oam.LabelAppRevisionHash},
	{"metadata", "labels", oam.LabelComponentRevision}, {"metadata", "labels", oam.LabelRenderHash},
	{"metadata", "annotations", oam.AnnotationPublishVersion}, {"metadata", "annotations", oam.AnnotationKubeVelaVersion},
	{"metadata", "annotations", oam.AnnotationLastAppliedTime}, {"metadata", "annotations", live.AnnotationDropped},
}

// describe gives a change the two sides of its diff. Either object may be nil.
func (j *job) describe(change *Change, before, after *live.Object) (err error) {
	var sides [2]map[string]any
	for i, object := range []*live.Object{before, after} {
		sides[i], err = contentOf(object)
		if err != nil {
			return err
		}
	}
	if j.isSensitive(change.Ref.Key) {
		maskContent(sides[0], sides[1])
	} else if change.Ref.IsSecret() {
		maskFields(sides[0], sides[1], "data", "stringData")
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

// Text returns the changes as a unified diff, each under a line that says what it is.
func (f Diff) Text(p tree.Painter) string {
	var text strings.Builder
	for _, change := range f.Changes {
		text.WriteString(p.Paint(tree.Strong, tree.OneLine(fmt.Sprintf("# Application %s: %s", f.Application, change))) + "\n")
		text.WriteString(PaintDiff(p, change.Diff()))
	}
	return text.String()
}

func (c Change) String() string { return fmt.Sprintf("%s %s (%s)", c.Action, c.Ref, c.Remark) }

// Diff returns the change as a unified diff.
func (c Change) Diff() string {
	name := tree.OneLine(path.Join(c.Ref.Cluster, c.Ref.Namespace, strings.ToLower(c.Ref.GroupKind.String()), c.Ref.Name))
	return unified("live/"+name, c.before, "planned/"+name, c.after)
}

func unified(oldName string, old []byte, newName string, recent []byte) string {
	_, text, _ := bytes.Cut(diff.Diff(oldName, old, newName, recent), []byte("\n")) // without the "diff" line
	return string(text)
}

// PaintDiff colours the lines of a unified diff.
func PaintDiff(p tree.Painter, unified string) string {
	var text strings.Builder
	for line := range strings.Lines(unified) {
		tone := map[byte]tree.Tone{'+': tree.Good, '-': tree.Bad, '@': tree.Marker}[line[0]]
		text.WriteString(p.Paint(tone, strings.TrimSuffix(line, "\n")) + "\n")
	}
	return text.String()
}
