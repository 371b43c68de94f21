package definitions_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestSchemaConfigMaps(t *testing.T) {
	s := newScene(t)
	s.run("a deleted one comes back", func(s *scene) {
		s.note("deleted", "one", "two")
		for name, text := range map[string]string{"deleted": `"two"`, "deleted-v2": `"two"`, "deleted-v1": `"one"`} {
			s.delete(s.configMap("component-schema-" + name))
			s.waitSchema("component-schema-"+name, text)
		}
	})
	s.run("an edit is undone, but what others add stays", func(s *scene) {
		s.note("edited", "one")
		for _, name := range []string{"component-schema-edited", "component-schema-edited-v1"} {
			schema := s.configMap(name)
			env.Update(s, schema, func() { schema.Data = map[string]string{"openapi-v3-json-schema": "{}", "foreign": "kept"} })
			s.equal("the added key", "kept", s.waitSchema(name, `"one"`).Data["foreign"])
			env.Update(s, schema, func() { schema.Labels = map[string]string{"foreign": "kept"} })
			env.WaitFor(s, schema, "the labels", func() bool { return schema.Labels["definition.oam.dev"] == "schema" })
			s.equal("the added label", "kept", schema.Labels["foreign"])
		}
	})
	s.run("labels and appliesToWorkloads follow the definition", func(s *scene) {
		trait := s.trait("labelled", noteSaying("one"))
		trait.Labels["hidden"], trait.Spec.AppliesToWorkloads = "true", []string{"deployments.apps", "worker"}
		s.create(trait)
		schema := s.waitSchema("trait-schema-labelled", `"one"`)
		s.equal("the label", "true", schema.Labels["hidden"])
		s.equal("the annotation", "deployments.apps,worker", schema.Annotations["definition.oam.dev/appliedWorkloads"])
		env.Update(s, trait, func() { delete(trait.Labels, "hidden") })
		env.WaitFor(s, schema, "the label to go", func() bool { return !metav1.HasLabel(schema.ObjectMeta, "hidden") })
	})
	s.run("a template in spec.extension is read", func(s *scene) {
		legacy := s.component("legacy", "")
		legacy.Spec.Extension = &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"template":%q}`, noteSaying("old"))}
		s.create(legacy)
		s.waitSchema("component-schema-legacy", `"old"`)
	})
	s.run("every property has the type that VelaUX needs", func(s *scene) {
		s.create(s.component("untyped", "parameter: anything: _"))
		s.waitSchema("component-schema-untyped", `"anything":{"title":"anything","type":"string"}`)
	})
	s.run("a template that gives none is reported, and still gets its revision", func(s *scene) {
		broken := s.component("broken", "parameter: {")
		s.create(broken)
		s.waitFault(broken, "no schema", "expected '}'")
		s.waitRevisions("broken", "v1")
		s.equal("configMapRef", "", broken.Status.ConfigMapRef)
		s.say(broken, "mended")
		s.waitSynced(broken)
		s.create(s.component("still-broken", "parameter: {"))
	})
	s.run("two owners do not fight over one name", func(s *scene) {
		s.note("clash", "revision")
		other := s.component("clash-v1", noteSaying("definition"))
		s.create(other)
		s.waitFault(other, "component-schema-clash-v1", "DefinitionRevision clash-v1")
		s.waitSchema("component-schema-clash-v1", `"revision"`)
	})
	s.run("Terraform variables are parameters, unless the module is remote", func(s *scene) {
		local, remote := s.component("local", ""), s.component("remote", "")
		local.Spec.Schematic = &v1beta1.Schematic{Terraform: &v1beta1.TerraformSchematic{Configuration: `variable "size" { type = number }`}}
		remote.Spec.Schematic = &v1beta1.Schematic{Terraform: &v1beta1.TerraformSchematic{Type: "remote", Configuration: "https://git.invalid/module.git"}}
		s.create(local, remote)
		s.waitSchema("component-schema-local", `"size":{"title":"size","type":"number"}`)
		s.waitFault(remote, "never fetched")
		s.waitRevisions("remote", "v1")
	})
	s.requireQuietRestart()
}

func TestAStoredSchemaIsNotEvaluatedAgain(t *testing.T) {
	s := newScene(t)
	note := s.note("note", "one")
	s.requireQuietRestart("--max-template-bytes=10") // under which any evaluation fails

	s.delete(s.configMap("component-schema-note"))
	s.waitFault(note, "--max-template-bytes")
}

func TestAStoredSchemaWithoutTypesGetsThem(t *testing.T) {
	s := newScene(t)
	s.note("note", "one")
	s.settle()
	s.manager.Stop(s)
	for _, name := range []string{"component-schema-note", "component-schema-note-v1"} {
		schema := s.configMap(name)
		env.Update(s, schema, func() {
			schema.Data["openapi-v3-json-schema"] = `{"type":"object","properties":{"anything":{"title":"anything"}}}`
		})
	}
	s.start()
	s.waitSchema("component-schema-note", `"anything":{"title":"anything","type":"string"}`)
}

func TestARunawayTemplateHoldsUpNoOther(t *testing.T) {
	s := newScene(t, "--max-evaluation-cpu=3s")
	loops := strings.Repeat("for _ in list.Range(0, 2000, 1) ", 3)
	runaway := s.component("runaway", `import "list"`+"\nparameter: {"+loops+"if false {never: int}}")
	s.create(runaway)
	s.waitRevisions("runaway", "v1")
	s.note("good", "one")
	s.waitFault(runaway, "no schema", "--max-evaluation-")
	s.equal("the latest revision", "runaway-v1", runaway.Status.LatestRevision.Name)
}
