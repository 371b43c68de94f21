package statusentry_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/statusentry"
)

func TestSetWritesOnlyWhatHasChanged(t *testing.T) {
	type value struct {
		B, A string `json:",omitempty"`
	}
	const entry statusentry.Entry[value] = "ours"
	item := func(name, raw string) v1beta1.PolicyStatus {
		return v1beta1.PolicyStatus{Name: name, Type: name, Status: &runtime.RawExtension{Raw: []byte(raw)}}
	}
	type list = []v1beta1.PolicyStatus
	other, sorted := item("other", `{}`), item("ours", `{"A":"a","B":"b"}`)
	for name, c := range map[string]struct {
		before, want list
		set          value
	}{
		"a new value":                      {list{other}, list{other, item("ours", `{"A":"a"}`)}, value{A: "a"}},
		"an equal one keeps its spelling":  {list{sorted, other}, list{sorted, other}, value{A: "a", B: "b"}},
		"another one keeps its place":      {list{sorted, other}, list{item("ours", `{"B":"c"}`), other}, value{B: "c"}},
		"the zero value removes it":        {list{sorted, other}, list{other}, value{}},
		"also one that cannot be read":     {list{item("ours", `[1]`), other}, list{other}, value{}},
		"the zero value is never an entry": {list{other}, list{other}, value{}},
	} {
		shared := slices.Clone(c.before)
		status := &v1beta1.ApplicationStatus{Policy: shared}
		entry.Set(status, c.set)
		if diff := cmp.Diff(c.want, status.Policy) + cmp.Diff(c.before, shared); diff != "" || entry.In(status) != c.set {
			t.Errorf("%s: it reads as %v, with\n%s", name, entry.In(status), diff)
		}
	}
}
