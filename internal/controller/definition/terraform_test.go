package definition

import (
	"encoding/json"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

var terraformCases = map[string]struct{ syntax, module, want string }{
	"a variable without a default is required": {"hcl", `variable "a" { type = string }`,
		`{"type":"object","properties":{"a":{"title":"a","type":"string"}},"required":["a"]}`},
	"other blocks, comments and strings hide no variable and add none": {"hcl", `# variable "no" {}
resource "x" "y" {
  variable = "${a} }"
  variable "inner" {}
}
/* { */ variable a {
  description = <<EOT
for all
EOT
  type    = list(object({ b = optional(number, 1) }))
  default = [{ b = -1.5 }]
}`, `{"type":"object","properties":{"a":{"title":"a","description":"for all\n","type":"array","default":[{"b":-1.5}],"items":{}}}}`},
	"a default gives the type, and its digits stay": {"hcl", `variable "a" { default = 9007199254740993 }`, `"type":"number","default":9007199254740993}}}`},
	"null makes a variable optional":                {"hcl", `variable "a" { default = null }`, `{"a":{"title":"a"}}}`},
	"old modules quote types":                       {"hcl", `variable "a" { type = "map" }`, `"title":"a","type":"object"`},
	"any has no type":                               {"hcl", `variable "a" { type = any }`, `{"a":{"title":"a"}}`},
	"a loop is not run":                             {"hcl", `variable "a" { default = [for x in [1] : x] }`, `{"a":{"title":"a"}}}`},
	"an enormous number is not written out":         {"hcl", `variable "a" { default = 1e99999999 }`, `{"a":{"title":"a"}}}`},
	"a byte-order mark is skipped":                  {"hcl", "\ufeffvariable \"a\" {}\r\n", `"required":["a"]`},
	"a syntax error has its line":                   {"hcl", "\n\nvariable \"a\" { type = }", "configuration: hcl:3,"},
	"a variable needs a name":                       {"hcl", "variable {}", "line 1 needs exactly one name"},
	"deep nesting is refused":                       {"hcl", `variable "a" { default = ` + strings.Repeat("[", 11_000), "more than 10000 tokens"},
	"JSON": {"json", `{"variable": {"a": {"type": "bool", "default": false}, "b": {"type": "set(string)", "description": "d"}}}`,
		`{"a":{"title":"a","type":"boolean","default":false},"b":{"title":"b","description":"d","type":"array","items":{}}},"required":["b"]}`},
	"JSON with arrays of blocks": {"json", `{"variable": [{"a": [{"default": null}]}]}`, `{"a":{"title":"a"}}}`},
	"broken JSON":                {"json", `{`, "configuration: unexpected end"},
	"a remote module":            {"remote", "https://git.invalid/module.git", "never fetched"},
}

// describeModule returns the schema, or why there is none.
func describeModule(t *testing.T, syntax, module string) string {
	t.Helper()
	schema, err := terraformSchema(&v1beta1.TerraformSchematic{Type: syntax, Configuration: module})
	if err != nil {
		return err.Error()
	}
	text, err := json.Marshal(schema)
	if err != nil {
		t.Fatalf("the schema is not JSON: %v", err)
	}
	return string(text)
}

func TestTerraformSchema(t *testing.T) {
	for name, tc := range terraformCases {
		t.Run(name, func(t *testing.T) {
			if got := describeModule(t, tc.syntax, tc.module); !strings.Contains(got, tc.want) {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func FuzzTerraformSchema(f *testing.F) {
	for _, tc := range terraformCases {
		f.Add(tc.syntax, tc.module)
	}
	f.Fuzz(func(t *testing.T, syntax, module string) { describeModule(t, syntax, module) })
}
