package traitpatch_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/cue/traitpatch"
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
		node, err = traitpatch.Apply(node, compile(t, patch).LookupPath(cue.ParsePath("patch")))
		if err != nil {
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
