package fields

import (
	"encoding/json"
	"strings"
	"testing"
)

// A workloadRefPath is either refused, or sets the value exactly once, however often it is applied.
func FuzzSetPath(f *testing.F) {
	for _, seed := range []string{"spec.ref", "spec.l[1].ref", "spec.l[9]", "metadata['a.b/c']", "[0]", "spec..a", "kind.a", "a[", "spec.l[4294967296]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		obj := map[string]any{"kind": "K", "spec": map[string]any{"l": []any{"x"}}}
		if path == "" || len(path) > 1000 || SetPath(obj, path, true) != nil {
			return
		}
		err := SetPath(obj, path, true)
		data, _ := json.Marshal(obj)
		if err != nil || !strings.Contains(path, "true") && strings.Count(string(data), "true") != 1 {
			t.Errorf("%q gives %s, %v", path, data, err)
		}
	})
}
