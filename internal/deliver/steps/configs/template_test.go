package configs

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

const repositoryTemplate = `
import "vela/config"

metadata: name: "repository"
template: {
	validation: config.#HelmRepository & {$params: url: parameter.url}
	output: stringData: {branch: parameter.branch, of: context.name}
	outputs: note: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.namespace}
	parameter: {url: string, branch: *"main" | string, unused: int}
}
context: {name: string, namespace: string}
`

func TestEvaluatingATemplate(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/index.yaml" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, "apiVersion: v1")
	}))
	defer server.Close()
	limits := steps.Limits{Calls: 10, CPU: time.Minute, MemoryBytes: 1 << 20}
	evaluator := steps.Calling(cueeval.NewInProcess(), steps.Options{Limits: limits}, nil, steps.NewWeb(time.Minute, web.Limits{ReplyBytes: 1000}))
	for _, tc := range []struct{ source, config, want string }{
		{repositoryTemplate, `{"url": "URL", "unused": 1}`, "map[branch:main of:charts] [shop]"},
		{repositoryTemplate, `{"url": "URL/gone", "unused": 1}`, "fails its template's validation: the server answered 404"},
		{repositoryTemplate, `{"url": "URL"}`, "unused"},
		{repositoryTemplate, `{"url": "URL", "unused": 1, "branch": 3}`, "branch"},
		{repositoryTemplate, `{"unused": 1}`, "url: required"},
		{`template: parameter: a: int`, `{"a": 1}`, "map[] []"},
		{`template: output: data: 3`, `{}`, "output must be a Secret"},
		{``, `{}`, "has no key template"},
	} {
		config := json.RawMessage(strings.ReplaceAll(tc.config, "URL", server.URL))
		d, err := evaluate(t.Context(), evaluator, tc.source, params{Name: "charts", Namespace: "shop", Config: config})
		got := fmt.Sprint(err)
		if err == nil {
			var names []string
			for _, object := range d.Objects {
				names = append(names, object.GetName())
			}
			got = fmt.Sprint(d.Secret.StringData, names)
		}
		if !strings.Contains(got, tc.want) || (err == nil) != strings.HasPrefix(tc.want, "map[") {
			t.Errorf("%s: got %s, want %s", tc.config, got, tc.want)
		}
	}
}
