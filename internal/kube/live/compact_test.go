package live

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
)

const served = `{"kind":"Deployment","apiVersion":"apps/v1","metadata":{"name":"web","namespace":"shop","uid":"u1","resourceVersion":"7",
	"deletionTimestamp":"2030-01-01T00:00:00Z",
	"labels":{"trait.oam.dev/resource":"main","app.oam.dev/namespace":"team","app.oam.dev/name":"store"},
	"annotations":{"app.oam.dev/shared-by":"team/store,other","app.oam.dev/last-applied-configuration":"{\"a\":1}",
		"kubectl.kubernetes.io/last-applied-configuration":"{}","meta.helm.sh/release-name":"r","meta.helm.sh/release-namespace":"n"},
	"managedFields":[
		{"manager":"later","operation":"Update","time":"2030-01-02T00:00:00Z","fieldsV1":{}},
		{"manager":"mizzen","operation":"Apply","fieldsV1":{"f:spec":{"f:replicas":{}}}},
		{"manager":"kubevela","operation":"Update","fieldsV1":{"f:spec":{"f:paused":{}}}},
		{"manager":"earlier","operation":"Update","time":"2030-01-01T00:00:00Z","fieldsV1":{}},
		{"manager":"kubelet","operation":"Update","subresource":"status","time":"2030-01-03T00:00:00Z","fieldsV1":{}}]},
	"spec":{"replicas":9007199254740993,"list":[{"z":0.10,"a":"\u003c\"}"},[],null]}}`

func TestParseKeepsWhatHealthAndRepairNeed(t *testing.T) {
	got, err := Parse([]byte(served))
	if err != nil {
		t.Fatal(err)
	}
	store := types.NamespacedName{Namespace: "team", Name: "store"}
	want := &Object{
		NamespacedName: types.NamespacedName{Namespace: "shop", Name: "web"}, UID: "u1", ResourceVersion: "7", Deleting: true,
		Owner: store, SharedBy: []types.NamespacedName{store, {Namespace: "default", Name: "other"}}, OutputKey: "main",
		Helm:        HelmMarks{Release: types.NamespacedName{Namespace: "n", Name: "r"}},
		OurFields:   [][]byte{[]byte(`{"f:spec":{"f:replicas":{}}}`), []byte(`{"f:spec":{"f:paused":{}}}`)},
		OtherFields: [][]byte{[]byte("{}"), []byte("{}")},
		ClientSide:  true, ByKubeVela: true, LastOtherManager: "later",
		JSON: json.RawMessage(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{"app.oam.dev/shared-by":"team/store,other",` +
			`"meta.helm.sh/release-name":"r","meta.helm.sh/release-namespace":"n"},"deletionTimestamp":"2030-01-01T00:00:00Z",` +
			`"labels":{"app.oam.dev/name":"store","app.oam.dev/namespace":"team","trait.oam.dev/resource":"main"},` +
			`"name":"web","namespace":"shop","resourceVersion":"7","uid":"u1"},` +
			`"spec":{"list":[{"a":"\u003c\"}","z":0.10},[],null],"replicas":9007199254740993}}`),
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Object{}, "Matches", "fingerprint", "isStub")); diff != "" {
		t.Errorf("object (-want +got):\n%s", diff)
	}
}

func TestParseRefusesWhatIsNoWholeObject(t *testing.T) {
	for _, text := range []string{"", "null", "[]", "<html>", served[:len(served)-1]} {
		if object, err := Parse([]byte(text)); err == nil {
			t.Errorf("%.20q gave %+v", text, object)
		}
	}
}

// drawJSON gives a value in no order, and as encoding/json would write it.
func drawJSON(t *rapid.T, depth int) (string, any) {
	quoted := func(value any) string {
		text, _ := json.Marshal(value)
		return string(text)
	}
	text := rapid.StringOf(rapid.RuneFrom([]rune(`aZé"\.{}[],:*#<`)))
	var parts []string
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case depth > 0 && kind <= 1:
		fields := map[string]any{}
		for _, name := range rapid.SliceOfNDistinct(text, 0, 4, rapid.ID).Draw(t, "names") {
			var part string
			part, fields[name] = drawJSON(t, depth-1)
			parts = append(parts, quoted(name)+" : "+part)
		}
		return "{" + strings.Join(parts, ", ") + "}", fields
	case depth > 0 && kind == 2:
		elements := []any{}
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			part, element := drawJSON(t, depth-1)
			parts, elements = append(parts, part), append(elements, element)
		}
		return "[" + strings.Join(parts, ", ") + "]", elements
	}
	scalar := rapid.OneOf(text.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil)).Draw(t, "scalar")
	return quoted(scalar), scalar
}

func TestParseWritesWhatATreeWould(t *testing.T) {
	pairs := rapid.Custom(func(t *rapid.T) [2]string {
		text, value := drawJSON(t, 4)
		want, _ := json.Marshal(map[string]any{"spec": value})
		return [2]string{fmt.Sprintf(`{"spec": %s}`, text), string(want)}
	})
	for seed := range 500 {
		pair := pairs.Example(seed)
		if got, err := Parse([]byte(pair[0])); err != nil || string(got.JSON) != pair[1] {
			t.Fatalf("%s gave %+v, %v; want %s", pair[0], got, err, pair[1])
		}
	}
}

func BenchmarkParse(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Parse([]byte(served)); err != nil {
			b.Fatal(err)
		}
	}
}

func TestWhichVersionsDifferOnlyInStatus(t *testing.T) {
	const before = `{"kind":"Deployment","metadata":{"name":"web","resourceVersion":"7","labels":{"tier":"a"},"annotations":{"note":"a"},"managedFields":[
		{"manager":"mizzen","operation":"Apply","fieldsV1":{"f:spec":{}}},{"manager":"controller","subresource":"status","fieldsV1":{"f:status":{}}}]},
		"spec":{"replicas":2},"status":{"readyReplicas":1}}`
	for name, tc := range map[string]struct {
		old, updated string
		want         bool
	}{
		"a count":                        {`"readyReplicas":1`, `"readyReplicas":2`, true},
		"who owns the status":            {`"f:status":{}`, `"f:status":{"f:a":{}}`, true},
		"a Deployment's revision":        {`"note":"a"`, `"note":"a","deployment.kubernetes.io/revision":"2"`, true},
		"the spec":                       {`"replicas":2`, `"replicas":3`, false},
		"a label":                        {`"tier":"a"`, `"tier":"b"`, false},
		"an annotation":                  {`"note":"a"`, `"note":"b"`, false},
		"a deletion":                     {`"name":"web"`, `"name":"web","deletionTimestamp":"2030-01-01T00:00:00Z"`, false},
		"which fields are ours":          {`"f:spec":{}`, `"f:spec":{"f:a":{}}`, false},
		"another manager outside status": {`"subresource":"status",`, ``, false},
	} {
		t.Run(name, func(t *testing.T) {
			old, oldErr := Parse([]byte(before))
			updated, err := Parse([]byte(strings.NewReplacer(tc.old, tc.updated, `"7"`, `"8"`).Replace(before)))
			if oldErr != nil || err != nil {
				t.Fatal(oldErr, err)
			}
			if got := updated.DiffersOnlyInStatus(old); got != tc.want {
				t.Errorf("got %t", got)
			}
		})
	}
}
