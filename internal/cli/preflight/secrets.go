package preflight

import (
	"encoding/json"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// checkSecrets says how the rules that keep Secrets and tokens apart, and those for the writes of templates, meet a revision.
func (s *Subject) checkSecrets(r *revision.Revision) {
	if r.Object != nil && revision.HoldsSecrets(r.Snapshot) {
		s.addf(Note, "revision %s has the values of the Secrets that ref-objects copies, and keeps them; later revisions do not", r.Ref.Name)
	}
	if helm.TakesSecretValues(&r.Snapshot.Application) {
		s.addf(Note, "from its next run on, the hash of valuesFrom is keyed, so going back to vela-core after that runs it once more")
	}
	for _, component := range r.Snapshot.Application.Spec.Components {
		if hasCredentialsInURL(component) {
			s.addf(AtNextRun, "component %q: the annotation %s of its objects loses the URL's user and query", component.Name, revision.AnnotationURL)
		}
	}
	for _, name := range slices.Concat(writing(r.Snapshot.ComponentDefinitions), writing(r.Snapshot.TraitDefinitions), writing(r.Snapshot.PolicyDefinitions)) {
		s.addf(Warning, "the template of %q calls kube.#Apply or kube.#Patch, which is not tried here; the write fails if another Application "+
			"owns the object, or if a hook or an --allow flag refuses it", name)
	}
}

func hasCredentialsInURL(component v1beta1.Component) bool {
	var sources revision.Sources
	return revision.RefersToObjects(component) && component.Properties != nil && json.Unmarshal(component.Properties.Raw, &sources) == nil &&
		slices.ContainsFunc(sources.URLs, func(address string) bool { return revision.PublicURL(address) != address })
}

// writing returns the definitions whose templates write objects by themselves.
func writing[D any, P interface {
	*D
	client.Object
}](definitions map[string]P) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(definitions)), func(name string) bool {
		return definitions[name] == nil || !cueeval.WritesObjects(catalog.View(definitions[name]).Template())
	})
}
