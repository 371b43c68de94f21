package fields

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
)

func TestChanges(t *testing.T) {
	const got = `{"data":{"a":"1","b":"2","foreign":"3"},"selector":{"x":"1","y":"2"},"list":[{"name":"p","cpu":"100m","default":1},{"name":"q"}]}`
	owned, err := ParseOwned([]byte(`{"f:data":{"f:a":{},"f:b":{}},"f:selector":{},
		"f:list":{"k:{\"name\":\"p\"}":{".":{},"f:name":{},"f:cpu":{}},"k:{\"name\":\"q\"}":{".":{},"f:name":{}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct {
		path, want string
		changes    bool
	}{
		"others' keys do not count":         {"data", `{"data":{"a":"1","b":"2"}}`, false},
		"nor does a change beside the path": {"data.a", `{"data":{"a":"1","b":"9"}}`, false},
		"nor do defaults and spellings":     {"list", `{"list":[{"name":"p","cpu":"0.1"},{"name":"q"}]}`, false},
		"nor does a path to nothing":        {"none.at[3].all", `{}`, false},
		"a new value":                       {"list[0].cpu", `{"list":[{"name":"p","cpu":"1"}]}`, true},
		"a new key":                         {"data.c", `{"data":{"c":"1"}}`, true},
		"a dropped key":                     {"data", `{"data":{"a":"1"}}`, true},
		"a dropped key of an atomic map":    {"selector", `{"selector":{"x":"1"}}`, true},
		"a dropped element":                 {"list", `{"list":[{"name":"p","cpu":"100m"}]}`, true},
	} {
		var wanted, found map[string]any
		if json.Unmarshal([]byte(tc.want), &wanted) != nil || json.Unmarshal([]byte(got), &found) != nil {
			t.Fatalf("%s: bad JSON", name)
		}
		if changes := Changes(tc.path, wanted, found, History{Managers: Managers{Ours: owned}, AppliedOnly: true}); changes != tc.changes {
			t.Errorf("%s: Changes is %v", name, changes)
		}
	}
}
