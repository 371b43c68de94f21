package swap_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/test/testenv"
)

// requireHashes creates objects that each say which hash their revision must get.
func (s *site) requireHashes() {
	s.Helper()
	for _, object := range testenv.Objects(s, s.scenarioFile("every-field")) {
		s.create(in(testenv.SystemNamespace, object))
		want, hashed := object.GetAnnotations()["hash"]
		if !hashed {
			continue
		}
		var got string
		s.waitFor(object, "a revision", func() bool {
			got, _, _ = unstructured.NestedString(object.Object, "status", "latestRevision", "revisionHash")
			return got != ""
		})
		s.equal("the hash of "+object.GetName(), want, got)
	}
}

func TestRevisionsCarryVelaCoresHashes(t *testing.T) {
	s := newSharedSite(t)
	s.install(s.scenarioFile("stand-ins"))
	s.startMizzen(scopedPolicies)
	s.requireHashes()
}

func TestTheExpectedHashesAreVelaCores(t *testing.T) {
	s, velaCore := newKubeVelaSite(t, false)
	velaCore()
	s.requireHashes()
}
