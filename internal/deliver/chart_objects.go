package deliver

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

// save stores the record, together with any other objects. Like them it is repaired, and part of health.
func (in *installation) save(ctx context.Context, others ...*rendered) error {
	secret, err := in.Record.Secret()
	if err != nil {
		return err
	}
	labels, annotations := in.head.object.GetLabels(), in.head.object.GetAnnotations()
	delete(annotations, live.AnnotationReleaseState)
	secret.SetLabels(overlaid(labels, secret.GetLabels()))
	secret.SetAnnotations(overlaid(annotations, secret.GetAnnotations()))
	return in.apply(ctx, append(slices.Clone(others), &rendered{request: in.head.request, object: secret, entry: in.head.entry, metadata: in.head.metadata})...)
}

func overlaid(under, over map[string]string) map[string]string {
	all := make(map[string]string, len(under)+len(over))
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// apply applies objects in a batch of their own, so that the release can still be marked as failed after an error.
func (in *installation) apply(ctx context.Context, objects ...*rendered) error {
	own := *in.batch
	own.errs = make([]error, len(own.errs))
	own.apply(ctx, objects)
	return own.errs[in.head.request]
}

// unmanaged returns an object that is written once and tracked, but neither repaired nor part of health.
func (in *installation) unmanaged(object *unstructured.Unstructured) *rendered {
	LabelUnmanaged(object, in.head.object)
	o := in.withLabels(object)
	o.metadata.Unmanaged = true
	return o
}

// LabelUnmanaged gives a Helm release's hook or prerequisite the labels that it takes from the rendered record.
func LabelUnmanaged(object, record *unstructured.Unstructured) {
	copyLabels(object, record, oam.LabelAppName, oam.LabelAppNamespace, oam.LabelComponent, oam.LabelCluster)
}

// withLabels returns an object that no template has seen, with those of the rendered record's labels.
func (in *installation) withLabels(object *unstructured.Unstructured, labels ...string) *rendered {
	copyLabels(object, in.head.object, labels...)
	live.SendTo(object, in.Cluster)
	return &rendered{request: in.head.request, object: object, entry: in.head.entry, metadata: in.head.metadata}
}

func copyLabels(to, from *unstructured.Unstructured, labels ...string) {
	for key, value := range from.GetLabels() {
		if slices.Contains(labels, key) {
			_ = apply.SetLabel(to, key, value) // labels that are no map are for the server to refuse
		}
	}
}

// unmanagedEntry is the entry of an object that exists already, as unmanaged would record it.
func (in *installation) unmanagedEntry(ref live.Ref, keep bool) inventory.Entry {
	entry, metadata := inventory.WithRef(in.head.entry, ref), in.head.metadata
	treatment := in.d.Target.Rules().For(inventory.SubjectOf(entry, nil))
	metadata.Unmanaged, entry.SkipGC = true, keep || treatment.IsOrphaned()
	metadata.PolicyMarks = inventory.PolicyMarks{ReadOnly: treatment.ReadOnly, Lasting: treatment.OutlivesRevision(), Protected: treatment.Protected}
	return inventory.WithMetadata(entry, metadata)
}

// unrecorded leaves out the objects that the run's tracker lists already, or has from another component, whose manifest would be lost.
func (in *installation) unrecorded(entries ...inventory.Entry) []inventory.Entry {
	recorded := in.d.Inventory().Recorded()
	return slices.DeleteFunc(entries, func(entry inventory.Entry) bool {
		last, found := recorded[inventory.KeyOf(entry)]
		return found && (inventory.MetadataOf(last).Unmanaged || inventory.IDOf(last) != inventory.IDOf(entry))
	})
}

func (in *installation) record(ctx context.Context, entries []inventory.Entry) error {
	return in.d.trackers.Record(ctx, in.d.Target.Run, entries)
}
