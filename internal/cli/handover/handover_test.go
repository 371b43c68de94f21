package handover

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// test/handover has the tests with an API server and Helm.

func fromYAML[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestWhatIsLeft(t *testing.T) {
	apps := []string{"a/1", "a/2", "a/3", "a/4", "a/5"}
	for name, tc := range map[string]struct {
		candidate
		why string
	}{
		"what the chart installed is replaced":      {candidate{isInstalled: true}, ""},
		"an edit stays":                             {candidate{isInstalled: true, isEdited: true}, "it has been edited"},
		"a user's own of the same name stays":       {candidate{}, "it is not from the Helm release"},
		"an addon's stays, even if it is the same":  {candidate{owner: "Application addon-x", hasSameContent: true}, "it belongs to Application addon-x"},
		"what was omitted stays so":                 {candidate{isOmitted: true, hasSameContent: true}, "omitObjects lists it"},
		"no entry of a deny list is lost":           {candidate{isInstalled: true, isDenyList: true}, "its entries are not the chart's"},
		"no run starts":                             {candidate{isInstalled: true, followers: apps}, "a run would start in a/1, a/2, a/3 and 2 more"},
		"no revision is pushed out":                 {candidate{isInstalled: true, hasAllRevisions: true}, "its oldest revision could be deleted; raise definitionRevisionLimit"},
		"the same content starts and loses nothing": {candidate{hasSameContent: true, followers: apps, hasAllRevisions: true}, ""},
	} {
		if got := tc.whyLeft(); got != tc.why {
			t.Errorf("%s: got %q, want %q", name, got, tc.why)
		}
	}
}

func TestValuesAreCarriedOver(t *testing.T) {
	const plain = "image: {repository: core, tag: v1}"
	for name, tc := range map[string]struct {
		theirs, image, ours, note string
		hasGateway                bool
	}{
		"none were given":         {image: "core:v1", ours: plain},
		"the running image wins":  {theirs: "image: {repository: old, tag: v0, pullPolicy: Never}", image: "core:v1", ours: "image: {repository: core, tag: v1, pullPolicy: Never}"},
		"a port is no tag":        {image: "r.test:5000/core", ours: "image: {repository: 'r.test:5000/core', tag: latest}"},
		"a digest stays":          {image: "core:v1@sha256:ab", ours: "image: {repository: core, tag: 'v1@sha256:ab'}"},
		"a registry stays":        {theirs: "imageRegistry: r.test/", image: "r.test/core:v1", ours: "imageRegistry: r.test/\n" + plain},
		"a prefix is no registry": {theirs: "imageRegistry: co", image: "core:v1", ours: plain, note: "imageRegistry"},
		"another registry":        {theirs: "imageRegistry: r.test/", image: "core:v1", ours: plain, note: "imageRegistry"},
		"a name is dropped":       {theirs: "fullnameOverride: vela", image: "core:v1", ours: plain, note: "fullnameOverride"},
		"the rights stay":         {theirs: "rbac: {create: false}", image: "core:v1", ours: "rbac: {}\n" + plain, note: "rbac.create"},
		"a default needs no note": {theirs: "{nameOverride: '', rbac: {create: true}}", image: "core:v1", ours: "nameOverride: ''\nrbac: {create: true}\n" + plain},
		"the gateway stays": {
			theirs: "multicluster: {clusterGateway: {port: 1}}", image: "core:v1", hasGateway: true,
			ours: "multicluster: {clusterGateway: {port: 1, enabled: true}}\n" + plain,
		},
	} {
		values, notes := carryOver(fromYAML[map[string]any](t, tc.theirs), tc.image, tc.hasGateway)
		if diff := cmp.Diff(fromYAML[map[string]any](t, tc.ours), values); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if said := strings.Join(notes, "\n"); !strings.Contains(said, tc.note) || (said == "") != (tc.note == "") {
			t.Errorf("%s: the notes are %q", name, notes)
		}
	}
}

func TestTheFieldsThatACRDWouldDrop(t *testing.T) {
	crd := func(properties string) *apiextensionsv1.CustomResourceDefinition {
		return fromYAML[*apiextensionsv1.CustomResourceDefinition](t, "spec: {versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {properties: "+properties+"}}}]}")
	}
	have := crd(`{kept: {}, lost: {}, open: {properties: {a: {}}}, list: {items: {properties: {a: {}, b: {}}}}, map: {additionalProperties: {properties: {a: {}}}}}`)
	next := crd(`{kept: {}, more: {}, open: {x-kubernetes-preserve-unknown-fields: true}, list: {items: {properties: {a: {}}}}, map: {additionalProperties: {}}}`)
	if diff := cmp.Diff([]string{".list[*].b", ".lost", ".map.*.a"}, droppedFields(have, next)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSettingsThatWouldBeLostAreNamed(t *testing.T) {
	with := func(variable string, args ...string) *controller {
		var deployment appsv1.Deployment
		deployment.Labels = map[string]string{"controller.oam.dev/name": "vela-core"}
		deployment.Spec.Template.Spec.Containers = []corev1.Container{{Args: args, Env: []corev1.EnvVar{{Name: variable}}}}
		return controllerAmong([]appsv1.Deployment{deployment})
	}
	written := with("POD_NAMESPACE", "--webhook-port=1", "--allow-skip-global-policies=false")
	live := with("HTTPS_PROXY", "--webhook-port=1", "--allow-skip-global-policies=false", "--concurrent-reconciles=9", "--kube-api-qps=7", "--feature-gates=EnableCelExpressions=true")
	want := []string{"--allow-skip-global-policies=false", "--concurrent-reconciles=9", "the environment variable HTTPS_PROXY", "the feature gate EnableCelExpressions=true"}
	if got := lostSettings(written, live, with("OTHER", "--kube-api-qps=7")); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
