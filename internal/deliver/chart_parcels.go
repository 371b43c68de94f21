package deliver

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// save stores the record, together with any other parcels. Like them it is repaired, and judged for health.
func (in *installation) save(ctx context.Context, others ...*parcel) error {
	secret, err := in.Record.Secret()
	if err != nil {
		return err
	}
	labels, annotations := in.head.object.GetLabels(), in.head.object.GetAnnotations()
	delete(annotations, live.AnnotationReleaseState)
	secret.SetLabels(overlaid(labels, secret.GetLabels()))
	secret.SetAnnotations(overlaid(annotations, secret.GetAnnotations()))
	return in.ship(ctx, append(slices.Clone(others), &parcel{order: in.head.order, object: secret, entry: in.head.entry, notes: in.head.notes})...)
}

func overlaid(under, over map[string]string) map[string]string {
	all := make(map[string]string, len(under)+len(over))
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// ship delivers parcels in a batch of their own, so that the release can still be marked as failed after an error.
func (in *installation) ship(ctx context.Context, parcels ...*parcel) error {
	own := *in.batch
	own.errs = make([]error, len(in.errs))
	own.deliver(ctx, parcels)
	return own.errs[in.head.order]
}

// listed packs an object that is written once and tracked, but neither repaired nor judged.
func (in *installation) listed(object *unstructured.Unstructured) *parcel {
	p := in.pack(object, oam.LabelAppName, oam.LabelAppNamespace, oam.LabelComponent, oam.LabelCluster)
	p.notes.Listed = true
	return p
}

// pack makes a parcel of an object that no template has seen, with those of the rendered record's labels.
func (in *installation) pack(object *unstructured.Unstructured, labels ...string) *parcel {
	p := &parcel{order: in.head.order, object: object, entry: in.head.entry, notes: in.head.notes}
	for key, value := range in.head.object.GetLabels() {
		if slices.Contains(labels, key) {
			_ = apply.SetLabel(object, key, value) // labels that are no map are for the server to refuse
		}
	}
	live.SendTo(object, in.Cluster)
	return p
}

// listing is the entry of an object that exists already, as listed would record it.
func (in *installation) listing(ref live.Ref, keep bool) v1beta1.ManagedResource {
	entry, notes := in.head.entry, in.head.notes
	entry.ClusterObjectReference = ref.Stored()
	treatment := in.Rules().For(subjectOfEntry(entry, nil))
	notes.Listed, notes.Marks = true, tracker.Marks{ReadOnly: treatment.ReadOnly, Lasting: treatment.Lasts(), Protected: treatment.Protected}
	entry.Creator, entry.FieldPath, entry.SkipGC = in.head.entry.Creator, notes.FieldPath(), keep || treatment.Spared()
	return entry
}

// unlisted leaves out the objects that the run's tracker lists already, or has from another component, whose manifest would be lost.
func (in *installation) unlisted(entries ...v1beta1.ManagedResource) []v1beta1.ManagedResource {
	recorded := in.recorded()
	return slices.DeleteFunc(entries, func(entry v1beta1.ManagedResource) bool {
		last, found := recorded[tracker.KeyOf(entry)]
		return found && (tracker.NotesOf(last).Listed || tracker.AuthorOf(last) != tracker.AuthorOf(entry))
	})
}

func (in *installation) list(ctx context.Context, entries []v1beta1.ManagedResource) error {
	defer in.forgetDerived()
	return in.Ledger.Record(ctx, in.Run, entries)
}
