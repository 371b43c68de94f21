package options

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/component-base/featuregate"
)

// reference returns the rows of one of the tables that were taken from a running vela-core.
func reference(t *testing.T, name string) (rows [][]string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "shared", "reference", name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no ../shared/reference/%s beside the checkout", name)
	}
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	if len(rows) < 2 {
		t.Fatalf("%s has no rows", name)
	}
	return rows[1:]
}

func TestEveryFlagOfVelaCoreIsTakenWithItsDefault(t *testing.T) {
	// The table is in the words of --help, which shortens some types and leaves out zero defaults.
	types := map[string]string{"uint64": "uint", "float64": "float", "stringSlice": "strings"}
	flags := New().all
	for _, row := range reference(t, "flags.tsv") {
		name, wantType, wantDefault := row[0], row[1], row[2]
		f := flags.Lookup(name)
		if f == nil {
			t.Errorf("--%s is missing", name)
			continue
		}
		if got := f.Value.Type(); got != wantType && types[got] != wantType {
			t.Errorf("--%s has type %s, want %s", name, got, wantType)
		}
		isZero := slices.Contains([]string{"", "false", "0", "[]"}, f.DefValue)
		if f.DefValue != wantDefault && (wantDefault != "" || !isZero) {
			t.Errorf("--%s defaults to %q, want %q", name, f.DefValue, wantDefault)
		}
	}
}

func TestEveryGateOfVelaCoreIsTakenWithItsDefault(t *testing.T) {
	defaults := New().gates.values.GetAll()
	for _, row := range reference(t, "feature-gates.tsv") {
		name := featuregate.Feature(row[0])
		for _, value := range []string{"true", "false"} {
			if err := New().Parse([]string{"--feature-gates=" + row[0] + "=" + value}); err != nil {
				t.Errorf("%s=%s: %v", name, value, err)
			}
		}
		if slices.Contains(kubernetesGates, name) {
			continue
		}
		if spec := defaults[name]; string(spec.PreRelease) != row[1] || spec.Default != (row[2] == "true") {
			t.Errorf("%s is %s and defaults to %t, want %s and %s", name, spec.PreRelease, spec.Default, row[1], row[2])
		}
	}
}
