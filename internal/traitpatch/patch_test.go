package traitpatch_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/traitpatch"
)

func compile(t rapid.TB, source string) cue.Value {
	t.Helper()
	file, err := parser.ParseFile("test", source, parser.ParseComments)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, source)
	}
	traitpatch.LiftDirectives(file)
	return cuecontext.New().BuildFile(file)
}

func patched(t rapid.TB, base string, patches ...string) (json.RawMessage, error) {
	t.Helper()
	node := traitpatch.FromValue(compile(t, "output: {"+base+"}").LookupPath(cue.ParsePath("output")))
	for _, patch := range patches {
		var err error
		if node, err = traitpatch.Apply(node, compile(t, patch).LookupPath(cue.ParsePath("patch"))); err != nil {
			return nil, err
		}
	}
	return node.JSON()
}

// decode keeps numbers as they are written.
func decode(t rapid.TB, data []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in: %s", err, data)
	}
	return value
}

func TestApply(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Base, Want, Error string
		Patches                 []string
	}
	if err := yaml.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, tc := range cases {
		t.Run(tc.Name, func(t *testing.T) {
			got, err := patched(t, tc.Base, tc.Patches...)
			if tc.Error != "" {
				if err == nil || !strings.Contains(err.Error(), tc.Error) {
					t.Fatalf("got %s and error %v, want an error with %q", got, err, tc.Error)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(decode(t, []byte(tc.Want)), decode(t, got)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

// seeded runs a property on the same inputs every time.
func seeded[V any](t *testing.T, inputs *rapid.Generator[V], property func(V)) {
	for seed := 0; seed < 300 && !t.Failed(); seed++ {
		property(inputs.Example(seed))
	}
}

// fieldsOf draws the body of a struct. Lists are open, as the base's are taken to be.
func fieldsOf(t *rapid.T, depth int) string {
	var fields []string
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3, rapid.ID).Draw(t, "names") {
		value := rapid.SampledFrom([]string{"1", "1", "2", "*1 | int", "*2 | int", ">0", `"x"`}).Draw(t, "leaf")
		if depth > 0 && name == "b" {
			value = "{" + fieldsOf(t, depth-1) + "}"
		}
		if depth > 0 && name == "c" {
			value = "[" + strings.Repeat("{"+fieldsOf(t, depth-1)+"}, ", rapid.IntRange(0, 2).Draw(t, "length")) + "...]"
		}
		fields = append(fields, name+rapid.SampledFrom([]string{": ", ": ", "?: "}).Draw(t, "mark")+value)
	}
	return strings.Join(fields, ", ")
}

func TestWithoutDirectivesPatchingIsUnification(t *testing.T) {
	structs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return fieldsOf(t, 2) }), 3, 3)
	agreed := 0
	seeded(t, structs, func(s []string) {
		want, wantErr := compile(t, "{"+strings.Join(s, "} & {")+"}").MarshalJSON()
		got, err := patched(t, s[0], "patch: {"+s[1]+"}", "patch: {"+s[2]+"}")
		if (err == nil) != (wantErr == nil) || err == nil && !cmp.Equal(decode(t, want), decode(t, got)) {
			t.Errorf("%q: got %s, %v; CUE gives %s, %v", s, got, err, want, wantErr)
		}
		if err == nil {
			agreed++
		}
	})
	if agreed < 50 {
		t.Errorf("only %d inputs were free of conflicts", agreed)
	}
}

func TestMergingByKeyKeepsOrderAndIsIdempotent(t *testing.T) {
	list := func(ids []int) string {
		items := make([]map[string]int, len(ids))
		for i, id := range ids {
			items[i] = map[string]int{"id": id}
		}
		data, _ := json.Marshal(items)
		return string(data)
	}
	seeded(t, rapid.SliceOfN(rapid.SliceOfDistinct(rapid.IntRange(0, 9), rapid.ID), 2, 2), func(ids [][]int) {
		base, patch := ids[0], "patch: {\n// +patchKey=id\nl: "+list(ids[1])+"\n}"
		added := slices.DeleteFunc(slices.Clone(ids[1]), func(id int) bool { return slices.Contains(base, id) })
		got, err := patched(t, "l: "+list(base), patch, patch)
		if want := `{"l":` + list(slices.Concat(base, added)) + "}"; err != nil || string(got) != want {
			t.Errorf("%v: got %s, %v; want %s", ids, got, err, want)
		}
	})
}

func FuzzFromJSON(f *testing.F) {
	for _, seed := range []string{
		`{"b": [1, -2.50, 1e3, null, true], "a": {"\"\\": "\u00e9\n<"}}`, ` 9007199254740993 `, `[[],{}]`, `{"a":`, `"\ud800"`, "\"\xff\"", ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		node, err := traitpatch.FromJSON(data)
		if (err == nil) != json.Valid(data) {
			t.Fatalf("FromJSON(%q): %v", data, err)
		}
		if err != nil {
			return
		}
		got, err := node.JSON()
		if err != nil || !cmp.Equal(decode(t, data), decode(t, got)) {
			t.Errorf("%q came back as %q, %v", data, got, err)
		}
	})
}
