package admission

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	inTemplate = "spec.schematic.cue.template: "
	global     = "global: true, scope: Application"
	unknown    = `output: {apiVersion: "test.dev/v1", kind: "Unknown"}`
)

func TestDefinitions(t *testing.T) {
	t.Parallel()
	s := served(t)
	cases{
		"context is tolerated":             {manifest: definition("Component", "a", "", configMap+"output: metadata: name: context.name")},
		"a component must compile":         {definition("Component", "a", "", "output: {"), refused(inTemplate)},
		"a trait must compile":             {definition("Trait", "a", "", "patch: absent"), refused(inTemplate)},
		"a policy must compile":            {definition("Policy", "a", "", "a: 1 & 2"), refused(inTemplate)},
		"a step's CUE is not checked":      {manifest: definition("WorkflowStep", "a", "", "output: {")},
		"an unknown output kind passes":    {manifest: definition("Component", "a", "", unknown)},
		"a trait needs a template":         {definition("Trait", "a", "", ""), refused("a trait needs a template")},
		"or a definitionRef":               {manifest: definition("Trait", "a", "definitionRef: {name: services}", "")},
		"a policy needs a template":        {definition("Policy", "a", "", ""), refused("a policy needs a template")},
		"enabled is a boolean":             {definition("Policy", "a", "", `enabled: "yes"`), refused("enabled must be a boolean")},
		"config.enabled is too":            {definition("Policy", "a", "scope: Application", `config: enabled: 1`), refused("enabled must be a boolean")},
		"a good global policy passes":      {manifest: definition("Policy", "a", global, "parameter: on: *true | bool\nenabled: parameter.on // last line")},
		"a global policy needs its scope":  {definition("Policy", "a", "global: true", "enabled: true"), refused("spec.scope: ")},
		"a global policy needs defaults":   {definition("Policy", "a", global, "parameter: team: name: string"), refused("parameter.team.name needs a default")},
		"a workload type alone must exist": {definition("Component", "a", "workload: {type: absent.test.dev}", configMap), refused("spec.workload.type: WorkloadDefinition")},
		"workload type and kind must agree": {definition("Component", "a", "workload: {type: jobs.batch, definition: {apiVersion: apps/v1, kind: Deployment}}", configMap),
			refused(`spec.workload.type: it is "jobs.batch", but spec.workload.definition means "deployments.apps"`)},
		"a workload kind may come later": {definition("Component", "a", "workload: {definition: {apiVersion: test.dev/v1, kind: Unknown}}", configMap),
			warned("spec.workload.definition: ")},
	}.run(t, s)
	t.Run("workload types", func(t *testing.T) { testWorkloadTypes(t, s) })
	for _, kind := range []v1beta1.DefinitionType{"Component", "Trait", "Policy", "WorkflowStep"} {
		t.Run("the version rules of a "+string(kind), func(t *testing.T) { testVersionRules(t, s, kind) })
	}
}

func testWorkloadTypes(t *testing.T, s *site) {
	ofKind := func(kind string) string {
		return definition("Component", "typed", "workload: {definition: {apiVersion: apps/v1, kind: "+kind+"}}", configMap)
	}
	wantType := func(o outcome, want string) {
		t.Helper()
		if got := text(o.is(t, expectation{}), "spec", "workload", "type"); got != want {
			t.Errorf("the type is %q, want %q", got, want)
		}
	}
	generated := &v1beta1.WorkloadDefinition{ObjectMeta: s.meta("replicasets.apps")}
	wantType(s.create(t, definition("Component", "plain", "", configMap)), "autodetects.core.oam.dev")
	wantType(s.create(t, ofKind("ReplicaSet"), client.DryRunAll), generated.Name)
	if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(generated), generated); !apierrors.IsNotFound(err) {
		t.Errorf("after a dry run, reading the WorkloadDefinition gives %v", err)
	}
	wantType(s.create(t, ofKind("ReplicaSet")), generated.Name)
	wantType(s.create(t, definition("Component", "follower", "workload: {type: replicasets.apps}", configMap)), generated.Name)
	wantType(s.patch(t, ofKind("StatefulSet")), "statefulsets.apps")
}

func testVersionRules(t *testing.T, s *site, kind v1beta1.DefinitionType) {
	name := map[v1beta1.DefinitionType]string{"Component": "c", "Trait": "t", "Policy": "p", "WorkflowStep": "w"}[kind]
	versioned := func(name, version, template string) string {
		return definition(string(kind), name, "version: "+version, configMap+template)
	}
	s.create(t, versioned(name, `"1.2"`, "")).is(t, refused("three integers"))
	s.create(t, versioned(name+", annotations: {"+oam.AnnotationRevisionName+": x}", "1.2.0", "")).is(t, refused("keep one"))

	first := s.create(t, versioned(name, "1.2.0", "")).is(t, expectation{})
	revision := s.object(t, "apiVersion: core.oam.dev/v1beta1\nkind: DefinitionRevision\nmetadata: {name: "+name+"-v1.2.0}")
	field := string(kind[0]+'a'-'A') + catalog.KindOf(kind)[1:]
	revision.Object["spec"] = map[string]any{"revision": 1, "revisionHash": "x", "definitionType": kind, field: first.Object}
	testenv.Must(t, env.Client.Create(t.Context(), revision))

	rewritten := refused("never rewritten")
	if kind == v1beta1.DefinitionWorkflowStep {
		rewritten = expectation{}
	}
	s.patch(t, versioned(name, "1.2.0", "a: 1")).is(t, rewritten)
	s.patch(t, versioned(name, "1.3.0", "a: 1")).is(t, expectation{})
	s.patch(t, versioned(name, "1.2.0", "")).is(t, expectation{})
}
