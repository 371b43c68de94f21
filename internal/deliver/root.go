package deliver

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// An object that outlives revisions is in its run's tracker like any other, so that health and rollback need not know.
// The root tracker has a copy of its newest entry, which keeps it once no run lists it. vela-core records such an
// object in the root tracker alone.

// shelfOf is the name under which a tracker's companions are kept.
func (d *Delivery) shelfOf(t *tracker.Tracker) string {
	if t.IsRoot() {
		return d.rootShelf()
	}
	return t.Revision()
}

func (d *Delivery) rootShelf() string { return d.App.Name + "-root" }

// updateRoot brings the copies up to date. With prune, it drops those of objects that the run wants, and not for longer.
func (d *Delivery) updateRoot(ctx context.Context, prune bool) error {
	var entries []v1beta1.ManagedResource
	if root := d.Ledger.Root(); root != nil {
		entries = slices.Clone(lastEntries(root))
	}
	positions := make(map[live.Key]int, len(entries))
	for i, entry := range entries {
		positions[tracker.KeyOf(entry)] = i
	}
	current, seen, dropped := d.Ledger.Current(d.Run), sets.New[live.Key](), sets.New[live.Key]()
	for _, t := range slices.DeleteFunc(d.Ledger.All(), func(t *tracker.Tracker) bool { return !t.IsWhole() }) {
		for _, entry := range lastEntries(t) {
			key, lasting := tracker.KeyOf(entry), tracker.NotesOf(entry).Lasting
			i, held := positions[key]
			var err error
			switch {
			case seen.Has(key):
			case lasting && !held:
				entries = append(entries, v1beta1.ManagedResource{})
				err = d.copyToRoot(ctx, t, entry, &entries[len(entries)-1])
			case held && !lasting && prune && t == current:
				dropped.Insert(key)
				err = d.removeCompanion(ctx, d.rootShelf(), entries[i])
			case held && (lasting || tracker.NotesOf(entries[i]).Lasting):
				err = d.copyToRoot(ctx, t, entry, &entries[i])
			}
			if seen.Insert(key); err != nil {
				return err
			}
		}
	}
	return d.Ledger.SetRoot(ctx, d.Run, slices.DeleteFunc(entries, func(entry v1beta1.ManagedResource) bool { return dropped.Has(tracker.KeyOf(entry)) }))
}

func (d *Delivery) copyToRoot(ctx context.Context, from *tracker.Tracker, entry v1beta1.ManagedResource, held *v1beta1.ManagedResource) error {
	if notes := tracker.NotesOf(entry); !notes.Lasting {
		// The run that dropped the policy has not succeeded, so only the manifest is new.
		notes.Lasting, notes.Protected = true, notes.Protected || tracker.NotesOf(*held).Protected
		entry.FieldPath, entry.SkipGC = notes.FieldPath(), entry.SkipGC || held.SkipGC
	}
	manifest, err := d.recordedManifest(ctx, from, entry)
	switch {
	case err != nil:
	case !tracker.HasCompanion(entry):
		err = d.removeCompanion(ctx, d.rootShelf(), *held)
	case manifest.JSON != nil:
		err = d.saveCompanion(ctx, d.rootShelf(), manifest)
	}
	if !equality.Semantic.DeepEqual(entry.Raw, held.Raw) && entry.Raw != nil && manifest.Equal(apply.Manifest{Ref: manifest.Ref, JSON: rawOf(*held)}) {
		entry.Raw = held.Raw // the codecs spell JSON differently
	}
	*held = entry
	return err
}

// runEntries returns all that the run has recorded, in whichever tracker.
func (d *Delivery) runEntries() []v1beta1.ManagedResource {
	current, root := d.Ledger.Current(d.Run), d.Ledger.Root()
	if current == nil {
		return nil
	}
	if root == nil || root.IsAdopted() {
		return current.Entries
	}
	entries, listed := slices.Clone(current.Entries), keysOf([]*tracker.Tracker{current})
	for _, entry := range root.Entries {
		if !listed.Has(tracker.KeyOf(entry)) && !tracker.NotesOf(entry).Lasting && d.isOfRun(current, entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// isOfRun reports whether the run of a tracker wants an object that vela-core has put into the root tracker.
func (d *Delivery) isOfRun(t *tracker.Tracker, entry v1beta1.ManagedResource) bool {
	if entry.Raw != nil {
		return policy.Heading(entry.Raw.Raw).GetLabels()[oam.LabelAppRevision] == t.Revision()
	}
	// Under apply-once it records no manifest. Mizzen would have recorded a hash, so this tells whose run it is.
	if d.Revision == nil || slices.ContainsFunc(t.Entries, func(own v1beta1.ManagedResource) bool { return own.Raw != nil || tracker.IsNoted(own) }) {
		return false
	}
	return slices.ContainsFunc(d.Revision.Snapshot.Application.Spec.Components, func(component v1beta1.Component) bool {
		return component.Name == entry.Component && (entry.Trait == "" || entry.Trait == oam.AuxiliaryWorkload ||
			slices.ContainsFunc(component.Traits, func(trait v1beta1.Trait) bool { return trait.Type == entry.Trait }))
	})
}
