package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"cuelang.org/go/cue/cuecontext"
	"github.com/google/go-cmp/cmp"

	"mizzen.dev/mizzen/internal/cue/schema"
)

const template = `parameter: {
	// +usage=The image
	// +immutable
	image: string
	replicas: *1 | int
	args: *null | [...string]
	labels: [string]: string
	disks?: [...{
		// +immutable
		size: int
		name?: string
	}]
	users?: [string]: {
		// +immutable
		id: int
	}
	source: {git: string} | {url: string}
}`

func generated(t testing.TB, template string) (*schema.Schema, error) {
	data, err := schema.Generate(cuecontext.New().CompileString(template))
	if err != nil {
		return nil, err
	}
	s, err := schema.Parse(data)
	if err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return s, nil
}

func TestParameters(t *testing.T) {
	s, err := generated(t, template)
	if err != nil {
		t.Fatal(err)
	}
	var got, immutable []string
	for _, p := range s.Parameters() {
		if p.Immutable {
			immutable = append(immutable, p.Path)
		}
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %t %s%s", p.Path, p.Type, p.Required, p.Default, p.Usage)))
	}
	want := []string{
		"args []string false", "disks []object false", "disks[].name string false", "disks[].size integer true",
		"image string true The image", "labels map[string]string false", "replicas integer false 1",
		"source object true", "source.git string false", "source.url string false",
		"users map[string]object false", "users.*.id integer true",
	}
	if diff := cmp.Diff(want, got) + cmp.Diff([]string{"disks[].size", "image", "users.*.id"}, immutable); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestImmutableChanges(t *testing.T) {
	s, err := generated(t, template)
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct{ before, after, want string }{
		"it may be set once":  {``, `{"image": "a"}`, ""},
		"others may change":   {`{"image": "a", "replicas": 1}`, `{"replicas": 2, "image": "a"}`, ""},
		"it may not change":   {`{"image": "a"}`, `{"image": "b"}`, "image"},
		"it may not go":       {`{"image": "a", "disks": [{"size": 1}]}`, ``, "disks[0].size image"},
		"a list may grow":     {`{"disks": [{"size": 1}]}`, `{"disks": [{"size": 1, "name": "a"}, {"size": 2}]}`, ""},
		"large numbers count": {`{"users": {"a": {"id": 9007199254740992}}}`, `{"users": {"a": {"id": 9007199254740993}}}`, "users.a.id"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := s.ImmutableChanges([]byte(tc.before), []byte(tc.after)); err != nil || strings.Join(got, " ") != tc.want {
				t.Errorf("got %q, %v; want %q", got, err, tc.want)
			}
		})
	}
}

func FuzzComments(f *testing.F) {
	f.Add("+usage=a\n+short=b\n+immutable")
	f.Fuzz(func(t *testing.T, comment string) {
		s, err := generated(t, "parameter: {\n// "+strings.ReplaceAll(comment, "\n", "\n// ")+"\na: int\n}")
		if err != nil {
			return
		}
		if a := s.Properties["a"]; strings.Contains(a.Description, "+short") || a.Immutable && !strings.Contains(strings.ReplaceAll(comment, "\r", ""), "+immutable") {
			t.Errorf("%q gave %+v", comment, a)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"required":["a"],"properties":{"a":{"type":"object","x-immutable":true},"b":null},"oneOf":[null,{"items":{}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := schema.Parse(data)
		if err != nil {
			return
		}
		s.Parameters()
		if changes, _ := s.ImmutableChanges(data, data); len(changes) > 0 {
			t.Errorf("equal properties differ in %q", changes)
		}
	})
}
