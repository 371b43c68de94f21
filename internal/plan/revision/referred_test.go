package revision

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// snapshotOf holds copies of objects, each given after the name of its resource.
func snapshotOf(t *testing.T, sources ...string) *v1beta1.Snapshot {
	var copies []*unstructured.Unstructured
	for _, source := range sources {
		resource, manifest, _ := strings.Cut(source, " ")
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
			t.Fatal(err)
		}
		copies = append(copies, Copy(object, resource))
	}
	snapshot := &v1beta1.Snapshot{}
	snapshot.Application.Namespace = "shop"
	var err error
	snapshot.ReferredObjects, err = Referred(copies)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func TestReferredByFindsWhatTheServerWould(t *testing.T) {
	snapshot := snapshotOf(t,
		"services {apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop, labels: {a: b}}}",
		"services {apiVersion: v1, kind: Service, metadata: {name: web, namespace: other}}",
		"services {apiVersion: serving.example.com/v1, kind: Service, metadata: {name: web, namespace: shop}}",
		"networkpolicies {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web, namespace: shop}}",
		"octopi {apiVersion: example.com/v1, kind: Octopus, metadata: {name: web}}")
	for selectors, want := range map[string]string{
		`{"resource":"service"}`:                                      "v1 shop",
		`{"resource":"Services","namespace":"other"}`:                 "v1 other",
		`{"resource":"services","group":"serving"}`:                   "serving.example.com/v1 shop",
		`{"resource":"services","labelSelector":{"a":"c"}}`:           "",
		`{"resource":"networkpolicies"}`:                              "networking.k8s.io/v1 shop",
		`{"resource":"octopi"}, {"resource":"octopus"}`:               "example.com/v1 ",
		`{"resource":"octopi"}, {"apiVersion":"v1","kind":"Service"}`: "example.com/v1 , v1 shop",
		`{"resource":"service","name":"absent"}`:                      `component "web": objects[0]: the revision holds no service "absent"`,
	} {
		component := v1beta1.Component{Name: "web", Type: TypeRefObjects, Properties: &runtime.RawExtension{Raw: []byte(`{"objects":[` + selectors + `]}`)}}
		filled, err := ReferredBy(snapshot, component)
		if err != nil {
			if err.Error() != want {
				t.Errorf("%s: got %v, want %s", selectors, err, want)
			}
			continue
		}
		var properties struct{ Objects []*unstructured.Unstructured }
		if err := json.Unmarshal(filled.Properties.Raw, &properties); err != nil {
			t.Fatal(err)
		}
		var found []string
		for _, object := range properties.Objects {
			found = append(found, object.GetAPIVersion()+" "+object.GetNamespace()+object.GetAnnotations()[annotationResource])
		}
		if got := strings.Join(found, ", "); got != want {
			t.Errorf("%s: got %q, want %q", selectors, got, want)
		}
		if again, err := ReferredBy(snapshot, filled); err != nil || string(again.Properties.Raw) != string(filled.Properties.Raw) {
			t.Errorf("%s: a second call gives %s and %v", selectors, again.Properties.Raw, err)
		}
	}
}

func TestACopyKeepsAHeadlessServiceHeadless(t *testing.T) {
	snapshot := snapshotOf(t, `services {apiVersion: v1, kind: Service, status: {}, spec: {clusterIP: None},
		metadata: {name: web, uid: u, annotations: {app.oam.dev/shared-by: shop/a}}}`)
	const want = `{"apiVersion":"v1","kind":"Service","metadata":{"name":"web"},"spec":{"clusterIP":"None"}}`
	if got := string(snapshot.ReferredObjects[0].Raw); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
