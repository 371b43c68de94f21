package handover

import (
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// valueOmitted lists the definitions and ConfigMaps that the chart leaves to the user.
const valueOmitted = "omitObjects"

// misleadingValues mean something else to Mizzen's chart, and are not carried over.
var misleadingValues = []struct{ path, because string }{
	{"nameOverride", "the two charts' objects need different names"},
	{"fullnameOverride", "the two charts' objects need different names"},
	{"rbac.create", "KubeVela's chart binds a role either way"},
	{"admissionWebhooks.patch.enabled", "Mizzen makes a certificate for its own Service"},
}

// values returns those of the upgrade, and apart from them the objects that are omitted so far.
func (p *planner) values() (values map[string]any, omitted []string) {
	values = p.before.values
	if !p.isHandedOver() {
		var notes []string
		values, notes = carryOver(values, p.before.controller.image, len(p.before.objects.ofKind(kindAPIService)) > 0)
		p.Notes = append(p.Notes, notes...)
	}
	values = loader.MergeMaps(values, p.Request.Values)
	listed, _ := values[valueOmitted].([]any)
	for _, name := range listed {
		omitted = append(omitted, fmt.Sprint(name))
	}
	delete(values, valueOmitted)
	return values, omitted
}

// carryOver turns the values that KubeVela's chart was given into those with which Mizzen's does the same.
func carryOver(theirs map[string]any, image string, hasGateway bool) (values map[string]any, notes []string) {
	values = runtime.DeepCopyJSON(loader.MergeMaps(theirs, nil))
	for _, value := range misleadingValues {
		path := strings.Split(value.path, ".")
		// A file of all the values has these too, at defaults that do no harm.
		if given, _, _ := unstructured.NestedFieldNoCopy(values, path...); !slices.Contains([]string{"<nil>", "", "true"}, fmt.Sprint(given)) {
			notes = append(notes, fmt.Sprintf("the value %s is dropped, since %s", value.path, value.because))
			unstructured.RemoveNestedField(values, path...)
		}
	}

	// Mizzen's chart puts a slash after the registry, and KubeVela's does not.
	registry, _ := values["imageRegistry"].(string)
	name, isInRegistry := strings.CutPrefix(image, registry)
	if registry != "" && (!isInRegistry || !strings.HasSuffix(registry, "/")) {
		notes = append(notes, fmt.Sprintf("the value imageRegistry is dropped, since %s is not below it", image))
		delete(values, "imageRegistry")
		name = image
	}
	repository, tag := splitImage(name)
	ours := map[string]any{"image": map[string]any{"repository": repository, "tag": tag}}
	if hasGateway {
		ours["multicluster"] = map[string]any{"clusterGateway": map[string]any{"enabled": true}}
	}
	return loader.MergeMaps(values, ours), notes
}

// splitImage cuts where the chart joins the two with a colon. A digest needs no case of its own.
func splitImage(image string) (repository, tag string) {
	folder := image[:strings.LastIndex(image, "/")+1]
	name, tag, hasTag := strings.Cut(image[len(folder):], ":")
	if !hasTag {
		tag = "latest"
	}
	return folder + name, tag
}
