package definitions_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// velaRunner runs KubeVela's command line, whose CUE is older than ours. It sees nothing of the user's home or environment.
func velaRunner(t *testing.T) func(t *testing.T, args ...string) []byte {
	binary := os.Getenv("MIZZEN_VELA")
	if binary == "" {
		t.Skip("MIZZEN_VELA does not name a vela binary")
	}
	variables := []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + testenv.Kubeconfig(t, testenv.New(t, testenv.Options{CRDs: true}).Config)}
	return func(t *testing.T, args ...string) []byte {
		t.Helper()
		var complaints bytes.Buffer
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Env, cmd.Stderr = variables, &complaints
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("vela %s: %v\n%s%s", args[0], err, output, &complaints)
		}
		return output
	}
}

// TestVelaEvaluatesOurDefinitions uses dry-run and ql, since "vela def vet" reports no mistake that evaluating finds.
func TestVelaEvaluatesOurDefinitions(t *testing.T) {
	vela, objects := velaRunner(t), builtIn(t)
	defs := typed(t, objects)
	for _, def := range objects {
		t.Run(def.GetName(), func(t *testing.T) {
			example := filepath.Join("examples", def.GetName()+".yaml")
			app := applications(t, read(t, example))[0]
			// A dry run of these two would download a chart, and read objects that do not exist.
			if !rendersObjects(def) || def.GetName() == "helmchart" || def.GetName() == "ref-objects" {
				checkCompiles(t, vela, templateOf(t, def))
				return
			}
			app.Namespace = "default"
			printed := printedObjects(t, vela(t, "dry-run", "--offline", "-d", "../charts/mizzen/definitions", "-f", example))
			for _, obj := range renderAll(t, defs, []*v1beta1.Application{app}) {
				unstructured.RemoveNestedField(obj.Object, "metadata", "labels") // a dry run has no revision
				checkDelivered(t, obj, printed)
			}
		})
	}
}

func printedObjects(t *testing.T, output []byte) (objects []*unstructured.Unstructured) {
	for document := range strings.SplitSeq(string(output), "\n---") {
		obj := &unstructured.Unstructured{}
		if strings.Contains(document, "\nkind: ") {
			must(t, yaml.Unmarshal([]byte(document), obj))
			objects = append(objects, obj)
		}
	}
	return objects
}

var importClause = regexp.MustCompile(`^(\s*import (\([^)]*\)|"[^"]*"))*`)

// checkCompiles has a query list the template's fields, with the packages of workflow steps. No call runs below a name with a #.
func checkCompiles(t *testing.T, vela func(*testing.T, ...string) []byte, template string) {
	imports := importClause.FindString(template)
	query := filepath.Join(t.TempDir(), "query.cue")
	text := fmt.Sprintf("%s\ncontext: _\nT=\"#template\": {\n%s\n}\nstatus: [for name, _ in T {name}]\n", imports, template[len(imports):])
	must(t, os.WriteFile(query, []byte(text), 0o600))
	if fields := vela(t, "ql", "-f", query); !bytes.Contains(fields, []byte(`"parameter"`)) {
		t.Errorf("vela finds no parameter: %s", fields)
	}
}
