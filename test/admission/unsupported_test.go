package admission

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	admissionapi "k8s.io/api/admission/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

const (
	withVariable = `{name: web, type: webservice, properties: {image: "$(IMAGE)"}}`
	optIn        = `annotations: {app.oam.dev/cel-expressions: "true"}`
)

func testUnsupported(t *testing.T, s *site) {
	s.create(t, definition("Component", "addon", "", "import \"vela/addon\"\noutput: addon.#Render")).is(t, warned("the component type addon is not supported"))
	const loop = "{type: suspend, forEach: {items: [1]}}"
	cases{
		"sources":               {app(components(web), "sources: [{name: a, type: b}]"), refused("spec.sources: sources are not supported")},
		"forEach":               {app(components(web), steps(loop)), refused("spec.workflow.steps[0].forEach: forEach is not supported")},
		"forEach in a Workflow": {workflowObject("a", loop), refused("steps[0].forEach: ")},
		"an expression":         {application("app", optIn, components(withVariable)), refused("spec.components[0].properties.image: expressions")},
		"one as a condition":    {app(components(web), steps(`{type: suspend, if: "$(true)"}`)), refused("spec.workflow.steps[0].if: expressions")},
		"an addon":              {app(components(`{name: fluxcd, type: addon}`)), refused(`spec.components[0].type: ComponentDefinition "addon": `)},
		"extends":               {definition("Trait", "a", "extends: scaler", "$super: properties: {}"), refused("spec.extends: extends is not supported")},
		"a crate's definition":  {definition("WorkflowStep", "a", "crate: net, apiVersion: v1", "a: 1"), refused("spec.crate: ")},
	}.run(t, s)
	s.install(t, application("plain", "", components(withVariable)))
	s.patch(t, application("plain", optIn, "")).is(t, refused("expressions are not supported"))
}

// testPathsOfNewerCharts calls the webhooks itself, since the cluster has none of these kinds.
func testPathsOfNewerCharts(t *testing.T, s *site) {
	const (
		sources, templates = "core-oam-dev-v1beta1-sourcedefinitions", "config-oam-dev-v1alpha1-configtemplates"
		configs, secrets   = "config-oam-dev-v1alpha1-configs", "config-oam-dev-v1alpha1-configsecrets"
		packages           = "cue-oam-dev-v1alpha1-packages"
		own, systems       = `{"metadata":{"name":"a","namespace":"team"},"spec":{"a":1}}`, `{"metadata":{"name":"a","namespace":"vela-system"},"spec":{"a":2}}`
	)
	_, validating := s.configurations()
	testenv.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(validating), validating))
	caller, err := rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: validating.Webhooks[0].ClientConfig.CABundle}})
	testenv.Must(t, err)
	for _, tc := range []struct{ path, old, object, refusal, warning string }{
		{path: configs, object: systems, refusal: "the kind Config is not supported"},
		{path: configs, old: systems, object: own, refusal: "the kind Config is not supported"},
		{path: configs, old: `{"metadata":{"finalizers":["a/b"]},"spec":{"a":1}}`, object: own},
		{path: templates, object: systems, refusal: "the kind ConfigTemplate is not supported"},
		{path: templates, object: `{"metadata":{"name":"a","namespace":"vela-system","labels":{"app.kubernetes.io/managed-by":"Helm"}}}`, warning: "has no effect"},
		{path: sources, object: own, refusal: "the kind SourceDefinition is not supported"},
		{path: sources, object: systems, warning: "has no effect"},
		{path: secrets, old: `{"data":{}}`, object: `{"data":{"a":"Yg=="}}`},
		{path: packages, object: own},
		{path: packages, object: `{"spec":{"restrictions":{"namespaces":["a"]}}}`, refusal: "restrictions of a Package"},
	} {
		operation := "CREATE"
		if tc.old != "" {
			operation = "UPDATE"
		}
		body := fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"a","operation":%q,"object":%s,"oldObject":%s}}`,
			operation, tc.object, cmp.Or(tc.old, "null"))
		reply, err := caller.Post("https://"+s.address+"/validating-"+tc.path, "application/json", strings.NewReader(body))
		testenv.Must(t, err)
		var review admissionapi.AdmissionReview
		testenv.Must(t, errors.Join(json.NewDecoder(reply.Body).Decode(&review), reply.Body.Close()))
		got, warnings := review.Response, strings.Join(review.Response.Warnings, "")
		if got.Allowed != (tc.refusal == "") || !strings.Contains(got.Result.Message, tc.refusal) || (warnings == "") != (tc.warning == "") || !strings.Contains(warnings, tc.warning) {
			t.Errorf("%+v: the answer is %+v", tc, got)
		}
	}
}
