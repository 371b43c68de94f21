package apply

import (
	"encoding/json"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
)

func TestWhichChangesOnlyRelabel(t *testing.T) {
	manifest := func(release int, spec string) json.RawMessage {
		return fmt.Appendf(nil, `{"apiVersion":"example.com/v1","kind":"Widget","spec":%s,"metadata":{"name":"w","annotations":{"app.oam.dev/publishVersion":"%d"},
			"labels":{"app.oam.dev/name":"shop","app.oam.dev/namespace":"team","app.oam.dev/appRevision":"shop-v%[2]d"}}}`, spec, release)
	}
	const spec = `{"size":1}`
	written := manifest(1, spec)
	for name, tc := range map[string]struct {
		change func(*Change)
		want   bool
	}{
		"only the release differs":           {func(*Change) {}, true},
		"a field has drifted":                {func(c *Change) { c.Drift = append(c.Drift, "spec.size") }, false},
		"an empty list is new":               {func(c *Change) { c.Manifest.JSON = manifest(2, `{"size":1,"parts":[]}`) }, false},
		"a field is gone":                    {func(c *Change) { c.Manifest.JSON = manifest(2, `{}`) }, false},
		"no run has recorded the manifest":   {func(c *Change) { c.Manifest.Previous = nil }, false},
		"the recorded one was never written": {func(c *Change) { c.Manifest.Previous = []json.RawMessage{manifest(0, spec)} }, false},
		"the object is another's":            {func(c *Change) { c.owner.Name = "other" }, false},
		"the object is missing":              {func(c *Change) { c.current = nil }, false},
		"the object is to be recreated":      {func(c *Change) { c.RecreateFor = "the run" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			body, err := Manifest{JSON: written}.body()
			if err != nil {
				t.Fatal(err)
			}
			current, err := live.Compact(body)
			if err != nil {
				t.Fatal(err)
			}
			change := &Change{
				Manifest: Manifest{JSON: manifest(2, spec), Handling: Handling{Previous: []json.RawMessage{written}}},
				Drift:    []string{"metadata.annotations.app.oam.dev/publishVersion", "metadata.labels.app.oam.dev/appRevision", hashPath},
				owner:    types.NamespacedName{Namespace: "team", Name: "shop"}, current: current, body: body,
			}
			tc.change(change)
			if got := change.onlyRelabels(); got != tc.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

func TestWhichWritesAreJudgedByTheirChange(t *testing.T) {
	for name, tc := range map[string]struct {
		options     Options
		group, kind string
		want        bool
	}{
		"an apply":      {kind: "PersistentVolumeClaim", want: true},
		"a whole write": {options: Options{ReplaceByDefault: true}, kind: "PersistentVolumeClaim"},
		"a role":        {group: "rbac.authorization.k8s.io", kind: "Role"},
	} {
		change := &Change{current: &live.Object{}}
		change.Manifest.Ref.Group, change.Manifest.Ref.Kind = tc.group, tc.kind
		if got := tc.options.isJudgedByItsChange(t.Context(), change); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
