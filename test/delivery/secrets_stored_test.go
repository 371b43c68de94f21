package delivery_test

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// newSecretsScene is newStoppedScene with the ID and the namespaces of testdata/secrets-0.1.0.jsonl.
func newSecretsScene(t *testing.T) (ci, prod *scene) {
	t.Helper()
	t.Parallel()
	r := newRig(t, "stored-secrets")
	ci, prod = r.in(t, "stored-ci"), r.in(t, "stored-prod")
	ci.ensureNamespace(&env, ci.namespace)
	ci.ensureNamespace(&env, prod.namespace)
	return ci, prod
}

// The recording has three Applications in ci that deliver to prod, as version 0.1.0 left them. "copier" follows the Secret
// "login" of prod and puts it back under take-over, "chart" has valuesFrom, and "flow" waits for approval with a Secret's value.
func TestWhatWasStoredInPlainStillOpensAndIsEncrypted(t *testing.T) {
	s, prod := newSecretsScene(t)
	recording, err := os.ReadFile("testdata/secrets-0.1.0.jsonl")
	s.must(err)
	stored := testenv.Objects(s, strings.ReplaceAll(string(recording), "$CHARTS", s.serveShop(nil).URL))
	env.Restore(s, stored)
	copier, chart, flow := read(s, s.app("copier")), read(s, s.app("chart")), read(s, s.app("flow"))
	apps := []*v1beta1.Application{copier, chart, flow}
	runs := func() (all []string) {
		for _, app := range apps {
			run := read(s, app).Status.Workflow
			all = append(all, s.json([]any{run.AppRevision, run.StartTime, run.Phase, namesOf(s.revisions(app))}))
		}
		return all
	}
	before := runs()
	// Under autoUpdate, today's definition would be a reason for a run.
	recorded := s.snapshot(read(s, s.revision("copier-v1"))).ComponentDefinitions["ref-objects"]
	s.create(&v1beta1.ComponentDefinition{ObjectMeta: s.meta("ref-objects"), Spec: recorded.Spec})

	requests := s.record()
	s.start()
	s.settle()
	s.equal("the runs", before, runs())
	s.requireNone("write to prod", requests().Filter(func(r testenv.Request) bool { return r.IsWrite() && r.Namespace == prod.namespace }))
	record := read(s, prod.secret("sh.helm.release.v1.shop.v1"))
	s.requireLacks("the namespace of the Applications", s.readable(), "login-sesame", "values-sesame", "key-sesame", string(record.Data["release"]))
	s.requireQuiet()

	s.requireRecreated(prod.configMap("shop"))
	s.equal("the repaired text", "values-sesame", prod.text("shop"))
	s.resume(flow)
	prod.waitPassword("carried", "key-sesame")

	prod.patch(prod.secret("values"), `{"stringData":{"values.yaml":"text: later-sesame"}}`)
	prod.waitText("shop", "later-sesame")
	s.waitStatus(chart, "a keyed hash", func() bool { return strings.Count(chart.Status.Workflow.AppRevision, "-") == 4 })

	for _, app := range apps {
		s.remove(app)
	}
	s.equal("Secrets left for the garbage collector", []string{"workflow-flow-context"}, namesOf(s.secretsHere()))
	for _, object := range stored {
		s.must(client.IgnoreNotFound(env.Client.Delete(s.Context(), object)))
	}
}
