package delta_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/kube/delta"
)

type step struct {
	Name    string            `json:"name"`
	Message string            `json:"message,omitempty"`
	Details map[string]string `json:"details,omitempty"`
	Members []step            `json:"members,omitempty"`
}

type object struct {
	Metadata map[string]string `json:"metadata"`
	Status   step              `json:"status"`
}

func changeOf(before, after step) delta.Change[step] {
	return delta.Change[step]{ResourceVersion: "7", Path: "/status", Before: before, After: after, Items: 100}
}

// patchSize applies the patch with the API server's library, and checks the result.
func patchSize(t rapid.TB, before, after step) (size int) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(changeOf(before, after).Write(func(patch client.Patch) error {
		body, err := patch.Data(nil)
		must(err)
		operations, err := jsonpatch.DecodePatch(body)
		must(err)
		stored, err := json.Marshal(object{map[string]string{"resourceVersion": "8"}, before})
		must(err)
		patched, err := operations.Apply(stored)
		must(err)
		var got object
		must(json.Unmarshal(patched, &got))
		if diff := cmp.Diff(object{map[string]string{"resourceVersion": "7"}, after}, got); diff != "" {
			t.Fatalf("after %s (-want +got):\n%s", body, diff)
		}
		size = len(body)
		return nil
	}, func() error { return errors.New("it was sent whole") }))
	return size
}

func steps(count int) (all []step) {
	for i := range count {
		all = append(all, step{Name: fmt.Sprint("step-", i), Message: "waiting"})
	}
	return all
}

func TestASmallChangeToALongListIsSmall(t *testing.T) {
	done := step{Name: "done"}
	for name, change := range map[string]func([]step) []step{
		"an item changes":            func(all []step) []step { all[500] = done; return all },
		"two far apart change":       func(all []step) []step { all[1].Message, all[998].Message = "", ""; return all },
		"one is added at the end":    func(all []step) []step { return append(all, done) },
		"one is added in the middle": func(all []step) []step { return slices.Insert(all, 3, done) },
		"one is removed":             func(all []step) []step { return all[1:] },
		"one moves to the end":       func(all []step) []step { return append(all[1:], all[0]) },
	} {
		t.Run(name, func(t *testing.T) {
			inGroup := func(members []step) step { return step{Members: []step{done, {Name: "group", Members: members}}} }
			if size := patchSize(t, inGroup(steps(1000)), inGroup(change(steps(1000)))); size > 300 {
				t.Errorf("the patch has %d bytes", size)
			}
		})
	}
}

func TestAPatchGivesTheNewValue(t *testing.T) {
	texts := rapid.SampledFrom([]string{"", "a/b~c", `"<é>".*`, strings.Repeat("long", 150)})
	var draw func(t *rapid.T, depth int) step
	draw = func(t *rapid.T, depth int) step {
		s := step{Message: texts.Draw(t, "message")}
		if details := rapid.MapOfN(texts.Filter(func(key string) bool { return key != "" }), texts, 0, 2).Draw(t, "details"); len(details) > 0 {
			s.Details = details
		}
		for range rapid.IntRange(0, 3*depth).Draw(t, "members") {
			s.Members = append(s.Members, draw(t, depth-1))
		}
		return s
	}
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SampledFrom([]step{draw(t, 1), draw(t, 1), draw(t, 1), draw(t, 0), draw(t, 0)})
		before, after := draw(t, 0), draw(t, 0)
		before.Members, after.Members = rapid.SliceOfN(items, 1, 8).Draw(t, "before"), rapid.SliceOfN(items, 1, 8).Draw(t, "after")
		patchSize(t, before, after)
	})
}

func TestWhenTheWholeObjectIsSent(t *testing.T) {
	small, long := changeOf(step{}, step{Name: "new"}), changeOf(step{Members: steps(30)}, step{Members: steps(2000)})
	few := small
	few.Items = 3
	conflict := apierrors.NewConflict(schema.GroupResource{}, "app", errors.New("it has changed"))
	for name, tc := range map[string]struct {
		change        delta.Change[step]
		answer, fails error
		sent          string
	}{
		"a small object":            {change: few, sent: "update"},
		"a patch of many steps":     {change: long, sent: "update"},
		"a patch that does not fit": {change: small, answer: apierrors.NewInvalid(schema.GroupKind{}, "app", nil), sent: "patch update"},
		"not after a conflict":      {change: small, answer: conflict, fails: conflict, sent: "patch"},
	} {
		var sent []string
		err := tc.change.Write(func(client.Patch) error {
			sent = append(sent, "patch")
			return tc.answer
		}, func() error {
			sent = append(sent, "update")
			return nil
		})
		if got := strings.Join(sent, " "); got != tc.sent || !errors.Is(err, tc.fails) {
			t.Errorf("%s: sent %q and got %v, want %q and %v", name, got, err, tc.sent, tc.fails)
		}
	}
}
