package fields_test

import (
	"cmp"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/json"

	"mizzen.dev/mizzen/internal/kube/fields"
)

const (
	envA  = `"k:{\"name\":\"A\"}":{".":{},"f:name":{},"f:value":{}}`
	envB  = `"k:{\"name\":\"B\"}":{".":{},"f:name":{},"f:value":{}}`
	port  = `{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}}}`
	onlyA = `{"f:env":{` + envA + `}}`
)

func TestDrift(t *testing.T) {
	applied := fields.History{SameManifest: true, AppliedOnly: true}
	for rule, tc := range map[string]struct {
		want, got, owned string
		history          fields.History
		drift            []string
	}{
		"fields that others add do not count":         {want: `{"a":1}`, got: `{"a":1,"b":2}`},
		"status does not count":                       {want: `{"status":{"a":1}}`, got: `{}`},
		"a null asks for nothing":                     {want: `{"a":null}`, got: `{"a":1}`},
		"1 and 1.0 are one number":                    {want: `{"a":1.0}`, got: `{"a":1}`},
		"large integers are compared exactly":         {want: `{"a":9007199254740993}`, got: `{"a":9007199254740992}`, drift: []string{"a"}},
		"a field that another took has drifted":       {want: `{"a":{"b":1}}`, got: `{"a":{"b":2}}`, history: applied, drift: []string{"a.b"}},
		"a field that admission changed has not":      {want: `{"a":1}`, got: `{"a":2}`, owned: `{"f:a":{}}`, history: applied},
		"ownership excuses nothing in a new manifest": {want: `{"a":1}`, got: `{"a":2}`, owned: `{"f:a":{}}`, drift: []string{"a"}},
		"a map that lost its last key is no leaf":     {want: `{"a":{"b":1}}`, got: `{"a":{}}`, owned: `{"f:a":{}}`, history: applied, drift: []string{"a.b"}},
		"a quantity may be respelled":                 {want: `{"cpu":"0.1"}`, got: `{"cpu":"100m"}`, owned: `{"f:cpu":{}}`},
		"but not by another writer":                   {want: `{"cpu":"0.1"}`, got: `{"cpu":"100m"}`, drift: []string{"cpu"}},
		"a huge exponent is only text":                {want: `{"a":"1e-999999999"}`, got: `{"a":"1n"}`, owned: `{"f:a":{}}`, drift: []string{"a"}},
		"the server may omit a zero":                  {want: `{"a":false}`, got: `{}`, owned: `{"f:a":{}}`, history: applied},
		"a zero that was removed has drifted":         {want: `{"a":false}`, got: `{}`, history: applied, drift: []string{"a"}},
		"an atomic list must keep its length":         {want: `{"a":[1]}`, got: `{"a":[1,2]}`, history: applied, drift: []string{"a"}},
		"a set may gain members":                      {want: `{"a":["x"]}`, got: `{"a":["y","x"]}`, owned: `{"f:a":{"v:\"x\"":{}}}`},
		"a key may be left to its default":            {want: `{"ports":[{"port":80}]}`, got: `{"ports":[{"port":9},{"port":80,"protocol":"TCP"}]}`, owned: port},
		"a lost element is named by its key": {
			want: `{"env":[{"name":"A"},{"name":"B"}]}`, got: `{"env":[{"name":"A"}]}`, owned: onlyA, history: applied, drift: []string{"env[B]"}},
		"repeated keys pair up in order": {
			want: `{"env":[{"name":"A","value":"1"},{"name":"A","value":"2"}]}`, got: `{"env":[{"name":"A","value":"1"},{"name":"A","value":"2"}]}`, owned: onlyA},
	} {
		t.Run(rule, func(t *testing.T) {
			tc.history.Owned = parseOwned(t, tc.owned)
			if diff := gocmp.Diff(tc.drift, fields.Drift(parse(t, tc.want), parse(t, tc.got), tc.history)); diff != "" {
				t.Errorf("Drift (-want +got):\n%s", diff)
			}
		})
	}
}

func TestOverlay(t *testing.T) {
	for rule, tc := range map[string]struct{ want, got, owned, merged string }{
		"a dropped field goes and a foreign one stays": {`{"a":2}`, `{"a":1,"b":1,"c":1}`, `{"f:a":{},"f:b":{}}`, `{"a":2,"c":1}`},
		"a dropped map keeps its foreign keys":         {`{}`, `{"m":{"a":1,"b":1}}`, `{"f:m":{"f:a":{}}}`, `{"m":{"b":1}}`},
		"a new type drops the default of the old":      {`{"type":"Recreate"}`, `{"type":"RollingUpdate","rollingUpdate":{},"b":1}`, `{}`, `{"type":"Recreate","b":1}`},
		"an atomic list is replaced":                   {`{"a":[3]}`, `{"a":[1,2]}`, `{"f:a":{}}`, `{"a":[3]}`},
		"a keyed list keeps foreign elements and takes repeats": {
			`{"env":[{"name":"A","value":"1"},{"name":"A","value":"2"}]}`,
			`{"env":[{"name":"A","value":"0"},{"name":"B"},{"name":"C"}]}`,
			`{"f:env":{` + envA + "," + envB + `}}`,
			`{"env":[{"name":"A","value":"1"},{"name":"A","value":"2"},{"name":"C"}]}`,
		},
	} {
		t.Run(rule, func(t *testing.T) {
			got := parse(t, tc.got)
			if diff := gocmp.Diff(parse(t, tc.merged), fields.Overlay(parse(t, tc.want), got, parseOwned(t, tc.owned))); diff != "" {
				t.Errorf("Overlay (-want +got):\n%s", diff)
			}
			if diff := gocmp.Diff(parse(t, tc.got), got); diff != "" {
				t.Errorf("Overlay changed its argument:\n%s", diff)
			}
		})
	}
}

func parse(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func parseOwned(t *testing.T, text string) fields.Owned {
	t.Helper()
	owned, err := fields.ParseOwned([]byte(cmp.Or(text, "{}")))
	if err != nil {
		t.Fatal(err)
	}
	return owned
}
