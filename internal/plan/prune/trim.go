package prune

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Trim is how the trackers of earlier runs are brought within the revision limit while no run succeeds. No object goes by it.
type Trim struct {
	// Trackers are not needed, once Entries are stored.
	Trackers inventory.Trackers
	// Entries have no manifest, and only those trackers have them. They replace the entries of the first, which then stays.
	Entries []inventory.Entry
}

// IsApplied reports whether a live object was last given the manifest of a recording. An error keeps the tracker in question.
type IsApplied func(inventory.Recording) (bool, error)

// PlanTrim finds the trackers, other than those of the newest limit earlier runs, that repair, health, a rollback and the
// protections can all do without.
func PlanTrim(inv *inventory.Inventory, history revision.History, limit int, isApplied IsApplied) (trim Trim) {
	needed, earlierRuns := neededTrackers(inv, history), 0
	newer := map[live.Key][]inventory.Recording{}
	for _, t := range inv.All.Where(func(t *inventory.Tracker) bool { return t.IsVersioned() && !t.IsAdopted() }) {
		if t != inv.Current {
			earlierRuns++
		}
		// The stored status may still be that of the run before this one, so that run's tracker stays under any limit.
		staying, isSurplus := t.Entries, earlierRuns > max(limit, 1) && !needed.Has(t)
		if isSurplus && !t.IsDeleting() {
			// Where users remove a version by its tracker, that must not have gathered the objects of others.
			if own, canGo := ownEntries(t, newer, isApplied); canGo && (len(own) == 0 || !KeepsEarlierRuns(inv.Target)) {
				staying = own
				trim.Trackers, trim.Entries = append(trim.Trackers, t), append(trim.Entries, own...)
			}
		}
		if t.IsDeleting() {
			continue // nothing may rely on it
		}
		for _, entry := range staying {
			key := inventory.KeyOf(entry)
			newer[key] = append(newer[key], inventory.Recording{Tracker: t, Entry: entry})
		}
	}
	return trim
}

// neededTrackers returns the run's own, those of instances that still serve, and those that a rollback could return to.
func neededTrackers(inv *inventory.Inventory, history revision.History) sets.Set[*inventory.Tracker] {
	needed := sets.New(inv.All.Where(func(t *inventory.Tracker) bool { return t == inv.Current || t.HasServed(history) })...)
	for _, serving := range inv.StillServing() {
		needed.Insert(serving.Tracker)
	}
	return needed
}

// ownEntries returns the entries of a tracker that say more than the newer ones. It reports false if they cannot move to another tracker.
func ownEntries(t *inventory.Tracker, newer map[live.Key][]inventory.Recording, isApplied IsApplied) (own []inventory.Entry, canGo bool) {
	var replaced []inventory.Entry
	for _, entry := range t.Entries {
		later := newer[inventory.KeyOf(entry)]
		// An entry that moves ahead of another tracker's manifest would end the repair of its object.
		hidesManifest := slices.ContainsFunc(later, func(r inventory.Recording) bool { return inventory.HasManifest(r.Entry) })
		if isSuperseded := len(later) > 0 && !hidesManifest; isSuperseded && inventory.KeyOf(entry).IsHelmRecord() {
			// Nothing is repaired toward such a record any more, but its digest still shows whether someone has changed it.
			entry = inventory.Amended(entry, func(m *inventory.Metadata) { m.Unmanaged = true })
			entry.Raw = nil
		}
		isBare := entry.Raw == nil && !inventory.HasCompanion(entry) && !inventory.MetadataOf(entry).Lasting
		switch {
		case slices.ContainsFunc(later, func(r inventory.Recording) bool { return replaces(r.Entry, entry) }):
			replaced = append(replaced, entry)
		case isBare && !hidesManifest:
			own = append(own, entry)
		default:
			return nil, false
		}
	}
	return own, !slices.ContainsFunc(replaced, func(entry inventory.Entry) bool {
		return isLastApplied(inventory.Recording{Tracker: t, Entry: entry}, newer[inventory.KeyOf(entry)], isApplied)
	})
}

// replaces reports whether a newer entry of an object has all that counts of an older one, apart from its manifest.
func replaces(newer, older inventory.Entry) bool {
	n, o := inventory.MetadataOf(newer), inventory.MetadataOf(older)
	for _, mark := range [][2]bool{
		{older.SkipGC, newer.SkipGC}, {o.Protected, n.Protected}, {o.Lasting, n.Lasting}, {o.Adopted, n.Adopted}, {o.Sensitive, n.Sensitive},
		{!o.ReadOnly, !n.ReadOnly},
	} {
		if had, has := mark[0], mark[1]; had && !has {
			return false
		}
	}
	hasSameSource := inventory.IDOf(newer) == inventory.IDOf(older) && inventory.IsOfComponent(newer) == inventory.IsOfComponent(older)
	if !hasSameSource || n.HelmRelease != o.HelmRelease {
		return false
	}
	if inventory.KeyOf(older).IsHelmRecord() {
		return o.Digest == "" || o.Digest == n.Digest // the digest is what lets the record be trusted
	}
	return n.Unmanaged == o.Unmanaged
}

// isLastApplied reports whether an object may still have the manifest of an older recording, as when a later run has recorded it and
// then failed to write it. The next write needs that manifest to tell which fields have been dropped.
func isLastApplied(older inventory.Recording, newer []inventory.Recording, isApplied IsApplied) bool {
	if !inventory.HasManifest(older.Entry) {
		return false
	}
	for _, recording := range newer {
		if applied, err := isApplied(recording); applied || err != nil {
			return err != nil
		}
	}
	applied, err := isApplied(older)
	return applied || err != nil
}

// SurplusRevisions returns the revisions to delete while no run succeeds, so that limit remain beside those that are needed.
// inStatus is the latest revision of the stored status.
func SurplusRevisions(inv *inventory.Inventory, history revision.History, limit int, inStatus string) []*v1beta1.ApplicationRevision {
	needed := sets.New[string]()
	for t := range neededTrackers(inv, history) {
		needed.Insert(t.Revision())
	}
	var highest, lastGood string
	for _, stored := range history.Stored {
		if revision.Number(stored.Name) > revision.Number(highest) {
			highest = stored.Name
		}
		if stored.Status.Succeeded && revision.Number(stored.Name) > revision.Number(lastGood) {
			lastGood = stored.Name
		}
	}
	others := slices.DeleteFunc(slices.Clone(history.Stored), func(stored *v1beta1.ApplicationRevision) bool {
		return needed.Has(stored.Name) || stored.Name == lastGood
	})
	// Names count on from the highest. Without it, a new revision could get the name that a remaining tracker has.
	return slices.DeleteFunc(revision.Surplus(others, inv.Target.Run.Revision, limit), func(stored *v1beta1.ApplicationRevision) bool {
		return stored.Name == highest || stored.Name == inStatus
	})
}
