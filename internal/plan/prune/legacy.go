package prune

import (
	"slices"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// KeepsEarlierRuns reports whether a policy leaves the objects of earlier runs in place.
func KeepsEarlierRuns(target *revision.Target) bool {
	return slices.ContainsFunc(target.ProtectingRules(), func(rules *policy.Rules) bool { return rules.KeepLegacy })
}

// keepers returns, for each object of the earlier runs that a policy keeps, the name of the newest tracker that lists it.
// A tracker that is being deleted keeps nothing: that is how users remove one version.
func keepers(inv *inventory.Inventory) map[live.Key]string {
	if !KeepsEarlierRuns(inv.Target) {
		return nil
	}
	names := map[live.Key]string{}
	for _, t := range slices.Backward(inv.Superseded()) {
		if t.IsDeleting() {
			continue
		}
		for _, entry := range t.Entries {
			names[inventory.KeyOf(entry)] = t.Name()
		}
	}
	return names
}

// RemovesAny reports whether pruning has an object to remove, and not only some to keep.
func RemovesAny(inv *inventory.Inventory, scope Scope) bool {
	unwanted, _ := Unwanted(inv, scope)
	kept := keepers(inv)
	return slices.ContainsFunc(unwanted, func(entry inventory.Entry) bool { return kept[inventory.KeyOf(entry)] == "" })
}

// EntriesLeft returns what one of the plan's trackers must go on listing, or nothing if it can go. left has the plan's objects
// that are still there. Only those that are serving keep their manifests, so that nothing that was pruned can be repaired back.
func (p Plan) EntriesLeft(t *inventory.Tracker, left map[live.Key]Removal) (entries []inventory.Entry) {
	isKept, isNeeded := p.keepers != nil && !t.IsDeleting(), false
	for _, entry := range t.Entries {
		key := inventory.KeyOf(entry)
		switch removal, isLeft := left[key]; {
		case isLeft && removal.Passive && !isKept:
		case isLeft:
			entries, isNeeded = append(entries, withProtections(entry, removal)), isNeeded || !removal.Passive || p.keepers[key] == t.Name()
		case p.Serving.Has(key):
			entries, isNeeded = append(entries, entry), true
		case isKept && p.Staying.Has(key):
			entries = append(entries, asReference(entry))
		}
	}
	if !isNeeded {
		return nil
	}
	return entries
}

// withProtections drops an entry's manifest, and records its object's protections. The policy or the tracker that gave them may go first.
func withProtections(entry inventory.Entry, removal Removal) inventory.Entry {
	entry.Raw, entry.SkipGC = nil, entry.SkipGC || removal.Orphan
	if removal.Protected {
		return inventory.Amended(entry, func(m *inventory.Metadata) { m.Protected = true })
	}
	return entry
}

// asReference is the entry of an object that a kept version shares with the run. It says only that the version needs the object,
// which therefore outlasts the removal of any later one. The run's own entry has the protections.
func asReference(entry inventory.Entry) inventory.Entry {
	entry.Raw, entry.SkipGC = nil, false
	return inventory.Amended(entry, func(m *inventory.Metadata) {
		m.Protected = false
		m.Unmanaged = m.Unmanaged || m.HelmRelease == "" // in a Helm release, that would mark it as a hook's
	})
}
