package deliver

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/internal/deliver/companion"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
)

// An object that outlives revisions is in its run's tracker like any other, so that health and rollback need not know.
// The root tracker has a copy of its newest entry, which keeps it once no run lists it.

// updateRoot brings the copies up to date. With final, it drops those of objects that the run wants, and not for longer.
func (r *Recorder) updateRoot(ctx context.Context, final bool) error {
	inv := r.d.Inventory()
	var entries []inventory.Entry
	if root := inv.All.Root(); root != nil {
		entries = slices.Clone(inventory.LastOfEach(root.Entries))
	}
	positions := make(map[live.Key]int, len(entries))
	for i, entry := range entries {
		positions[inventory.KeyOf(entry)] = i
	}
	seen, dropped := sets.New[live.Key](), sets.New[live.Key]()
	// In a partial rollback, the newest whole tracker may be the good run's, also for the clusters that have not gone back.
	counts := func(t *inventory.Tracker) bool {
		return t.IsWhole() && (t == inv.Current || !inv.Target.IsPartialRollback())
	}
	for _, t := range inv.All.Where(counts) {
		for _, entry := range inventory.LastOfEach(t.Entries) {
			key, lasting := inventory.KeyOf(entry), inventory.MetadataOf(entry).Lasting
			i, inRoot := positions[key]
			var err error
			switch {
			case seen.Has(key):
			case lasting && !inRoot:
				entry, err = copyToRoot(ctx, r.d.companions, t, entry, inventory.Entry{})
				entries = append(entries, entry)
			case inRoot && !lasting && final && t == inv.Current:
				dropped.Insert(key)
				err = r.d.companions.Remove(ctx, r.d.companions.RootPrefix(), entries[i])
			case inRoot && (lasting || inventory.MetadataOf(entries[i]).Lasting):
				entries[i], err = copyToRoot(ctx, r.d.companions, t, entry, entries[i])
			}
			if err != nil {
				return err
			}
			seen.Insert(key)
		}
	}
	entries = slices.DeleteFunc(entries, func(entry inventory.Entry) bool { return dropped.Has(inventory.KeyOf(entry)) })
	return r.d.trackers.SetRoot(ctx, r.d.Target.Run, entries)
}

// copyToRoot returns the root tracker's new copy of an entry. old is the one that it has.
func copyToRoot(ctx context.Context, companions *companion.Store, from *inventory.Tracker, entry, old inventory.Entry) (inventory.Entry, error) {
	if !inventory.MetadataOf(entry).Lasting {
		// The run that dropped the policy has not succeeded, so only the manifest is new.
		entry.SkipGC = entry.SkipGC || old.SkipGC
		entry = inventory.Amended(entry, func(m *inventory.Metadata) {
			m.Lasting, m.Protected = true, m.Protected || inventory.MetadataOf(old).Protected
		})
	}
	if inventory.MetadataOf(entry).Job.Phase != "" {
		entry = inventory.Amended(entry, func(m *inventory.Metadata) { m.Job = jobs.Record{} }) // that is about one run
	}
	manifest, err := companions.Manifest(ctx, from, entry)
	switch {
	case err != nil:
	case !inventory.HasCompanion(entry):
		err = companions.Remove(ctx, companions.RootPrefix(), old)
	case manifest.JSON != nil:
		err = companions.Save(ctx, companions.RootPrefix(), manifest)
	}
	isRespelt := entry.Raw != nil && !equality.Semantic.DeepEqual(entry.Raw, old.Raw)
	if isRespelt && manifest.Equal(apply.Manifest{Ref: manifest.Ref, JSON: inventory.ManifestOf(old)}) {
		entry.Raw = old.Raw // the codecs spell JSON differently
	}
	return entry, err
}
