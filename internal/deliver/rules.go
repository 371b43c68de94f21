package deliver

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// rulebook holds the policies as last read. A fault in them is reported where a revision is made.
type rulebook struct {
	of        *revision.Revision
	run, spec *policy.Rules
	// undone holds the policies of the failed run that a rollback has turned back from.
	undone *policy.Rules
}

// Rules returns the policies of the run or, if its revision is not at hand, those of the spec.
func (d *Delivery) Rules() *policy.Rules {
	if d.book.spec == nil {
		d.book.spec, _ = policy.RulesOf(d.App.Spec.Policies, d.App.Labels)
		d.book.run = d.book.spec
	}
	if d.Revision != nil && d.book.of != d.Revision {
		d.book.of = d.Revision
		d.book.run, _ = policy.RulesOf(d.Revision.Snapshot.Application.Spec.Policies, d.App.Labels)
	}
	return d.book.run
}

// guards returns all the policies that can save an object. The spec's count even before they have become a revision.
func (d *Delivery) guards() []*policy.Rules {
	run := d.Rules()
	return []*policy.Rules{run, d.book.spec}
}

// omitsManifests reports whether nothing would ever read the run's manifests.
func (d *Delivery) omitsManifests() bool {
	return d.Rules().AppliesOnce() && !d.Rules().Release.Rollback
}

// treatmentOf adds to what the run's policies say of an object the protection that it may have from others, or from before.
func (d *Delivery) treatmentOf(subject policy.Subject, key live.Key) policy.Treatment {
	treatment := d.Rules().For(subject)
	if len(treatment.RecreateFields) > 0 && !treatment.Protected {
		treatment.Protected = d.book.spec.For(subject).Protected || d.removalOf(live.Ref{Key: key}, d.entriesFor(key)).Protected
	}
	return treatment
}

// recordedTreatment is that of a tracked object, whose marks outlast the policies.
func (d *Delivery) recordedTreatment(entry v1beta1.ManagedResource, manifest []byte) (treatment policy.Treatment) {
	if d.Rules().SinglesOut() {
		treatment = d.treatmentOf(subjectOfEntry(entry, manifest), tracker.KeyOf(entry))
	}
	marks := tracker.NotesOf(entry).Marks
	treatment.ReadOnly, treatment.Shared = treatment.ReadOnly || marks.ReadOnly, treatment.Shared || marks.Shared
	return treatment
}

func subjectOfEntry(entry v1beta1.ManagedResource, manifest []byte) policy.Subject {
	if manifest != nil {
		return policy.SubjectOf(policy.Heading(manifest))
	}
	subject := policy.Subject{Component: entry.Component, TraitType: entry.Trait, Group: entry.GroupVersionKind().Group, Kind: entry.Kind, Name: entry.Name}
	if entry.Trait != "" {
		subject.OAMType = oam.ResourceTypeTrait
	} else if entry.Component != "" {
		subject.OAMType = oam.ResourceTypeWorkload
	}
	return subject
}

func rawOf(entry v1beta1.ManagedResource) []byte {
	if entry.Raw == nil {
		return nil
	}
	return entry.Raw.Raw
}

// marksOf returns what is to be recorded of an object's treatment.
func (d *Delivery) marksOf(object *unstructured.Unstructured, treatment policy.Treatment) tracker.Marks {
	marks := tracker.Marks{
		ReadOnly: treatment.ReadOnly, Shared: treatment.Shared, Lasting: treatment.Lasts(),
		Protected: d.Rules().For(policy.SubjectOf(object)).Protected, // not the treatment's, or it could never be lifted
	}
	if marks.ReadOnly || marks.Shared {
		marks.Output, marks.TraitIndex = object.GetLabels()[oam.LabelTraitResource], object.GetAnnotations()[oam.AnnotationTraitIndex]
	}
	return marks
}

// outputOf says which output of its component an object is. One that is only read, or is another sharer's, does not show it.
func outputOf(entry v1beta1.ManagedResource, object *live.Object) (key, traitIndex string) {
	if marks := tracker.NotesOf(entry).Marks; marks.ReadOnly || marks.Shared {
		return marks.Output, marks.TraitIndex
	}
	if object.OutputKey == "" && entry.Trait != "" {
		return policy.Heading(rawOf(entry)).GetLabels()[oam.LabelTraitResource], object.TraitIndex
	}
	return object.OutputKey, object.TraitIndex
}

// readTracked returns the object of an entry, and reports whether it is the Application's to rely on.
func (d *Delivery) readTracked(ctx context.Context, entry v1beta1.ManagedResource) (object *live.Object, usable bool, err error) {
	ref := live.RefFrom(entry.ClusterObjectReference)
	if object, err = d.read(ctx, ref); err != nil || object != nil && (object.Owner == d.owner() || slices.Contains(object.SharedBy, d.owner())) {
		return object, true, err
	}
	if !d.recordedTreatment(entry, rawOf(entry)).ReadOnly {
		return object, false, nil
	}
	if object != nil && object.Owner.Name != "" {
		// The watch that woke this pass may be ahead of the one that the object came from, which wakes only its owner.
		if object, err = d.shared.Cluster.Fetch(d.AsApplication(ctx), ref); err != nil {
			return nil, true, fmt.Errorf("reading %s: %w", ref, err)
		}
	}
	d.awaitObject(ref, object)
	return object, true, nil
}

// awaitObject follows an object of which the watches of owned objects would not tell this Application.
func (d *Delivery) awaitObject(ref live.Ref, seen *live.Object) {
	var since string
	if seen != nil {
		since = seen.ResourceVersion
	}
	d.Await(live.Interest{Ref: ref}, since)
}

func (d *Delivery) entriesFor(key live.Key) (entries []v1beta1.ManagedResource) {
	for _, t := range d.Ledger.All() {
		for _, entry := range t.Entries {
			if entry.Name == key.Name && tracker.KeyOf(entry) == key {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// removalOf gathers an object's protections. One entry or policy that gives one is enough.
func (d *Delivery) removalOf(ref live.Ref, entries []v1beta1.ManagedResource) apply.Removal {
	removal := apply.Removal{Ref: ref, Rules: d.guards()}
	for _, entry := range entries {
		notes := tracker.NotesOf(entry)
		// A rollback undoes the adoption, and not the object.
		removal.Orphan = removal.Orphan || entry.SkipGC || notes.Adopted && d.turnedBack
		removal.Protected = removal.Protected || notes.Protected
	}
	return removal
}

// PolicyError is a fault in a policy that stops deletions. Only an edit can mend it.
type PolicyError struct{ Err error }

func (e *PolicyError) Error() string {
	return "nothing is deleted until this is corrected: " + e.Err.Error()
}

// mayDelete fails if a faulty policy may have been meant to save something.
func mayDelete(guards ...*policy.Rules) error {
	for _, rules := range guards {
		if rules.Doubt != nil {
			return &PolicyError{rules.Doubt}
		}
	}
	return nil
}
