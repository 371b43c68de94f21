package helm

import (
	"encoding/json"
	"fmt"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"

	"mizzen.dev/mizzen/test/testenv"
)

func TestChartsAreRenderedAsHelmDoes(t *testing.T) {
	const page, schema = "templates/page.yaml", "values.schema.json"
	withDatabase := map[string]string{
		"Chart.yaml":                    "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]}",
		"charts/db/Chart.yaml":          "{apiVersion: v2, name: db, version: 1.0.0}",
		"charts/db/templates/db.yaml":   "db: {{ .Values.size }}-{{ .Values.global.tier }}",
		"charts/db/templates/NOTES.txt": "not: [YAML",
		"charts/db/" + schema:           `{"properties": {"size": {"type": "integer"}}}`,
		page:                            "alone: true",
	}
	outside := testenv.NewChartServer(t, false, nil)
	for name, c := range map[string]struct {
		files     map[string]string
		values    string
		sensitive bool
		want      string
	}{
		"a dependency":         {files: withDatabase, values: `{"db": {"enabled": true, "size": 3}, "global": {"tier": "gold"}}`, want: "db: 3-gold"},
		"one that is off":      {files: withDatabase, values: `{"db": {"enabled": false}}`, want: "<---\n# Source: web/templates/page.yaml\nalone: true\n>"},
		"one that is missing":  {files: map[string]string{"Chart.yaml": withDatabase["Chart.yaml"]}, want: "lacks the dependency db"},
		"a dependency's rules": {files: withDatabase, values: `{"db": {"size": "big"}}`, want: "of db: - at '/size': got string, want integer"},
		"a secret they refuse": {files: map[string]string{schema: `{"properties": {"a": {"pattern": "^x"}}}`}, values: `{"a": "sesame"}`, sensitive: true, want: "it refuses /a"},
		"a secret in a fault":  {files: map[string]string{page: "{{ fail .Values.a }}"}, values: `{"a": "sesame"}`, sensitive: true, want: "fails at web/templates/page.yaml:1:3"},
		"a secret in bad YAML": {files: map[string]string{page: "a: *{{ .Values.a }}"}, values: `{"a": "sesame"}`, sensitive: true, want: "fails at web/templates/page.yaml"},
		"a required value":     {files: map[string]string{page: `{{ required "give a" .Values.a }}`}, want: "give a"},
		"a null":               {files: map[string]string{"values.yaml": "a: 1", page: `a: {{ hasKey .Values "a" }}`}, values: `{"a": null}`, want: "a: false"},
		"numbers":              {files: map[string]string{page: `a: {{ kindOf .Values.a }} {{ .Values.b }}`}, values: `{"a": 1, "b": 9007199254740993}`, want: "a: float64 9007199254740993"},
		"a newer Kubernetes":   {files: map[string]string{"Chart.yaml": `{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: ">=9"}`}, want: "needs Kubernetes >=9"},
		"a library":            {files: map[string]string{"Chart.yaml": `{apiVersion: v2, name: web, version: 1.0.0, type: library}`}, want: "library chart"},
		"a schema elsewhere":   {files: map[string]string{schema: fmt.Sprintf(`{"$ref": %q}`, outside.URL+"/schema.json"), page: "a: 1"}, want: "a: 1"},
	} {
		t.Run(name, func(t *testing.T) {
			j := job{Archive: testenv.ChartArchive(t, "web", "1.0.0", c.files), KubeVersion: "v1.37.2-eks", Sensitive: c.sensitive, Release: common.ReleaseOptions{Name: "web"}}
			if c.values != "" {
				j.Values = json.RawMessage(c.values)
			}
			encoded, err := json.Marshal(j)
			testenv.Must(t, err)
			encoded, err = Evaluate(encoded)
			testenv.Must(t, err)
			var out outcome
			testenv.Must(t, json.Unmarshal(encoded, &out))
			requireText(t, out.Failure+"<"+out.Manifest+">", c.want)
		})
	}
	if outside.Requests() > 0 {
		t.Error("a schema was fetched")
	}
}

func TestManifestsAreParsed(t *testing.T) {
	for manifest, want := range map[string]string{
		"# nothing\n---\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Pod, metadata: {name: a, labels: null}, spec: {v: {}, big: 9007199254740993}}]}": `[{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"spec":{"big":9007199254740993,"v":{}}}]`,
		withSource("web/templates/a.yaml", "{apiVersion: v1, kind: Pod}"):                                                                                             "a document of web/templates/a.yaml lacks",
		withSource("web/templates/a.yaml", "sesame"):                                                                                                                  "a document of web/templates/a.yaml is not a YAML mapping",
	} {
		objects, err := parse(manifest)
		got, _ := json.Marshal(objects)
		requireText(t, fmt.Sprint(string(got), err), want)
	}
}
