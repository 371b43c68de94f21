package admission

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func app(spec ...string) string { return application("app", "", strings.Join(spec, ", ")) }

func steps(list string) string { return "workflow: {steps: [" + list + "]}" }

const bothWays = `annotations: {app.oam.dev/autoUpdate: "true", app.oam.dev/publishVersion: v1}`

func TestApplications(t *testing.T) {
	t.Parallel()
	s := served(t)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("admission made a template's call") }))
	defer server.Close()
	s.install(t,
		definition("WorkflowStep", "deploy", "", "parameter: policies: [...string]"),
		definition("Component", "caller", "", fmt.Sprintf("import \"vela/http\"\nreply: http.#Do & {$params: {method: \"GET\", url: %q}}\n", server.URL)+
			configMap+"output: data: body: reply.$returns.body"),
		definition("Trait", "late", "stage: PostDispatch", `errs: ["not yet " + context.name]`),
		"apiVersion: core.oam.dev/v1alpha1\nkind: Workflow\nmetadata: {name: shared}\nsteps: [{name: a, type: suspend}]",
		"apiVersion: core.oam.dev/v1alpha1\nkind: Workflow\nmetadata: {name: broken}\nsteps: [{name: a, type: absent}]",
		"apiVersion: core.oam.dev/v1alpha1\nkind: Policy\nmetadata: {name: outside}\ntype: topology",
		"apiVersion: core.oam.dev/v1alpha1\nkind: Policy\nmetadata: {name: patching}\ntype: override\nproperties: {components: [{traits: [{type: absent}]}]}",
	)
	cases{
		"a good one passes in silence": {manifest: app(components(webWith(`{type: scaler, properties: {replicas: 2}}`)))},
		"a chart is not fetched":       {manifest: app(components(fmt.Sprintf(`{name: shop, type: helmchart, properties: {chart: {source: %q}}}`, server.URL)))},
		"a wrong type is one line (7014)": {app(components(webWith(`{type: scaler, properties: {replicas: many}}`))),
			refused(`spec.components[0].traits[0].properties.replicas: component "web", trait "scaler": replicas: expected int, got "many"`)},
		"an unknown property is a warning": {unknownProperty, warned("spec.components[0].traits[0].properties.colour: ")},
		"a misspelling is refused (6862)": {app(components(webWith(`{type: scaler, properties: {replcas: 4}}`))),
			refused(`spec.components[0].traits[0].properties.replcas: component "web", trait "scaler": replcas: unknown property; did you mean "replicas"?`)},
		"a missing value is a warning": {app(components(`{name: web, type: webservice}`)), warned("spec.components[0].properties.image: ")},
		"each fault has its line": {app(components(web, `{name: web, type: webservice, properties: {image: 1}}`)),
			refused(`spec.components[1].name: duplicate name "web"`, "spec.components[1].properties.image: ")},
		"autoUpdate excludes publishVersion": {application("app", bothWays, components(web)), refused("metadata.annotations[app.oam.dev/autoUpdate]: ")},
		"all missing types are named": {app(components(`{name: a, type: absent}`, webWith(`{type: "scaler@v99"}`)), "policies: [{name: p, type: gone}]", steps("{type: nope}")),
			refused(`spec.components[0].type: ComponentDefinition "absent" not found`, `spec.components[1].traits[0].type: TraitDefinition "scaler@v99" not found`,
				"spec.policies[0].type: PolicyDefinition", "spec.workflow.steps[0].type: WorkflowStepDefinition")},
		"expressions are asked for in vain": {application("app", optIn, components(withVariable)), warned("$( ) is delivered as plain text")},
		"KubeVela's addon type is named":    {app(components(`{name: a, type: addon}`)), refused("component type addon is not supported")},
		"a call is not made":                {manifest: app(components(`{name: a, type: caller}`))},
		"a PostDispatch trait is unseen":    {manifest: app(components(webWith(`{type: late}`)))},

		"policies and steps pass": {manifest: app(components(web), "policies: [{name: inside, type: topology}]",
			steps("{type: suspend, timeout: 5m}, {type: deploy, properties: {policies: [inside, outside]}}"))},
		"a step's policy must exist": {app(components(web), steps("{type: deploy, properties: {policies: [absent]}}")),
			refused("spec.workflow.steps[0].properties.policies[0]: ")},
		"and so must a component's": {app(components(web), steps("{type: deploy-components, properties: {components: [{name: web, policies: [outside, absent]}]}}")),
			refused("spec.workflow.steps[0].properties.components[0].policies[1]: ")},
		"a built-in step takes no unknown property": {app(components(web), steps("{type: deploy, properties: {policy: [outside]}}")),
			refused(`spec.workflow.steps[0].properties.policy: unknown property; did you mean "policies"?`)},
		"nor does a built-in policy": {app(components(web), "policies: [{name: p, type: garbage-collect, properties: {rule: []}}]"),
			refused(`spec.policies[0].properties: unknown property "rule"`)},
		"nor one that it would ignore": {app(components(web), "policies: [{name: p, type: topology, properties: {clusterSelector: {a: b}}}]"),
			refused("spec.policies[0].properties: clusterSelector is ignored")},
		"a condition must name what exists": {app(components(web), steps(`{type: step-group, subSteps: [{type: suspend, if: 'context.namespce == "prod"'}]}`)),
			refused(`spec.workflow.steps[0].subSteps[0].if: context has no field "namespce"; did you mean "namespace"?`)},
		"but may test for absence": {manifest: app(components(web), steps(`{type: suspend, if: 'context.appLabels.env != _|_'}`))},
		"sub-steps share the steps' names": {app(components(web), steps("{name: a, type: step-group, subSteps: [{name: a, type: suspend}]}")),
			refused(`spec.workflow.steps[0].subSteps[0].name: duplicate name "a"`)},
		"only a top-level timeout is refused": {app(components(web), steps("{type: step-group, timeout: soon, subSteps: [{type: suspend, timeout: '5'}]}")),
			expectation{[]string{"spec.workflow.steps[0].timeout: "}, []string{"spec.workflow.steps[0].subSteps[0].timeout: "}}},
		"an unnamed policy has its usual name": {manifest: app(components(web), "policies: [{type: topology}]",
			steps("{type: deploy, properties: {policies: [topology-auto-gen-0]}}"))},
		"an override's types must exist": {app(components(web), "policies: [{name: o, type: override, properties: {components: [{name: new, type: absent}]}}]"),
			refused(`spec.policies[0].properties: ComponentDefinition "absent" not found`)},
		"those of a Policy too": {app(components(web), steps("{type: deploy, properties: {policies: [patching]}}")),
			refused(`spec.policies[patching].properties: TraitDefinition "absent" not found`)},
		"the sources of ref-objects are not read": {manifest: app(components(
			fmt.Sprintf(`{name: a, type: ref-objects, properties: {objects: [{resource: configmap}], urls: [%q]}}`, server.URL)))},
		"but its selectors are checked": {app(components(`{name: a, type: ref-objects, properties: {objects: [{name: b}]}}`)),
			refused("spec.components[0]: objects[0]: resource is required")},
		"apply-once as official addons have it": {
			app(components(web), `policies: [{name: once, type: apply-once, properties: {rules: [{selector: {resourceTypes: [Secret]}, strategy: {path: ["*"]}}]}}]`),
			warned("spec.policies[0].properties: rules are ignored without enable: true")},
		"a Workflow may be named":   {manifest: app(components(web), "workflow: {ref: shared}")},
		"a Workflow must exist":     {app(components(web), "workflow: {ref: absent}"), refused(`spec.workflow.ref: Workflow "absent" not found`)},
		"a Workflow's types too":    {app(components(web), "workflow: {ref: broken}"), refused("spec.workflow.ref[broken].steps[0].type: ")},
		"a Workflow excludes steps": {app(components(web), "workflow: {ref: shared, steps: [{type: suspend}]}"), refused("either ref or steps")},
	}.run(t, s)

	t.Run("steps get names, and nothing else changes", func(t *testing.T) { testStepNames(t, s) })
	t.Run("a changed definition blocks no label and no deletion", func(t *testing.T) { testUntouchedSpec(t, s) })
	t.Run("a publishVersion outlasts its Workflow", func(t *testing.T) {
		published := func(version, workflow string) string {
			return application("published", "annotations: {app.oam.dev/publishVersion: "+version+"}", components(web)+", workflow: {ref: "+workflow+"}")
		}
		s.install(t, published("one", "shared"))
		s.patch(t, published("one", "absent"), client.DryRunAll).is(t, warned(`Workflow "absent" not found`))
		s.patch(t, published("two", "absent"), client.DryRunAll).is(t, refused(`Workflow "absent" not found`))
	})
	t.Run("immutable properties", func(t *testing.T) { testImmutables(t, s) })
	t.Run("a slow template passes with a warning", func(t *testing.T) {
		s.install(t, definition("Component", "slow", "", "import \"list\"\nparameter: n: int\n_n: list.Range(0, parameter.n, 1)\n"+
			configMap+`output: data: n: "\(len([for a in _n for b in _n for c in _n if a+b+c < 0 {a}]))"`))
		s.create(t, app(components(`{name: a, type: slow, properties: {"n": 2000}}`)), client.DryRunAll).is(t, warned("spec.components[0]: evaluation is too slow"))
	})
}

func testStepNames(t *testing.T, s *site) {
	const step = `{%s type: step-group, dependsOn: [], subSteps: [{name: a, type: suspend, properties: {message: 9007199254740993}}, {%s type: suspend}]}`
	manifest := application("named", "", components(web)+", "+steps(fmt.Sprintf(step, "", "")))
	want := s.object(t, app(components(web), steps(fmt.Sprintf(step, "name: step-0,", "name: step-0-1,")))).Object["spec"]
	if got := s.create(t, manifest).is(t, expectation{}).Object["spec"]; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the spec is\n%v, want\n%v", got, want)
	}
	if generation := s.patch(t, manifest).is(t, expectation{}).GetGeneration(); generation != 1 {
		t.Errorf("applying it again gives generation %d", generation)
	}
}

func testUntouchedSpec(t *testing.T, s *site) {
	s.install(t, definition("Component", "fleeting", "", configMap), application("kept", "", components(`{name: a, type: fleeting}`)))
	testenv.Must(t, env.Client.Delete(t.Context(), &v1beta1.ComponentDefinition{ObjectMeta: s.meta("fleeting")}))
	edit := application("kept", "", components(`{name: b, type: fleeting}`))
	testenv.Eventually(t, "an edit to be refused", func() error {
		if err := s.patch(t, edit, client.DryRunAll).err; err == nil || !strings.Contains(err.Error(), "not found") {
			return fmt.Errorf("it gives %w", err)
		}
		return nil
	})
	s.patch(t, application("kept", bothWays, "")).is(t, refused("keep one"))
	kept := s.patch(t, application("kept", "labels: {a: b}, finalizers: [test.dev/hold]", "")).is(t, expectation{})
	testenv.Must(t, env.Client.Delete(t.Context(), kept))
	s.patch(t, application("kept", "finalizers: null", components(`{name: b, type: fleeting}`))).is(t, expectation{})
	env.WaitGone(t, kept)
}

func testImmutables(t *testing.T, s *site) {
	const parameter = "parameter: {\n// +immutable\nclass?: string\nsize: *1 | int\ndisk?: {\n// +immutable\nid: int\n}\n}\n"
	volume := func(metadata, properties, trait string) string {
		return application("volume", metadata, components(`{name: a, type: volume, properties: {`+properties+`}, traits: [{type: backup, properties: {`+trait+`}}]}`))
	}
	s.install(t, definition("Component", "volume", "", parameter+configMap), definition("Trait", "backup", "", parameter), volume("", "class: fast", "disk: {id: 1}"))
	const class = "spec.components[0].properties.class: it is immutable"
	for name, tc := range (cases{
		"others may change, and an unset one be set": {manifest: volume("", "class: fast, size: 2, disk: {id: 5}", "disk: {id: 1}")},
		"a change is refused":                        {volume("", "class: slow", "disk: {id: 1}"), refused(class)},
		"a removal is refused":                       {volume("", "", "disk: {id: 1}"), refused(class)},
		"traits and nested ones count":               {volume("", "class: fast", "disk: {id: 2}"), refused("spec.components[0].traits[0].properties.disk.id: ")},
		"the annotation forces it":                   {manifest: volume(`annotations: {app.oam.dev/force-param-mutations: "true"}`, "class: slow", "")},
	}) {
		t.Run(name, func(t *testing.T) { s.patch(t, tc.manifest, client.DryRunAll).is(t, tc.want) })
	}
}

func TestAGeneratedStepNeedsItsDefinition(t *testing.T) {
	t.Parallel()
	s := served(t, "--system-definition-namespace=empty")
	cases{
		"deploy": {app("components: []", "policies: [{name: p, type: topology}]"), refused(`spec.workflow: WorkflowStepDefinition "deploy" not found`)},
	}.run(t, s)
}

func TestADefinitionThatTheCacheHasNotSeen(t *testing.T) {
	t.Parallel()
	s, proxy := newSite(t), testenv.NewProxy(t, env.Config)
	m := s.serve(t, proxy.Config, "--autogen-workload-definition=false")
	s.install(t, definition("Trait", "changed", "", "parameter: size: int"))
	use := func(trait string) string {
		return app(components(webWith(`{type: ` + trait + `, properties: {size: big}}`)))
	}
	s.create(t, use("changed"), client.DryRunAll).is(t, refused("expected int"))

	proxy.Stall(t, func(r testenv.Request) bool { return r.IsWatch() && r.Resource == "traitdefinitions" })
	s.install(t, definition("Trait", "fresh", "", "parameter: size: string"))
	s.patch(t, definition("Trait", "changed", "", "parameter: size: string")).is(t, expectation{})
	s.create(t, use("fresh"), client.DryRunAll).is(t, expectation{})
	s.create(t, use("changed"), client.DryRunAll).is(t, expectation{})

	t.Run("a good Application costs no request, and nothing is generated with the flag off", func(t *testing.T) {
		requests := proxy.Record()
		s.install(t, app(components(web)), definition("Component", "set", "workload: {definition: {apiVersion: apps/v1, kind: DaemonSet}}", configMap))
		if made := requests().Filter(func(r testenv.Request) bool { return strings.HasSuffix(r.Resource, "definitions") }); len(made) > 0 {
			t.Errorf("it asked:\n%s", made)
		}
	})
	t.Run("an error is not read as absent", func(t *testing.T) {
		proxy.Fail(t, http.StatusForbidden, func(r testenv.Request) bool { return r.Resource == "traitdefinitions" })
		if err := s.create(t, use("fresh"), client.DryRunAll).err; err == nil || strings.Contains(err.Error(), "not found") {
			t.Errorf("got %v", err)
		}
	})
	m.Stop(t)
}
