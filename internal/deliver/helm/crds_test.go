package helm

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/test/testenv"
)

// widgets gives a CRD whose version v1 has a spec with those fields.
func widgets(t *testing.T, fields, metadata, moreOfV1, moreVersions string) (*unstructured.Unstructured, *live.Object) {
	t.Helper()
	objects, err := parse(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com, %s},
  spec: {scope: Namespaced, names: {kind: Widget}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: {properties: {%s}}}}}, %s}, %s]}}`,
		metadata, fields, moreOfV1, moreVersions))
	testenv.Must(t, err)
	stored, err := live.Compact(objects[0].DeepCopy())
	testenv.Must(t, err)
	return objects[0], stored
}

func TestWhatACRDLacksOfItsFile(t *testing.T) {
	const present = `size: {type: integer, default: 1}, tone: {enum: [a, b]}, parts: {items: {properties: {id: {}}}}`
	_, found := widgets(t, present, "", "", "{name: v0, served: false}")
	for name, c := range map[string]struct{ fields, moreOfV1, moreVersions, want string }{
		"the same":              {fields: present},
		"an older file":         {fields: `tone: {enum: [a]}`},
		"another description":   {fields: `size: {type: integer, default: 1, description: new}`},
		"a version that is off": {moreVersions: "{name: v2, served: false}"},
		"a field":               {fields: `colour: {}`, want: "the field spec.colour in v1"},
		"a field of a list":     {fields: `parts: {items: {properties: {weight: {}}}}`, want: "the field spec.parts[*].weight in v1"},
		"a value of an enum":    {fields: `tone: {enum: [a, c]}`, want: "the chart's validation or default of spec.tone in v1"},
		"no enum any more":      {fields: `tone: {}`, want: "the chart's validation or default of spec.tone in v1"},
		"a default":             {fields: `size: {type: integer, default: 2}`, want: "the chart's validation or default of spec.size in v1"},
		"a subresource":         {moreOfV1: "subresources: {status: {}}", want: "the status subresource in v1"},
		"versions":              {moreVersions: "{name: v0, served: true}, {name: v2, served: true}", want: "the version v0, the version v2"},
	} {
		file, _ := widgets(t, c.fields, "", c.moreOfV1, c.moreVersions)
		if got := strings.Join(crdGaps(file, found), ", "); got != c.want {
			t.Errorf("%s: it lacks %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyACRDThatIsNobodyElsesIsUpgraded(t *testing.T) {
	ofApp := func(name string) string {
		return fmt.Sprintf("labels: {app.oam.dev/name: %s, app.oam.dev/namespace: shop}, ", name)
	}
	ofRelease := func(name string) string {
		return fmt.Sprintf("annotations: {meta.helm.sh/release-name: %s, meta.helm.sh/release-namespace: shop}", name)
	}
	file, _ := widgets(t, "colour: {}", "", "", "")
	for name, c := range map[string]struct {
		policy          CRDPolicy
		metadata, owner string
		written         bool
	}{
		"by default it stays":       {policy: CRDsCreate, metadata: ofApp("app") + ofRelease("web")},
		"the release's own":         {metadata: ofApp("app") + ofRelease("web"), written: true},
		"one that Helm has created": {written: true},
		"another Application's":     {metadata: ofApp("other") + ofRelease("web"), owner: "the Application shop/other"},
		"another release's":         {metadata: ofRelease("db"), owner: "the Helm release shop/db"},
		"another component's":       {metadata: ofApp("app"), owner: "another component"},
	} {
		plan := &Plan{CRDPolicy: cmp.Or(c.policy, CRDsCreateReplace), Record: &Record{stored: stored{Release: releasev1.Release{Namespace: "shop", Name: "web"}}}}
		_, found := widgets(t, "", c.metadata, "", "")
		got := plan.ActionFor(file, found, types.NamespacedName{Namespace: "shop", Name: "app"})
		if gap, owner, _ := strings.Cut(got.Gap, ", and belongs to "); got.Write != c.written || gap == "" || owner != c.owner {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTheCRDPolicyOfOptions(t *testing.T) {
	for text, want := range map[string]string{
		"{}":                   "Create <nil>",
		"{includeCRDs: false}": "Skip <nil>",
		"{crds: CreateReplace, includeCRDs: true}":  "CreateReplace <nil>",
		"{crds: CreateReplace, includeCRDs: false}": "contradict",
		"{crds: Skip, includeCRDs: true}":           "contradict",
		"{crds: Replace}":                           `"Replace" is none of Skip, Create and CreateReplace`,
	} {
		var options Options
		testenv.Must(t, yaml.Unmarshal([]byte(text), &options))
		policy, err := options.crdPolicy()
		requireText(t, fmt.Sprintf("%s %v", policy, err), want)
	}
}
