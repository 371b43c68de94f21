package apply

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

func TestWhatATemplateMayWrite(t *testing.T) {
	us, them := types.NamespacedName{Namespace: "shop", Name: "us"}, types.NamespacedName{Namespace: "shop", Name: "them"}
	unowned, ours, theirs := &live.Object{}, &live.Object{Owner: us}, &live.Object{Owner: them}
	shared := &live.Object{Owner: them, SharedBy: []types.NamespacedName{them, us}}
	const changesOwner = "may not change which Applications"
	for name, tc := range map[string]struct {
		before, after *live.Object
		treatment     policy.Treatment
		refusal       string
	}{
		"a new object":                        {after: unowned},
		"a new object with its own labels":    {after: ours},
		"a new object with another's labels":  {after: theirs, refusal: changesOwner},
		"an object that nobody owns":          {before: unowned, after: unowned},
		"its Application's object":            {before: ours, after: ours},
		"another Application's object":        {before: theirs, refusal: "managed by other application shop/them"},
		"an object of which it is one sharer": {before: shared, refusal: "managed by other application shop/them"},
		"a claim to an existing object":       {before: unowned, after: ours, refusal: changesOwner},
		"a claim under take-over":             {before: unowned, after: ours, treatment: policy.Treatment{TakeOver: true}},
		"the removal of its labels":           {before: ours, after: unowned, refusal: changesOwner},
		"a new list of sharers":               {before: ours, after: &live.Object{Owner: us, SharedBy: shared.SharedBy}, refusal: changesOwner},
		"a read-only object":                  {before: unowned, treatment: policy.Treatment{ReadOnly: true}, refusal: "read-only"},
	} {
		err := checkHolders(us, live.Ref{}, tc.treatment, tc.before, tc.after)
		if (err == nil) != (tc.refusal == "") || err != nil && !strings.Contains(err.Error(), tc.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, tc.refusal)
		}
	}
}
