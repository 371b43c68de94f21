package admission

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func workflowObject(name, steps string) string {
	return "apiVersion: core.oam.dev/v1alpha1\nkind: Workflow\nmetadata: {name: " + name + "}\nsteps: [" + steps + "]"
}

func overrideObject(name, trait string) string {
	return "apiVersion: core.oam.dev/v1alpha1\nkind: Policy\nmetadata: {name: " + name + "}\ntype: override\nproperties: {components: [{traits: [{type: " + trait + "}]}]}"
}

const elsewhere = "restrictions: {namespaces: [elsewhere]}"

// Sharding turns off the checks that render, and none of these may go with them.
func TestRulesOfDefinitionsUnderSharding(t *testing.T) {
	t.Parallel()
	s := served(t, "--enable-sharding", scopedGates, "--allow-namespace-global-policies=false", "--allow-skip-global-policies=false",
		"--feature-gates=EnableCelExpressions=true")
	t.Run("namespaces", func(t *testing.T) { testNamespaces(t, s) })
	t.Run("quotas", func(t *testing.T) { testQuotas(t, s) })
	t.Run("what is not supported", func(t *testing.T) { testUnsupported(t, s) })
	t.Run("the paths of newer charts", func(t *testing.T) { testPathsOfNewerCharts(t, s) })
	s.install(t, definition("Trait", "lone", `conflictsWith: [scaler]`, "patch: {}"), definition("Component", "base", "abstract: true", configMap))
	cases{
		"traits conflict": {app(components(webWith(`{type: scaler}, {type: lone}`))),
			refused(`spec.components[0].traits[1].type: component "web": trait "lone" conflicts with trait "scaler"`)},
		"an abstract type is for no Application": {app(components(`{name: a, type: base}`)), refused(`spec.components[0].type: ComponentDefinition "base" is abstract`)},
		"a global policy is the system's":        {definition("Policy", "a", global, "output: {}"), refused("--allow-namespace-global-policies")},
		"and cannot be skipped": {application("app", `annotations: {policy.oam.dev/skip-global: "true"}`, components(web)),
			refused("--allow-skip-global-policies")},
		"a policy calls only what exists": {definition("Policy", "a", "", "import \"vela/kube\"\nif parameter.a {b: kube.#Nothing}\nparameter: a: bool"), refused("kube.#Nothing")},
	}.run(t, s)
}

const scopedGates = "--feature-gates=EnableApplicationScopedPolicies=true,EnableGlobalPolicies=true"

// restrict changes a definition, and waits until admission's cache has that.
func (s *site) restrict(t *testing.T, manifest, user string) {
	t.Helper()
	s.patch(t, manifest).is(t, expectation{})
	testenv.Eventually(t, "the restriction to be known", func() error {
		if s.create(t, user, client.DryRunAll).err == nil {
			return errors.New("it is still allowed")
		}
		return nil
	})
}

func testNamespaces(t *testing.T, s *site) {
	// The controller's own writes of Workflows and Policies pass, and the manager has the administrator's name.
	grant(t, "dana", s.namespace, []string{"workflows", "policies"}, nil)
	dana, usesLate := s.author(t, "dana"), components(webWith("{type: late}"))
	selector := "restrictions: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}}"
	s.install(t,
		definition("Component", "by-label", fmt.Sprintf(selector, s.namespace), configMap), definition("Component", "other-label", fmt.Sprintf(selector, "other"), configMap),
		definition("Component", "annotated, annotations: {definition.oam.dev/restrict-namespaces: elsewhere}", "", configMap),
		definition("WorkflowStep", "shell", elsewhere, "a: 1"), definition("WorkflowStep", "suspend", elsewhere, "a: 1"),
		definition("WorkflowStep", "deploy", elsewhere, "parameter: policies: [...string]"),
		definition("Trait", "late", "", "patch: {}"), application("early", "", usesLate), workflowObject("shelling", "{type: shell}"), overrideObject("adding", "late"),
	)
	s.restrict(t, definition("Trait", "late", elsewhere, "patch: {}"), app(usesLate))
	notHere := "is restricted, and may not be used in namespace " + s.namespace
	cases{
		"a selector allows":    {manifest: app(components(`{name: a, type: by-label}`))},
		"or does not":          {app(components(`{name: a, type: other-label}`)), refused(`spec.components[0].type: ComponentDefinition "other-label" ` + notHere)},
		"the annotation":       {app(components(`{name: a, type: annotated}`)), refused(notHere)},
		"a pin is no way in":   {app(components(webWith(`{type: "late@v1"}`))), refused(`spec.components[0].traits[0].type: TraitDefinition "late"`)},
		"nor a sub-step":       {app(components(), steps(`{type: step-group, subSteps: [{type: suspend}, {type: shell}]}`)), refused("spec.workflow.steps[0].subSteps[1].type: ")},
		"nor a Workflow":       {app(components(), "workflow: {ref: shelling}"), refused("spec.workflow.ref[shelling].steps[0].type: ")},
		"nor a Policy":         {app(components(), steps("{type: deploy, properties: {policies: [adding]}}")), refused(`TraitDefinition "late"`, `WorkflowStepDefinition "deploy"`)},
		"a generated step may": {manifest: app(components(web), "policies: [{name: here, type: topology}]")},
		"writing a Workflow":   {workflowObject("a", "{type: suspend}, {type: shell}"), refused(`steps[1].type: WorkflowStepDefinition "shell" ` + notHere)},
		"writing a Policy":     {overrideObject("a", "late"), refused(`properties: TraitDefinition "late" ` + notHere)},
	}.run(t, dana)
	cases{
		"a pattern must be one":     {definition("Trait", "a", `restrictions: {namespaces: ["["]}`, "patch: {}"), refused("spec.restrictions.namespaces[0]: ")},
		"a rule must be understood": {definition("Trait", "a", `restrictions: {requireGrant: true}`, "patch: {}"), refused("spec.restrictions.requireGrant: ")},
	}.run(t, s)
	s.patch(t, application("early", "labels: {a: b}", "")).is(t, expectation{})
	s.patch(t, application("early", "", "policies: [{name: here, type: topology}]")).is(t, refused(notHere))
	s.patch(t, definition("Trait", "late", "restrictions: null", "")).is(t, expectation{})
	s.patch(t, application("early", "", "policies: [{name: here, type: topology}]")).is(t, expectation{})
}

func testQuotas(t *testing.T, s *site) {
	using := func(name string, count int) string {
		return application(name, "", components(webWith(strings.Repeat("{type: costly},", count))))
	}
	s.install(t, definition("Trait", "costly", "", "patch: {}"), using("first", 1))
	s.restrict(t, definition("Trait", "costly", "restrictions: {quota: [{warn: 3, limit: 3}]}", ""), using("second", 3))
	s.create(t, using("second", 3)).is(t, refused(`spec.components[0].traits[0].type: TraitDefinition "costly" would be over its quota`))
	s.create(t, using("second", 2)).is(t, warned("a use count of 3"))
	s.restrict(t, definition("Trait", "costly", "restrictions: {quota: [{limit: 0}]}", ""), using("third", 1))
	testenv.Eventually(t, "an edit that adds no use to pass in silence", func() error {
		o := s.patch(t, using("second", 1), client.DryRunAll)
		if len(o.warnings) > 0 {
			return fmt.Errorf("the warnings are %q", o.warnings)
		}
		return o.err
	})
	s.patch(t, using("second", 3)).is(t, refused("over its quota"))
	grant(t, "erin", s.namespace, []string{"policies"}, nil)
	s.author(t, "erin").create(t, overrideObject("costlier", "costly")).is(t, refused("over its quota"))
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	env.Update(t, namespace, func() { namespace.Annotations = map[string]string{oam.AnnotationQuotaExempt: "true"} })
	s.patch(t, using("second", 3)).is(t, expectation{})
}

func TestRestrictionsCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	s := served(t, "--feature-gates=RestrictDefinitionNamespaces=false,EnableCelExpressions=true,RequireCelExpressionOptIn=false")
	s.install(t, definition("Component", "closed", elsewhere, configMap))
	cases{
		"the restriction is ignored":      {manifest: app(components(`{name: a, type: closed}`))},
		"its syntax is still checked":     {definition("Trait", "a", `restrictions: {quota: [{}]}`, "patch: {}"), refused("give warn, limit or both")},
		"every $( ) is an expression now": {app(components(withVariable)), refused("spec.components[0].properties.image: expressions are not supported")},
	}.run(t, s)
}
