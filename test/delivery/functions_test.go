package delivery_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// spelling writes the calls of a test's step in one of the two ways.
type spelling struct{ flat bool }

// inBothSpellings runs a subtest for each.
func (s *scene) inBothSpellings(name string, test func(*scene, spelling)) {
	s.run(name, func(s *scene) { test(s, spelling{}) })
	s.run(name+", flat", func(s *scene) { test(s, spelling{flat: true}) })
}

// call gives the field of that name, which calls a function such as kube.#Read.
func (p spelling) call(field, function, inputs string) string {
	if !p.flat {
		return fmt.Sprintf("%s: %s & {$params: {%s}}\n", field, function, inputs)
	}
	pkg, name, _ := strings.Cut(function, ".")
	if pkg == "query" {
		return fmt.Sprintf("%s: ql.%s & {%s}\n", field, name, inputs)
	}
	return fmt.Sprintf("%s: op.%s & {%s}\n", field, name, inputs)
}

// pick is for results that the spellings name differently.
func (p spelling) pick(current, flat string) string {
	if p.flat {
		return flat
	}
	return current
}

var packageUse = regexp.MustCompile(`\b([a-z]+)\.#[A-Z]`)

// probe returns an Application, not yet created, whose one step is the template. That gets its imports, and
// in the flat spelling loses each ".$returns". If it has a field "seen", that is stored in the ConfigMap of the Application's name.
func (s *scene) probe(name string, p spelling, template string, components ...v1beta1.Component) *v1beta1.Application {
	s.Helper()
	if p.flat {
		template = strings.ReplaceAll(template, ".$returns", "")
	}
	imports := map[string]bool{}
	if strings.Contains(template, "seen:") {
		imports["encoding/json"] = true
		template += `
report: kube.#Apply & {$params: value: {
	apiVersion: "v1", kind: "ConfigMap", metadata: {name: context.name, namespace: context.namespace}, data: text: json.Marshal(seen)
}}`
	}
	for _, use := range packageUse.FindAllStringSubmatch(template, -1) {
		imports["vela/"+use[1]] = true
	}
	for path := range imports {
		template = fmt.Sprintf("import %q\n", path) + template
	}
	s.create(&v1beta1.WorkflowStepDefinition{ObjectMeta: s.meta("probe-" + name), Spec: v1beta1.WorkflowStepDefinitionSpec{
		Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}},
	}})
	var steps strings.Builder
	for _, c := range components {
		fmt.Fprintf(&steps, "{name: %[1]s, type: apply-component, properties: {component: %[1]s}}, ", c.Name)
	}
	return withWorkflow(s.app(name, append([]v1beta1.Component{}, components...)...), "steps: ["+steps.String()+"{name: probe, type: probe-"+name+"}]")
}

// requireSeen runs a probe, and compares what it has seen with YAML.
func (s *scene) requireSeen(app *v1beta1.Application, want string) {
	s.Helper()
	s.deliverApp(app)
	var wanted, seen any
	s.must(yaml.Unmarshal([]byte(want), &wanted))
	s.must(json.Unmarshal([]byte(s.text(app.Name)), &seen))
	s.equal("what the step has seen", wanted, seen)
}

// requireProbeFails runs a probe until its step has failed with a message that contains the texts.
func (s *scene) requireProbeFails(app *v1beta1.Application, texts ...string) {
	s.Helper()
	s.create(app)
	if message := s.waitStep(app, "probe", v1beta1.StepFailed).Message; !containsAll(message, texts) {
		s.Fatalf("the step failed with %q, want %q", message, texts)
	}
}

// named is the input that names an object of the core group in the Application's namespace.
func named(kind, name string) string {
	return fmt.Sprintf(`value: {apiVersion: "v1", kind: %q, metadata: {name: %q, namespace: context.namespace}}`, kind, name)
}

func TestTimeFunctions(t *testing.T) {
	newScene(t).inBothSpellings("converting", func(s *scene, p spelling) {
		s.requireSeen(s.probe("app", p,
			p.call("a", "time.#DateToTimestamp", `date: "2001-09-09T03:46:40+02:00"`)+
				p.call("b", "time.#TimestampToDate", `timestamp: a.$returns.timestamp, layout: "2 Jan 2006, 15:04"`)+
				`seen: [a.$returns.timestamp, b.$returns.date]`), `[1000000000, "9 Sep 2001, 01:46"]`)
		s.requireProbeFails(s.probe("bad", p, p.call("a", "time.#DateToTimestamp", `date: "soon"`)), `"soon"`)
	})
}
