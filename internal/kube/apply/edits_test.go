package apply

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestEditsByValue(t *testing.T) {
	for name, tc := range map[string]struct{ want, got, earlier, after string }{
		"a changed value is set, and others' fields stay":  {want: "{a: 1}", got: "{a: 2, b: 3}", after: "{a: 1, b: 3}"},
		"a missing map is made":                            {want: "{a: {b: 1}}", got: "{a: null}", after: "{a: {b: 1}}"},
		"a zero value may be left out":                     {want: "{a: 0, b: false, c: '', d: [], e: {}}", got: "{}"},
		"but not replaced":                                 {want: "{a: []}", got: "{a: [1]}", after: "{a: []}"},
		"a list may gain defaults":                         {want: "{a: [{b: 1}]}", got: "{a: [{b: 1, c: 2}]}"},
		"a list that differs is written whole":             {want: "{a: [{b: 1}]}", got: "{a: [{b: 1}, {b: 2}]}", after: "{a: [{b: 1}]}"},
		"a dropped field goes, whatever its value":         {want: "{}", got: "{a: 2, b: 3}", earlier: "{a: 1}", after: "{b: 3}"},
		"also inside a list":                               {want: "{a: [{b: 1}]}", got: "{a: [{b: 1, c: 2}]}", earlier: "{a: [{b: 1, c: 2}]}", after: "{a: [{b: 1}]}"},
		"a dropped map goes whole":                         {want: "{}", got: "{a: {b: {c: 1}}}", earlier: "{a: {b: {c: 1}}}", after: "{}"},
		"unless others have added to it":                   {want: "{}", got: "{a: {b: {c: 1, d: 2}}}", earlier: "{a: {b: {c: 1}}}", after: "{a: {b: {d: 2}}}"},
		"a map replaces a value of another type":           {want: "{a: {b: 1}}", got: "{a: text}", after: "{a: {b: 1}}"},
		"neither status nor the object's name is compared": {want: "{status: {a: 1}, metadata: {name: a}}", got: "{metadata: {name: a@default}}"},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) (object map[string]any) {
				if err := yaml.Unmarshal([]byte(text), &object); err != nil {
					t.Fatal(err)
				}
				return object
			}
			edits := editsOf(parse(tc.want), parse(tc.got), []map[string]any{parse(tc.earlier)})
			if tc.after == "" {
				if len(edits) > 0 {
					t.Fatalf("want no edit, got %v", edits)
				}
				return
			}
			after, err := withEdits(&unstructured.Unstructured{Object: parse(tc.got)}, edits)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(parse(tc.after), after.Object); diff != "" {
				t.Errorf("the edited object (-want +got):\n%s", diff)
			}
		})
	}
}
