package definitions_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

func TestRestrictionsMakeNoRevisionAndAreKeptWhole(t *testing.T) {
	s := newScene(t, "--allow-namespace-global-policies=false", "--system-definition-namespace=elsewhere")
	patch := func(object client.Object, spec string) {
		t.Helper()
		testenv.Must(t, env.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
	}
	note := s.note("note", "one")
	patch(note, `{"restrictions":{"namespaces":["a"],"requireGrant":true}}`)
	s.waitFault(note, "spec.restrictions.requireGrant")
	s.waitRevisions("note", "v1")

	patch(note, `{"extends":"base"}`)
	env.WaitFor(s, note, "the second revision", func() bool { return note.Status.LatestRevision.Revision == 2 })
	s.waitFault(note, "extends is not supported")
	s.equal("the spec in the revision", note.Spec, read(s, s.revision("note-v2")).Spec.ComponentDefinition.Spec)
	s.equal("its unknown restrictions", []string{"requireGrant"}, note.Spec.Restrictions.Unknown.Paths())

	global := s.policy("global", "output: {}")
	global.Spec.Global, global.Spec.Scope = true, "Application"
	s.create(global)
	s.waitFault(global, "--allow-namespace-global-policies")
}
