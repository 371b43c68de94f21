package deffile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api"
	"mizzen.dev/mizzen/internal/cue/deffile"
)

func templateOf(t *testing.T, name string, src []byte) (*unstructured.Unstructured, []string) {
	t.Helper()
	obj, err := deffile.Parse(name, src)
	if err != nil {
		t.Fatal(err)
	}
	template, _, _ := unstructured.NestedString(obj.Object, "spec", "schematic", "cue", "template")
	return obj, strings.Split(template, "\n")
}

func TestSourceLine(t *testing.T) {
	const src = "import (\n\"list\"\n\"strings\"\n)\na: type: \"trait\"\ntemplate: {\n\n\n// why\nfirst: 1\n\n\n\nsecond: {\nthird: strings.ToUpper(\"a\")\n}\n}\n"
	for name, src := range map[string]string{
		"a template that is formatted":          src,
		"one with a name that is now a keyword": strings.Replace(src, "first: 1", "let fallback = 1, first: fallback", 1),
	} {
		_, lines := templateOf(t, "my.cue", []byte(src))
		for text, want := range map[string]int{`"strings"`: 3, "first:": 10, "third:": 15, "// why": 6} {
			line := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, text) })
			if got := deffile.SourceLine([]byte(src), line); got != want {
				t.Errorf("%s: %s is at line %d, want %d", name, text, got, want)
			}
		}
	}
}

// MIZZEN_KUBEVELA_CUE_DEFINITIONS names the folder vela-templates/definitions of KubeVela's source.
func TestKubeVelasFilesAreRead(t *testing.T) {
	dir := os.Getenv("MIZZEN_KUBEVELA_CUE_DEFINITIONS")
	if dir == "" {
		t.Skip("MIZZEN_KUBEVELA_CUE_DEFINITIONS is not set")
	}
	scheme, count := runtime.NewScheme(), 0
	if err := api.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".cue" {
			return err
		}
		count++
		src, err := os.ReadFile(path)
		t.Run(strings.TrimPrefix(path, dir), func(t *testing.T) {
			obj, _ := templateOf(t, path, src)
			typed, err := scheme.New(obj.GroupVersionKind())
			if err == nil {
				err = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
			}
			if err != nil {
				t.Error(err)
			}
		})
		return err
	})
	if err != nil || count == 0 {
		t.Fatalf("found %d files: %v", count, err)
	}
	t.Logf("%d files", count)
}
