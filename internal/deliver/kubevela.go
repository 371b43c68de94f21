package deliver

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// entriesOfKubeVela returns the run's entries that vela-core may have written, for a batch outside a run. They lack the marks,
// and may be in the root tracker alone. Neither is a reason to write to an object.
func (b *batch) entriesOfKubeVela(inv *inventory.Inventory) map[live.Key]inventory.Entry {
	if !b.outsideRun {
		return nil
	}
	entries := map[live.Key]inventory.Entry{}
	for _, entry := range inv.RunEntries() {
		if !inventory.HasMetadata(entry) && entry.Raw != nil && !entry.Deleted {
			entries[inventory.KeyOf(entry)] = entry
		}
	}
	return entries
}

// isAsKubeVelaRecords reports whether an entry has an object's manifest. For the object of a PostDispatch trait it leaves
// aside the Application's labels and annotations, which vela-core does not pass on to it.
func isAsKubeVelaRecords(target *revision.Target, o *rendered, entry inventory.Entry) bool {
	recorded := apply.Manifest{Ref: o.manifest.Ref, JSON: entry.Raw.Raw}
	if o.entry.Creator == inventory.CreatorPolicy {
		return o.manifest.Equal(recorded)
	}
	ours, err := withoutInherited(target.Subject(), o.manifest)
	if err == nil {
		recorded, err = withoutInherited(target.Subject(), recorded)
	}
	return err == nil && ours.Equal(recorded)
}

func withoutInherited(app *v1beta1.Application, manifest apply.Manifest) (apply.Manifest, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(manifest.JSON); err != nil {
		return manifest, err
	}
	object.SetLabels(withoutKeys(object.GetLabels(), app.Labels))
	object.SetAnnotations(withoutKeys(object.GetAnnotations(), app.Annotations))
	object.SetNamespace(manifest.Ref.Namespace)
	return apply.NewManifest(object)
}

// withoutKeys returns nil rather than an empty map, which would stay in the object.
func withoutKeys(own, others map[string]string) map[string]string {
	maps.DeleteFunc(own, func(key, _ string) bool {
		_, found := others[key]
		return found
	})
	if len(own) == 0 {
		return nil
	}
	return own
}
