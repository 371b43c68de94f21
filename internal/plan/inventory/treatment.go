package inventory

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// TreatmentOf returns what the run's policies say of an object, with the protection that it has from the spec or from an earlier run.
func (inv *Inventory) TreatmentOf(subject policy.Subject, key live.Key) policy.Treatment {
	treatment := inv.Target.Rules().For(subject)
	if len(treatment.RecreateFields) > 0 && !treatment.Protected {
		wasProtected := slices.ContainsFunc(inv.All.EntriesFor(key), func(entry Entry) bool { return MetadataOf(entry).Protected })
		treatment.Protected = wasProtected || inv.Target.SpecRules().For(subject).Protected
	}
	return treatment
}

// TreatmentOfEntry is TreatmentOf for a tracked object, whose marks outlast the policies. manifest may be nil.
func (inv *Inventory) TreatmentOfEntry(entry Entry, manifest []byte) (treatment policy.Treatment) {
	if inv.Target.Rules().HasObjectRules() {
		treatment = inv.TreatmentOf(SubjectOf(entry, manifest), KeyOf(entry))
	}
	m := MetadataOf(entry)
	treatment.ReadOnly, treatment.Shared = treatment.ReadOnly || m.ReadOnly, treatment.Shared || m.Shared
	return treatment
}

// MarksOf returns what is recorded of the run's policies for an object. A protection from elsewhere is not, or it could never be lifted.
func MarksOf(rules *policy.Rules, object *unstructured.Unstructured) PolicyMarks {
	treatment := rules.For(policy.SubjectOf(object))
	marks := PolicyMarks{ReadOnly: treatment.ReadOnly, Shared: treatment.Shared, Lasting: treatment.OutlivesRevision(), Protected: treatment.Protected}
	if marks.ReadOnly || marks.Shared {
		marks.Output, marks.TraitIndex = object.GetLabels()[oam.LabelTraitResource], object.GetAnnotations()[oam.AnnotationTraitIndex]
	}
	return marks
}

// EntryFor returns the entry of an instance's object, before it has a reference or the policies' marks.
func EntryFor(id InstanceID, object *unstructured.Unstructured, sensitive bool) (Entry, Metadata) {
	m := Metadata{Namespace: id.Namespace, ReplicaKey: id.ReplicaKey, Sensitive: sensitive}
	if id.Cluster != "" || live.DestinationOf(object).Cluster != "" {
		m.Cluster = cmp.Or(id.Cluster, oam.LocalCluster)
	}
	return Entry{Component: id.Component, Trait: object.GetLabels()[oam.LabelTraitType]}, m
}

// EntryForPolicy is EntryFor for an object of a policy.
func EntryForPolicy(name string) Entry {
	return Entry{Component: name, ClusterObjectReference: v1beta1.ClusterObjectReference{Creator: CreatorPolicy}}
}

// WithRef returns the entry of the object that ref names.
func WithRef(entry Entry, ref live.Ref) Entry {
	stored := ref.Stored()
	stored.Creator, stored.FieldPath = entry.Creator, entry.FieldPath
	entry.ClusterObjectReference = stored
	return entry
}
