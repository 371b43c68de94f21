package live

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

// Answers and watch events travel separately, so they meet in any order.
func TestStoreKeepsTheNewestTruth(t *testing.T) {
	name := types.NamespacedName{Name: "web"}
	for rule, tc := range map[string]struct {
		script, holds string
		wakes         bool
	}{
		"an answer is visible before its event":         {"wrote:10", "10", false},
		"the event of our own write wakes nobody":       {"wrote:10 event:10", "10", false},
		"the event of what we only read does":           {"read:10 event:10", "10", true},
		"an older event does not undo an answer":        {"wrote:10 event:9", "10", true},
		"a late answer does not revive an object":       {"event:10 gone:11 wrote:10", "", true},
		"the end of an older object spares the new":     {"wrote:12 gone:11", "12", true},
		"a list from before an answer keeps it":         {"wrote:12 list:11", "12", false},
		"a later list without the object is its end":    {"wrote:12 list:13", "", true},
		"versions are compared as numbers, not as text": {"wrote:9 event:10", "10", true},
	} {
		woken := false
		s := &store{changed: func(*Object) { woken = true }, listed: func() {}}
		for step := range strings.FieldsSeq("list:5 " + tc.script) {
			verb, version, _ := strings.Cut(step, ":")
			object := &Object{NamespacedName: name, ResourceVersion: version}
			var err error
			switch verb {
			case "wrote", "read":
				s.offer(object, verb == "wrote")
			case "event":
				err = s.Update(object)
			case "gone":
				err = s.Delete(object)
			case "list":
				err = s.Replace(nil, version)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		var holds string
		if object := s.get(name); object != nil {
			holds = object.ResourceVersion
		}
		if holds != tc.holds || woken != tc.wakes {
			t.Errorf("%s: holds %q and woke %t, want %q and %t", rule, holds, woken, tc.holds, tc.wakes)
		}
	}
}
