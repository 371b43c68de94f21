package revision_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
)

func TestSameSpec(t *testing.T) {
	with := func(rest string) string { return `{"components":[{"name":"web"` + rest + `}]}` }
	for rule, tc := range map[string]struct {
		a, b string
		same bool
	}{
		"an empty list is no list":        {`{"components":[],"policies":[]}`, `{}`, true},
		"empty properties are none":       {with(`,"properties":{},"traits":[]`), with(""), true},
		"spelling does not count":         {with(`,"properties":{"a":"<","b":1}`), with(`,"properties":{"b": 1,"a":"\u003c"}`), true},
		"an empty workflow changes mode":  {`{"workflow":{}}`, `{}`, false},
		"an empty property is a value":    {with(`,"properties":{"a":[]}`), with(""), false},
		"a policy has its generated name": {`{"policies":[{"type":"t"}]}`, `{"policies":[{"name":"t-auto-gen-0","type":"t"}]}`, true},
		"and no other":                    {`{"policies":[{"type":"t"}]}`, `{"policies":[{"name":"t-auto-gen-1","type":"t"}]}`, false},
		"a policy's properties count":     {`{"policies":[{"type":"t"}]}`, `{"policies":[{"type":"t","properties":{"a":1}}]}`, false},
		"large integers are exact":        {with(`,"properties":{"a":9007199254740993}`), with(`,"properties":{"a":9007199254740992}`), false},
	} {
		var a, b v1beta1.ApplicationSpec
		if json.Unmarshal([]byte(tc.a), &a) != nil || json.Unmarshal([]byte(tc.b), &b) != nil {
			t.Fatalf("%s: bad JSON", rule)
		}
		if got := revision.SameSpec(&a, &b); got != tc.same {
			t.Errorf("%s: SameSpec is %t", rule, got)
		}
	}
}

func TestNumberingAndPruningGoByNumber(t *testing.T) {
	var stored []*v1beta1.ApplicationRevision
	for _, name := range []string{"a-v1-v10", "a-v1-v2", "a-v1-v9", "a-v1-v1"} {
		stored = append(stored, &v1beta1.ApplicationRevision{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Name: "a-v1"}}
	app.Status.LatestRevision = &v1beta1.RevisionReference{Name: "a-v1-v1", Revision: 1}
	if got := revision.Next(app, stored, "").Name; got != "a-v1-v11" {
		t.Errorf("the next revision is %s", got)
	}
	if diff := cmp.Diff(stored[1:3], revision.Surplus(stored, "a-v1-v1", 1)); diff != "" {
		t.Errorf("Surplus (-want +got):\n%s", diff)
	}
}

func TestOnlyABuiltInPolicysDefinitionMayBeAbsent(t *testing.T) {
	for name, same := range map[string]bool{"topology": true, "quota": false} {
		with, without := &v1beta1.Snapshot{}, &v1beta1.Snapshot{}
		with.PolicyDefinitions = map[string]*v1beta1.PolicyDefinition{name: {}}
		if revision.SameContent(with, without) != same || revision.SameContent(without, with) != same {
			t.Errorf("with and without the definition %s, want the same content to be %t", name, same)
		}
	}
}
