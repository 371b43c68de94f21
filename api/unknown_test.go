package api_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func TestFieldsOfANewerCRDAreNamedAndKept(t *testing.T) {
	for name, tc := range map[string]struct {
		manifest string
		paths    []string
		// lossy says that something is left out on purpose.
		lossy bool
	}{
		"all that is known":       {manifest: `{components: [{name: a, type: b, properties: {any: 9007199254740993}}], sources: [{name: s}]}`},
		"at the top":              {manifest: `{components: [], later: {id: 9007199254740993}}`, paths: []string{"later"}},
		"inside lists":            {manifest: `{components: [{name: a, type: b}, {name: c, type: d, traits: [{type: e, active: false}]}]}`, paths: []string{"components[1].traits[0].active"}},
		"in an empty object":      {manifest: `{components: [], workflow: {mode: {later: 0}}}`, paths: []string{"workflow.mode.later"}},
		"not one that is blank":   {manifest: `{components: [], a: null, b: "", c: [], d: {name: ""}}`, lossy: true},
		"not one that is retired": {manifest: `{components: [], rolloutPlan: {size: 1}}`, lossy: true},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := yaml.YAMLToJSON([]byte(tc.manifest))
			testenv.Must(t, err)
			var spec v1beta1.ApplicationSpec
			testenv.Must(t, json.Unmarshal(text, &spec))
			if got := spec.Unknown.Paths(); !slices.Equal(got, tc.paths) {
				t.Errorf("the unknown fields are %q, want %q", got, tc.paths)
			}
			if !tc.lossy {
				requireSameJSON(t, text, spec.DeepCopy())
			}
		})
	}
}

func TestADefinitionIsCopiedWhole(t *testing.T) {
	text := []byte(`{"metadata":{"name":"web"},"spec":{"abstract":true,"apiVersion":"v1","crate":"c","extends":"base","later":[1],"module":"m",` +
		`"restrictions":{"namespaceSelector":{},"quota":[{"limit":0,"per":"team"}],"requireGrant":true},"workload":{"definition":{"apiVersion":"v1","kind":"Pod","scope":"x"}}}}`)
	var definition v1beta1.ComponentDefinition
	testenv.Must(t, json.Unmarshal(text, &definition))
	got := slices.Concat(definition.Spec.Unknown.Paths(), definition.Spec.Restrictions.Unknown.Paths())
	if want := []string{"later", "workload.definition.scope", "quota[0].per", "requireGrant"}; !slices.Equal(got, want) {
		t.Errorf("the unknown fields are %q, want %q", got, want)
	}
	requireSameJSON(t, text, definition.DeepCopy())
}

func TestTheMetadataOfAWorkflowMayHaveAnyField(t *testing.T) {
	var workflow v1alpha1.Workflow
	testenv.Must(t, json.Unmarshal([]byte(`{"kind":"Workflow","metadata":{"later":1},"steps":[{"type":"a","retries":2}]}`), &workflow))
	if got := workflow.Unknown.Paths(); !slices.Equal(got, []string{"steps[0].retries"}) {
		t.Errorf("the unknown fields are %q", got)
	}
}

func requireSameJSON[T any](t *testing.T, want []byte, value T) {
	t.Helper()
	got, err := json.Marshal(value)
	testenv.Must(t, err)
	var before, after any
	testenv.Must(t, errors.Join(utiljson.Unmarshal(want, &before), utiljson.Unmarshal(got, &after)))
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("the copy differs (-want +got):\n%s", diff)
	}
}
