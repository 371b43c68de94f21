package definitions_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/encoding/openapi"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/test/testenv"
)

// schema is OpenAPI without its descriptions.
type schema struct {
	Type, Title          string
	Default              any
	Nullable             bool
	Enum                 []string
	Required             []string
	Items                *schema
	Properties           map[string]*schema
	AdditionalProperties *schema
	OneOf                []*schema
}

var sameMeaning = cmp.Options{
	cmpopts.AcyclicTransformer("set", func(s []string) []string { return slices.Compact(slices.Sorted(slices.Values(s))) }),
	cmpopts.IgnoreFields(schema{}, "Title"),
}

var velaImport = regexp.MustCompile(`(?m)^(import|\s+) ?"vela/\w+"$`)

func parameterSchema(t *testing.T, template string) *schema {
	ctx := cuecontext.New()
	// The packages of the controller have no part in parameters.
	template = velaImport.ReplaceAllString(template, "") + "\ncontext: _"
	open := ctx.CompileString("builtin: _, config: _, email: _, helm: _, http: _, kube: _, metrics: _, multicluster: _, oam: _, op: _, query: _, util: _")
	parameter := ctx.CompileString(template, cue.Scope(open)).LookupPath(cue.ParsePath("parameter"))
	document, err := openapi.Generate(ctx.CompileString("{}").FillPath(cue.ParsePath("#parameter"), parameter), &openapi.Config{ExpandReferences: true})
	must(t, err)
	data, err := ctx.BuildFile(document).LookupPath(cue.ParsePath("components.schemas.parameter")).MarshalJSON()
	must(t, err)
	var s schema
	must(t, json.Unmarshal(data, &s))
	return &s
}

var withoutReference = append([]string{"apply-terraform-provider"}, testenv.OwnDefinitions...)

// newInV111 has the optional parameters that KubeVela added after the reference was made.
var newInV111 = map[string][]string{
	"sidecar": {"ports"}, "request": {"headersFromSecret", "ratelimiter", "timeout"}, "webhook": {"timeout"}, "notification": {"timeout"},
}

func isDeprecated(def *unstructured.Unstructured) bool {
	return def.GetLabels()["custom.definition.oam.dev/deprecated"] != ""
}

func templateOf(t *testing.T, def *unstructured.Unstructured) string {
	template, _, err := unstructured.NestedString(def.Object, "spec", "schematic", "cue", "template")
	must(t, err)
	return template
}

func TestParametersAreKubeVelas(t *testing.T) {
	reference := shared(t, "reference/parameters")
	for _, def := range builtIn(t) {
		t.Run(def.GetName(), func(t *testing.T) {
			kind := strings.ToLower(strings.TrimSuffix(def.GetKind(), "Definition"))
			if slices.Contains(withoutReference, def.GetName()) || isDeprecated(def) {
				t.Skip("the reference has no schema for it")
			}
			var want schema
			must(t, json.Unmarshal(read(t, filepath.Join(reference, kind, def.GetName()+".json")), &want))
			if def.GetName() == "securitycontext" { // KubeVela's has no default, and so fails without properties
				want.Default = map[string]any{
					"containerName": "", "runAsNonRoot": true,
					"privileged": false, "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": false,
				}
			}
			if slices.Contains([]string{"request", "webhook", "notification"}, def.GetName()) { // KubeVela's cannot be told whether to fail
				want.Properties["ignoreErrors"], want.Required = &schema{Type: "boolean", Default: false}, append(want.Required, "ignoreErrors")
			}
			got := parameterSchema(t, templateOf(t, def))
			for _, name := range newInV111[def.GetName()] {
				delete(got.Properties, name)
			}
			if def.GetName() == "helmchart" { // KubeVela's cannot upgrade CRDs
				want.Properties["options"].Properties["crds"] = &schema{Type: "string", Enum: []string{"Skip", "Create", "CreateReplace"}}
			}
			if def.GetName() == "vela-cli" { // KubeVela's runs as its controller by default
				want.Properties["serviceAccountName"].Default = nil
				want.Required = slices.DeleteFunc(want.Required, func(name string) bool { return name == "serviceAccountName" })
			}
			if diff := cmp.Diff(&want, got, sameMeaning); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
