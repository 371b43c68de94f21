package revision_test

import (
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
)

func TestWhatTheStoredHashCovers(t *testing.T) {
	hashOf := func(policyType, custom string) string {
		snapshot := &v1beta1.Snapshot{}
		revision.Origin{Custom: custom}.Record(snapshot, nil)
		if policyType != "" {
			snapshot.PolicyDefinitions[policyType] = &v1beta1.PolicyDefinition{}
		}
		hash, err := revision.StoredHash(snapshot)
		if err != nil {
			t.Fatal(err)
		}
		if policyType != "" && snapshot.PolicyDefinitions[policyType] == nil {
			t.Errorf("hashing has taken %s out of the snapshot", policyType)
		}
		return hash
	}
	for rule, tc := range map[string]struct {
		a, b string
		same bool
	}{
		"vela-core leaves out a built-in policy": {hashOf("topology", ""), hashOf("", ""), true},
		"any other policy counts":                {hashOf("audit", ""), hashOf("", ""), false},
		"a custom context counts":                {hashOf("", `{"a":1}`), hashOf("", `{"a":2}`), false},
	} {
		if (tc.a == tc.b) != tc.same {
			t.Errorf("%s: the hashes are %s and %s", rule, tc.a, tc.b)
		}
	}
}
