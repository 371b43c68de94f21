package fields_test

import (
	"cmp"
	"fmt"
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
	merged := fields.History{SameManifest: true, MergesMaps: true}
	for rule, tc := range map[string]struct {
		want, got, owned, others string
		history                  fields.History
		drift                    []string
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
		"the server may omit an empty object":         {want: `{"s":{"a":{}}}`, got: `{"s":{}}`, owned: `{"f:s":{"f:a":{}}}`, history: applied},
		"one that was removed has drifted":            {want: `{"s":{"a":{},"b":1}}`, got: `{"s":{"b":1}}`, owned: `{"f:s":{"f:b":{}}}`, history: applied, drift: []string{"s.a"}},
		"an update does not show that":                {want: `{"s":{"a":{},"b":1}}`, got: `{"s":{"b":1,"c":1}}`, owned: `{"f:s":{"f:b":{}}}`, others: `{"f:s":{"f:c":{}}}`},
		"but another's object in its place may":       {want: `{"s":{"a":{}}}`, got: `{"s":{"c":{}}}`, others: `{"f:s":{"f:c":{}}}`, drift: []string{"s.a"}},
		"an atomic list must keep its length":         {want: `{"a":[1]}`, got: `{"a":[1,2]}`, history: applied, drift: []string{"a"}},
		"a set may gain members":                      {want: `{"a":["x"]}`, got: `{"a":["y","x"]}`, owned: `{"f:a":{"v:\"x\"":{}}}`},
		"a key may be left to its default":            {want: `{"ports":[{"port":80}]}`, got: `{"ports":[{"port":9},{"port":80,"protocol":"TCP"}]}`, owned: port},
		"an empty atomic list must stay empty":        {want: `{"a":[]}`, got: `{"a":[{}]}`, others: `{"f:a":{}}`, history: applied, drift: []string{"a"}},
		"unless admission has filled it":              {want: `{"a":[]}`, got: `{"a":[{}]}`, owned: `{"f:a":{}}`, history: applied},
		"an empty keyed list may gain elements":       {want: `{"env":[]}`, got: `{"env":[{"name":"A"}]}`, others: onlyA, history: applied},
		"an atomic map may gain no key":               {want: `{"a":{"b":1}}`, got: `{"a":{"b":1,"c":1}}`, others: `{"f:a":{}}`, history: applied, drift: []string{"a"}},
		"nor an atomic list's element":                {want: `{"a":[{}]}`, got: `{"a":[{"c":1}]}`, others: `{"f:a":{}}`, history: applied, drift: []string{"a"}},
		"unless it is merged by its keys":             {want: `{"a":{"b":1}}`, got: `{"a":{"b":1,"c":1}}`, others: `{"f:a":{}}`, history: merged},
		"which a list in it is not":                   {want: `{"a":{"b":[{}]}}`, got: `{"a":{"b":[{"c":1}]}}`, others: `{"f:a":{}}`, history: merged, drift: []string{"a"}},
		"others' fields show that a list is keyed":    {want: `{"env":[{"name":"A"}]}`, got: `{"env":[{"name":"C"},{"name":"A"}]}`, others: onlyA},
		"a lost element is named by its key": {
			want: `{"env":[{"name":"A"},{"name":"B"}]}`, got: `{"env":[{"name":"A"}]}`, owned: onlyA, history: applied, drift: []string{"env[B]"}},
		"repeated keys pair up in order": {
			want: `{"env":[{"name":"A","value":"1"},{"name":"A","value":"2"}]}`, got: `{"env":[{"name":"A","value":"1"},{"name":"A","value":"2"}]}`, owned: onlyA},
	} {
		t.Run(rule, func(t *testing.T) {
			want, got := parse(t, tc.want), parse(t, tc.got)
			tc.history.Managers = managers(t, tc.owned, tc.others)
			if diff := gocmp.Diff(tc.drift, append(fields.Drift(want, got, tc.history), fields.PossibleDrift(want, got, tc.history)...)); diff != "" {
				t.Errorf("Drift (-want +got):\n%s", diff)
			}
		})
	}
}

func TestOverlay(t *testing.T) {
	for rule, tc := range map[string]struct{ want, got, owned, others, merged string }{
		"a dropped field goes and a foreign one stays":      {`{"a":2}`, `{"a":1,"b":1,"c":1}`, `{"f:a":{},"f:b":{}}`, "", `{"a":2,"c":1}`},
		"a dropped map keeps its foreign keys":              {`{}`, `{"m":{"a":1,"b":1,"default":1}}`, `{"f:m":{"f:a":{}}}`, `{"f:m":{"f:b":{}}}`, `{"m":{"b":1}}`},
		"a list that is not ours yet is merged by its keys": {`{"env":[{"name":"B"}]}`, `{"env":[{"name":"A"}]}`, "", onlyA, `{"env":[{"name":"B"},{"name":"A"}]}`},
		"an atomic list is replaced":                        {`{"a":[3]}`, `{"a":[1,2]}`, `{"f:a":{}}`, "", `{"a":[3]}`},
		"a keyed list keeps foreign elements and takes repeats": {
			`{"env":[{"name":"A","value":"1"},{"name":"A","value":"2"}]}`,
			`{"env":[{"name":"A","value":"0"},{"name":"B"},{"name":"C"}]}`,
			`{"f:env":{` + envA + "," + envB + `}}`, "",
			`{"env":[{"name":"A","value":"1"},{"name":"A","value":"2"},{"name":"C"}]}`,
		},
	} {
		t.Run(rule, func(t *testing.T) {
			got := parse(t, tc.got)
			if diff := gocmp.Diff(parse(t, tc.merged), fields.Overlay(parse(t, tc.want), got, managers(t, tc.owned, tc.others))); diff != "" {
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

func managers(t *testing.T, ours, others string) fields.Managers {
	t.Helper()
	return fields.Managers{Ours: parseOwned(t, ours), Others: parseOwned(t, others)}
}

func TestWithoutDropped(t *testing.T) {
	const a, ab, twoVariables = `{"f:a":{}}`, `{"f:env":{` + envA + "," + envB + `}}`, `{"env":[{"name":"A"},{"name":"B"}]}`
	for rule, tc := range map[string]struct {
		previous, want, got, ours, others, rest string
		stuck                                   bool
	}{
		"what only we own, an apply removes":    {`{"a":1}`, `{}`, `{"a":1,"b":1}`, a, "", `{"b":1}`, false},
		"not what another owns too":             {`{"a":1}`, `{}`, `{"a":1}`, a, a, `{}`, true},
		"nor what another has changed":          {`{"a":1}`, `{}`, `{"a":2}`, "", a, `{}`, true},
		"an element goes by its key":            {twoVariables, `{"env":[{"name":"B"}]}`, `{"env":[{"name":"C"},{"name":"A"},{"name":"B"}]}`, "", ab, `{"env":[{"name":"C"},{"name":"B"}]}`, true},
		"a map keeps only what others added":    {`{"m":{"a":1}}`, `{}`, `{"m":{"a":1,"b":1,"default":1}}`, `{"f:m":` + a + `}`, `{"f:m":{"f:b":{}}}`, `{"m":{"b":1}}`, false},
		"and no default that they own":          {`{"m":{"a":1}}`, `{}`, `{"m":{"a":1,"depth":1}}`, "", `{"f:m":{"f:a":{},"f:depth":{}}}`, `{}`, true},
		"labels have no defaults":               {`{"labels":{"a":1}}`, `{}`, `{"labels":{"a":1,"b":1}}`, `{"f:labels":` + a + `}`, "", `{"labels":{"b":1}}`, false},
		"or by its name, if its key was edited": {`{"ports":[{"name":"a","port":81}]}`, `{}`, `{"ports":[{"name":"a","port":80,"protocol":"TCP"}]}`, "", port, `{}`, true},
		"an atomic list goes whole":             {`{"a":[1]}`, `{}`, `{"a":[1,2]}`, "", a, `{}`, true},
		"what a watch has pruned":               {`{"a":1}`, `{}`, `{}`, a, a, `{}`, true},
		"a null has rendered nothing":           {`{"a":null}`, `{}`, `{"a":1}`, "", a, `{"a":1}`, false},
		"status is never ours":                  {`{"status":{"a":1}}`, `{}`, `{"status":{"a":1}}`, "", "", `{"status":{"a":1}}`, false},
		"a service account goes by both names":  {`{"serviceAccountName":"x"}`, `{}`, `{"serviceAccountName":"x","serviceAccount":"x"}`, `{"f:serviceAccountName":{}}`, "", `{}`, true},
		"its old name gives way to a new value": {
			`{"serviceAccount":"x"}`, `{"serviceAccount":"y"}`, `{"serviceAccountName":"x","serviceAccount":"x"}`, `{"f:serviceAccount":{}}`, "", `{"serviceAccount":"x"}`, true},
	} {
		got := parse(t, tc.got)
		rest, dropped := fields.WithoutDropped(parse(t, tc.previous), parse(t, `{"m":{"a":1,"depth":1}}`), parse(t, tc.want), got, managers(t, tc.ours, tc.others))
		if diff := gocmp.Diff(parse(t, tc.rest), rest); diff != "" || dropped.Stuck != tc.stuck || !gocmp.Equal(parse(t, tc.got), got) {
			t.Errorf("%s: got %+v, and (-want +got):\n%s", rule, dropped, diff)
		}
	}
}

func TestWhatMayBeASwap(t *testing.T) {
	const others = `{"f:m":{"f:type":{},"f:b":{}}}`
	for rule, tc := range map[string]struct{ previous, got, both string }{
		"another member in place of ours": {`{"m":{"a":{}}}`, `{"m":{"b":{}}}`, `{"a":{},"b":{}}`},
		"another type, with its member":   {`{"m":{"type":"A"}}`, `{"m":{"type":"B","b":{}}}`, `{"type":"A","b":{}}`},
		"not a mere addition":             {`{"m":{"type":"A"}}`, `{"m":{"type":"A","b":{}}}`, ""},
		"nor an edit that leaves nothing": {`{"m":{"type":"A"}}`, `{"m":{"type":"B"}}`, ""},
	} {
		var want []fields.Swap
		if tc.both != "" {
			want = []fields.Swap{{Path: "[m]", Earlier: parse(t, tc.previous)["m"].(map[string]any), Both: parse(t, tc.both)}}
		}
		_, dropped := fields.WithoutDropped(parse(t, tc.previous), nil, parse(t, "{}"), parse(t, tc.got), managers(t, "", others))
		if diff := gocmp.Diff(want, dropped.Swaps); diff != "" {
			t.Errorf("%s (-want +got):\n%s", rule, diff)
		}
	}
}

func TestWhichListsHaveUnknownKeys(t *testing.T) {
	const list = `{"spec":{"env":[{"name":"A"}]}}`
	for rule, tc := range map[string]struct {
		got, others string
		want        bool
	}{
		"one that nobody owns":         {list, "", true},
		"not one with an owner":        {list, `{"f:spec":{"f:env":{}}}`, false},
		"nor one in an atomic field":   {list, `{"f:spec":{}}`, false},
		"nor one that is not live yet": {`{"spec":{}}`, "", false},
	} {
		if got := fields.ReplacesUnownedList(parse(t, list), parse(t, tc.got), managers(t, `{"f:other":{}}`, tc.others)); got != tc.want {
			t.Errorf("%s: got %v", rule, got)
		}
	}
}

func TestSuspects(t *testing.T) {
	const (
		want   = `{"spec":{"probe":{"tcp":{}},"env":[{"name":"A"}]}}`
		merged = `{"spec":{"probe":{"tcp":{},"http":{"scheme":1},"delay":1,"default":1},"env":[{"name":"B","value":1},{"name":"A","value":1}],"sidecar":{"a":{"b":1}},"old":{"a":{"b":1}}}}`
		others = `{"f:spec":{"f:probe":{"f:http":{},"f:delay":{}},"f:env":{` + envA + "," + envB + `}}}`
	)
	for refused, suspects := range map[string]string{
		"spec.probe.http":      "[spec.probe.http] true",
		"spec.probe.http.port": "[spec.probe.http] true",
		"spec.probe.tcp":       "[spec.probe.http spec.probe.delay] false",
		"spec.env[1].name":     "[spec.env[1].value] false",
		"spec.env[0].value":    "[] false",
		"spec.sidecar.a.b":     "[] false",
		"spec.old.a.b":         "[spec.old] true",
		"spec.absent":          "[] false",
	} {
		found, isDirect := fields.Suspects(refused, []map[string]any{parse(t, `{"spec":{"old":{}}}`)}, parse(t, want), parse(t, merged), managers(t, "", others))
		if got := fmt.Sprint(found, isDirect); got != suspects {
			t.Errorf("%s: got %s, want %s", refused, got, suspects)
		}
	}
}
