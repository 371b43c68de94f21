package objcache

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
)

func TestAStoreKeepsOnlyItsShareAndForgetsNoName(t *testing.T) {
	ours, theirs := types.NamespacedName{Namespace: "team", Name: "ours"}, types.NamespacedName{Namespace: "team", Name: "theirs"}
	share := map[types.NamespacedName]bool{ours: true}
	s := &store{subscriber: subscriber{changed: func(*live.Object) {}, has: func(app types.NamespacedName) bool { return share[app] }}, listed: func() {}}
	object := func(name, version string, owner types.NamespacedName, sharers ...types.NamespacedName) *unstructured.Unstructured {
		full := &unstructured.Unstructured{}
		full.SetName(name)
		full.SetResourceVersion(version)
		full.SetLabels(map[string]string{oam.LabelAppNamespace: owner.Namespace, oam.LabelAppName: owner.Name})
		full.SetAnnotations(map[string]string{oam.AnnotationSharedBy: live.FormatSharers(sharers)})
		return full
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	read := func(name, version string) {
		answer, err := live.Compact(object(name, version, theirs))
		must(err)
		s.addAnswer(answer, false)
	}
	holds := func(when, want string) {
		t.Helper()
		var got []string
		for _, name := range []string{"own", "shared", "other", "doomed"} {
			if held := s.get(types.NamespacedName{Name: name}); held != nil && held.IsStub() && held.JSON == nil {
				got = append(got, "("+name+")")
			} else if held != nil {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s it holds %s, want %s", when, got, want)
		}
	}
	must(s.Replace([]any{object("own", "1", ours), object("shared", "2", theirs, theirs, ours), object("other", "3", theirs), object("doomed", "4", theirs)}, "5"))
	read("other", "3")
	holds("at first", "own shared (other) (doomed)")

	share[theirs] = true
	read("other", "2")
	must(s.Delete(object("doomed", "6", theirs)))
	read("doomed", "4")
	holds("after late answers", "own shared (other)")
	read("other", "3")
	holds("after an arrival", "own shared other")

	delete(share, ours)
	s.evictDeparted()
	holds("after a departure", "(own) shared other")
}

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
		"a list after a restore ends what was undone":   {"event:10 wrote:12 relist list:7", "", true},
		"and later events count":                        {"wrote:12 relist list:7 event:8", "8", true},
		"an answer that overtakes such a list stays":    {"relist wrote:12 list:11", "12", false},
		"versions are compared as numbers, not as text": {"wrote:9 event:10", "10", true},
	} {
		woken := false
		s := &store{subscriber: subscriber{changed: func(*live.Object) { woken = true }}, listed: func() {}}
		for step := range strings.FieldsSeq("list:5 " + tc.script) {
			verb, version, _ := strings.Cut(step, ":")
			object := &live.Object{NamespacedName: name, ResourceVersion: version}
			var err error
			switch verb {
			case "wrote", "read":
				s.addAnswer(object, verb == "wrote")
			case "event":
				err = s.Update(object)
			case "gone":
				err = s.Delete(object)
			case "relist":
				s.beginList(&metav1.ListOptions{})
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
