package deliver

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// unnoted returns the run's entries that vela-core may have written, for a batch that needs no run. They lack the marks,
// and may be in the root tracker alone. Neither is a reason to write to an object.
func (b *batch) unnoted() map[live.Key]v1beta1.ManagedResource {
	if !b.needsNoRun {
		return nil
	}
	entries := map[live.Key]v1beta1.ManagedResource{}
	for _, entry := range b.runEntries() {
		if !tracker.IsNoted(entry) && entry.Raw != nil && !entry.Deleted {
			entries[tracker.KeyOf(entry)] = entry
		}
	}
	return entries
}

// isAsVelaCoreRecords reports whether an entry has a parcel's manifest. For the object of a PostDispatch trait it leaves
// aside the Application's labels and annotations, which vela-core does not pass on to it.
func (b *batch) isAsVelaCoreRecords(p *parcel, entry v1beta1.ManagedResource) bool {
	recorded := apply.Manifest{Ref: p.manifest.Ref, JSON: entry.Raw.Raw}
	if p.entry.Creator == creatorPolicy {
		return p.manifest.Equal(recorded)
	}
	rendered, err := b.withoutInherited(p.manifest)
	if err == nil {
		recorded, err = b.withoutInherited(recorded)
	}
	return err == nil && rendered.Equal(recorded)
}

func (b *batch) withoutInherited(manifest apply.Manifest) (apply.Manifest, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(manifest.JSON); err != nil {
		return manifest, err
	}
	subject := b.Subject()
	object.SetLabels(withoutKeys(object.GetLabels(), subject.Labels))
	object.SetAnnotations(withoutKeys(object.GetAnnotations(), subject.Annotations))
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
