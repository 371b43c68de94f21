package definitions_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	cueschema "mizzen.dev/mizzen/internal/cue/schema"
)

// stepCategories are the groups of VelaUX's step picker, and the one that KubeVela gives restart-workflow.
var stepCategories = []string{
	"Process Control", "Application Delivery", "Resource Management", "Terraform", "Config Management", "CI Integration",
	"External Integration", "Scripts & Commands", "Workflow Control",
}

func categoryOf(def metav1.Object) string {
	return def.GetAnnotations()["custom.definition.oam.dev/category"]
}

func TestEveryDefinitionHasWhatVelaUXReads(t *testing.T) {
	for _, def := range builtIn(t) {
		t.Run(def.GetName(), func(t *testing.T) {
			description := def.GetAnnotations()[oam.AnnotationDescription]
			if description == "" || isDeprecated(def) && !strings.Contains(description, ". Use ") {
				t.Errorf("the description must say what it does and, if it is deprecated, what to use instead: %q", description)
			}
			if def.GetKind() == "WorkflowStepDefinition" && !isDeprecated(def) && !slices.Contains(stepCategories, categoryOf(def)) {
				t.Errorf("VelaUX has no category %q", categoryOf(def))
			}
			checkForm(t, "parameter", publishedSchema(t, templateOf(t, def)))
		})
	}
}

func publishedSchema(t *testing.T, template string) *schema {
	answer, err := cueeval.NewInProcess().Schema(t.Context(), cueeval.SchemaRequest{Template: cueeval.Template{Source: template}})
	must(t, err)
	published, err := cueschema.ForForms(answer.OpenAPI)
	if err != nil {
		t.Fatal(err, answer.Problem)
	}
	var s schema
	must(t, json.Unmarshal(published, &s))
	return &s
}

// checkForm looks for what VelaUX takes for granted: a type everywhere, and the titles by which it finds required properties.
func checkForm(t *testing.T, path string, s *schema) {
	if s == nil {
		return
	}
	if s.Type == "" {
		t.Errorf("%s has no type", path)
	}
	for name, property := range s.Properties {
		if property.Title != name {
			t.Errorf("%s.%s has the title %q", path, name, property.Title)
		}
		checkForm(t, path+"."+name, property)
	}
	checkForm(t, path+"[]", s.Items)
	checkForm(t, path+".*", s.AdditionalProperties)
}
