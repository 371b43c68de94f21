package delivery_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// defineScoped creates or replaces a policy that rewrites Applications. With a priority it is global.
func (s *scene) defineScoped(name, template string, priority ...int32) {
	s.Helper()
	definition := &v1beta1.PolicyDefinition{ObjectMeta: s.meta(name)}
	spec := v1beta1.PolicyDefinitionSpec{Scope: "Application", Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}}}
	for _, p := range priority {
		spec.Global, spec.Priority = true, p
	}
	if s.exists(definition) {
		env.Update(s, definition, func() { definition.Spec = spec })
		return
	}
	definition.Spec = spec
	s.create(definition)
}

// appendsNote adds a note of that name, whose text is a CUE expression. Run twice over, it would add two.
func appendsNote(name, text string) string {
	return fmt.Sprintf(`output: components: [for c in context.appComponents {c}, {name: %[1]q, type: "k8s-objects",
		properties: objects: [{apiVersion: "v1", kind: "ConfigMap", metadata: name: %[1]q, data: text: %[2]s}]}]`+"\n", name, text)
}

func scopedOutcomes(app *v1beta1.Application) (outcomes []string) {
	for _, p := range app.Status.AppliedApplicationPolicies {
		outcomes = append(outcomes, fmt.Sprintf("%s %s applied=%t error=%t", p.Name, p.Source, p.Applied, p.Error))
	}
	return outcomes
}

const scopedGates = "--feature-gates=EnableApplicationScopedPolicies=true,EnableGlobalPolicies=true"

func TestAScopedPolicyRewritesItsApplication(t *testing.T) {
	s := newScene(t, scopedGates)
	s.define("regional", `output: {apiVersion: "v1", kind: "ConfigMap", data: text: context.custom.region}`)
	s.create(&v1beta1.WorkflowStepDefinition{ObjectMeta: s.meta("say-region"), Spec: v1beta1.WorkflowStepDefinitionSpec{Schematic: &v1beta1.Schematic{
		CUE: &v1beta1.CUESchematic{Template: "import \"vela/builtin\"\nsay: builtin.#Message & {$params: message: context.custom.region}"},
	}}})
	template := func(word string) string {
		return appendsNote("extra", `"`+word+` \(context.policyName) of \(context.appName)"`) + `parameter: region: string
			output: {labels: team: "shop", annotations: seen: "\(len(context.appAnnotations) < 2)", ctx: region: parameter.region}
			output: workflow: steps: [{name: "all", type: "deploy"}, {name: "say", type: "say-region"}]`
	}
	s.defineScoped("tenant", template("first"))
	app := s.deliverApp(withPolicies(s.app("app", component("region", "regional", "{}")), policyOf("tenant", "{region: north}")))
	s.equal("the texts", []string{"north", "first tenant of app", "north"}, []string{s.text("region"), s.text("extra"), stepOf(app, "say").Message})
	s.equal("the stored spec is the user's", []int{1, 1}, []int{len(app.Spec.Components), int(app.Generation)})
	s.equal("the metadata", []string{"shop", "true", "shop"}, []string{app.Labels["team"], app.Annotations["seen"], read(s, s.configMap("extra")).Labels["team"]})
	s.equal("the status", []v1beta1.AppliedPolicy{{
		Name: "tenant", Type: "tenant", Namespace: s.namespace, Source: "explicit",
		Applied: true, SpecModified: true, LabelsCount: 1, AnnotationsCount: 1, HasContext: true,
	}}, app.Status.AppliedApplicationPolicies)
	report := read(s, s.configMap("application-policies-"+s.namespace+"-app"))
	s.equal("the report's name", report.Name, app.Status.ApplicationPoliciesConfigMap)
	s.equal("its keys", []string{"001-tenant", "applied_spec", "info", "metadata", "rendered_spec"}, slices.Sorted(maps.Keys(report.Data)))
	s.equal("it shows the new component", true, strings.Contains(report.Data["applied_spec"], `"extra"`))
	s.requireQuiet()

	s.defineScoped("tenant", template("second"))
	s.requireLatest(app, "app-v1")
	env.Update(s, app, func() { app.Spec.Policies[0].Properties = properties("{region: south}") })
	s.waitRevisionRuns(app, "app-v2")
	s.equal("the texts after the user's edit", []string{"south", "second tenant of app"}, []string{s.text("region"), s.text("extra")})

	s.annotate(app, oam.AnnotationAutoRevision, "true")
	s.requireLatest(app, "app-v2")
	s.defineScoped("tenant", template("third"))
	s.waitText("extra", "third tenant of app")

	env.Update(s, app, func() { app.Spec = v1beta1.ApplicationSpec{Components: []v1beta1.Component{note("note", "one")}} })
	s.waitRunning(app)
	env.WaitGone(s, report, s.configMap("extra"))
	s.equal("the status without policies", []string{""}, append(scopedOutcomes(app), app.Status.ApplicationPoliciesConfigMap))
}

func TestGlobalAndFaultyScopedPolicies(t *testing.T) {
	s := newScene(t, scopedGates)
	s.run("run in order, and a global one that fails is skipped", func(s *scene) {
		trail := func(mark string) string {
			return `output: ctx: last: "` + mark + `"` + "\n" + appendsNote(mark, `"\(len(context.appComponents))"`)
		}
		s.defineScoped("late", trail("late"), 5)
		s.defineScoped("early", trail("early"), -5)
		s.defineScoped("broken", "output: spec: {}", 0)
		s.defineScoped("off", "config: enabled: context.appLabels.wanted != _|_\noutput: labels: a: string", 0)
		s.defineScoped("listed", trail("listed"))
		app := withPolicies(s.app("app", note("note", "one")), policyOf("listed", "{}"))
		s.settle()
		s.deliverApp(app)
		s.equal("the outcomes", []string{
			"early global applied=true error=false", "broken global applied=false error=true", "off global applied=false error=false",
			"listed explicit applied=true error=false", "late global applied=true error=false",
		}, scopedOutcomes(app))
		s.equal("the components that each saw", []string{"1", "2", "3"}, []string{s.text("early"), s.text("listed"), s.text("late")})

		loner := s.app("loner", note("alone", "one"))
		loner.Annotations[oam.AnnotationSkipGlobalPolicies] = "true"
		s.equal("the outcomes of one that opts out", []string{}, scopedOutcomes(s.deliverApp(loner)))
	})
	s.run("a new global one waits for the next revision", func(s *scene) {
		app := s.deliver("app", note("note", "one"))
		s.defineScoped("extra", appendsNote("extra", `"x"`), 0)
		s.requireLatest(app, "app-v1")
		s.annotate(app, oam.AnnotationAutoRevision, "true")
		s.waitText("extra", "x")
	})
	s.run("a rewrite that differs says so, and waits", func(s *scene) {
		s.defineScoped("tiered", appendsNote("tier", `*context.appLabels.tier | "none"`))
		app := s.deliverApp(withPolicies(s.app("app", note("note", "one")), policyOf("tiered", "{}")))
		s.patch(app, `{"metadata":{"labels":{"tier":"gold"}}}`)
		s.waitStatus(app, "a word of it", func() bool {
			return strings.Contains(app.Status.AppliedApplicationPolicies[0].Message, "next revision")
		})
		s.equal("the text", "none", s.text("tier"))
	})
	s.run("a listed one that fails holds back the edit, not repair", func(s *scene) {
		s.createAll(secret("login", "stringData: {password: open-sesame}"))
		app := s.deliver("app", note("note", "one"))
		env.Update(s, app, func() { withPolicies(app, policyOf("faulty", "{}")) })
		for template, want := range map[string]string{
			`output: status: {}`:                                   "output.status is not one of",
			`enabled: "yes", output: {}`:                           "enabled must be true or false",
			`output: labels: a: "b c"`:                             "output.labels",
			`output: components: "several"`:                        "output: json",
			`output: annotations: "app.oam.dev/username": "admin"`: "whom the Application acts as",
			`import "vela/kube"
			login: kube.#Get & {$params: resource: {apiVersion: "v1", kind: "Secret", metadata: {name: "login", namespace: context.namespace}}}
			output: labels: leak: login.$returns.data.password`: "reads a Secret",
		} {
			s.defineScoped("faulty", template)
			s.waitMessage(app, `policy "faulty"`, want)
			s.equal("the phase", v1beta1.PhaseStarting, app.Status.Phase)
		}
		s.defineScoped("faulty", "output: {}", 0)
		s.waitMessage(app, "is global")
		s.requireRecreated(s.configMap("note"))
		s.requireOnlyInSecrets(app, "open-sesame")
	})
}

func TestScopedPoliciesNeedTheirGates(t *testing.T) {
	s := newScene(t)
	s.defineScoped("listed", appendsNote("listed", `"x"`))
	s.defineScoped("global", appendsNote("global", `"x"`), 0)
	app := s.deliverApp(withPolicies(s.app("app", note("note", "one")), policyOf("listed", "{}")))
	s.equal("without a gate", []string{"ConfigMap/note"}, s.owned(app))
	s.stop()
	s.start("--feature-gates=EnableApplicationScopedPolicies=true")
	s.release(app, note("note", "two"))
	s.equal("with one of them", []string{"ConfigMap/listed", "ConfigMap/note"}, s.owned(app))
	s.stop()
	s.start(scopedGates, "--allow-namespace-global-policies=false")
	s.release(app, note("note", "three"))
	s.equal("with both, but only the system's global policies", []string{"ConfigMap/listed", "ConfigMap/note"}, s.owned(app))
}

func TestScopedPoliciesUnderTheFlagsOfKubeVelasChart(t *testing.T) {
	s := newScene(t, scopedGates, "--application-default-auto-revision", "--application-default-apply-policy-updates=false",
		"--application-default-apply-data-changes=false", "--allow-skip-global-policies=false")
	const tier = `*context.appLabels.tier | "none"`
	waitPending := func(s *scene, app *v1beta1.Application, what string) {
		s.Helper()
		s.waitStatus(app, what, func() bool { return strings.HasPrefix(app.Status.AppliedApplicationPolicies[0].Message, what) })
	}
	s.run("updates and data wait, and the spec does not", func(s *scene) {
		s.defineScoped("tiered", "output: labels: seen: "+tier+"\n"+appendsNote("tier", `"\(context.appLabels.size)"`))
		app := withPolicies(s.app("app", note("note", "one")), policyOf("tiered", "{}"))
		app.Labels["size"] = "small"
		s.deliverApp(app)
		s.patch(app, `{"metadata":{"labels":{"tier":"gold","seen":null}}}`)
		waitPending(s, app, "data change pending")
		s.equal("the label that was put back", "none", app.Labels["seen"])
		s.defineScoped("tiered", `output: labels: seen: "anew"`)
		waitPending(s, app, "update pending")
		s.requireLatest(app, "app-v1")
		s.patch(app, `{"metadata":{"labels":{"size":"large"}}}`)
		s.waitText("tier", "large")
		s.annotate(app, oam.AnnotationApplyPolicyUpdates, "tiered, absent")
		s.waitRevisionRuns(app, "app-v3")
		s.equal("the label after the update", "anew", app.Labels["seen"])
		s.waitEvent(app, corev1.EventTypeWarning, "PolicySettingIgnored", `"absent"`)
	})
	s.run("what vela-core held stays held", func(s *scene) {
		s.defineScoped("tiered", "output: ctx: tier: "+tier+"\nconfig: autoRevision: false\n"+appendsNote("tier", tier))
		app := s.deliverApp(withPolicies(s.app("app", note("note", "one")), policyOf("tiered", "{}")))
		stored := s.revision("app-v1")
		s.patch(app, `{"metadata":{"labels":{"tier":"gold","`+oam.LabelPause+`":"true"}}}`)
		s.settle()
		env.Update(s, stored, func() { stored.Spec.Application.Annotations = nil })
		s.defineScoped("tiered", appendsNote("tier", `"anew"`))
		s.settle()
		s.patch(app, `{"metadata":{"labels":{"`+oam.LabelPause+`":null}}}`)
		waitPending(s, app, "update pending")
		s.requireLatest(app, "app-v1")
		s.equal("the generation that the revision stands for", "1", read(s, stored).Annotations["app.oam.dev/application-generation"])
		s.equal("the context in force", "none", gjson.Get(read(s, s.configMap(app.Status.ApplicationPoliciesConfigMap)).Data["metadata"], "context.tier").Str)
		s.release(app, note("note", "two"))
		s.equal("the text after an edit", "anew", s.text("tier"))
	})
	s.run("a mandatory policy that fails holds its Applications", func(s *scene) {
		s.defineScoped("guard", `output: labels: guarded: "yes"`+"\n"+`if context.appLabels.broken != _|_ {output: nothing: 1}`, 0)
		s.settle()
		app := s.app("app", note("note", "one"))
		app.Annotations[oam.AnnotationSkipGlobalPolicies] = "true"
		s.equal("the label of one that asks to opt out", "yes", s.deliverApp(app).Labels["guarded"])
		s.patch(app, `{"metadata":{"labels":{"broken":"yes"}}}`)
		s.waitEvent(app, corev1.EventTypeWarning, "GlobalPolicyHeld", "guard")
		s.equal("the phase", v1beta1.PhaseRunning, read(s, app).Status.Phase)
		s.edit(app, note("note", "two"))
		s.waitPhase(app, v1beta1.PhaseStarting)
		s.patch(app, `{"metadata":{"labels":{"broken":null}}}`)
		s.waitRevisionRuns(app, "app-v2")
		s.equal("the condition", corev1.ConditionStatus(""), app.Status.Conditions.Get(v1beta1.ConditionGlobalPolicies).Status)
	})
}
