package window

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/names"
	"mizzen.dev/mizzen/internal/plan/statusentry"
)

// Entry is where status has what windows hold.
const Entry statusentry.Entry[Status] = oam.MizzenDomain + "/windows"

// maxPauses bounds what status keeps of a run that is held night after night.
const maxPauses = 32

// Status is what windows hold of the run in status, and have held.
type Status struct {
	Holds []Hold `json:"holds,omitempty"`
	// Pauses are the times in which the run waited for nothing but windows, oldest first.
	Pauses []Pause `json:"pauses,omitempty"`
}

// Hold is a closure, with the clusters on which a write or a deletion waits for it.
type Hold struct {
	Closure  `json:",inline"`
	Clusters []string `json:"clusters"`
}

// Pause has no end while it lasts.
type Pause struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until,omitzero"`
}

// HoldsOf groups clusters by what holds them.
func HoldsOf(closures map[string]Closure) (holds []Hold) {
	for _, cluster := range slices.Sorted(maps.Keys(closures)) {
		if i := slices.IndexFunc(holds, func(h Hold) bool { return h.Closure == closures[cluster] }); i >= 0 {
			holds[i].Clusters = append(holds[i].Clusters, cluster)
		} else {
			holds = append(holds, Hold{Closure: closures[cluster], Clusters: []string{cluster}})
		}
	}
	return holds
}

func (h Hold) String() string {
	if len(h.Clusters) > 1 {
		return h.Describe("clusters " + names.Some(h.Clusters))
	}
	return h.Describe("cluster " + names.Some(h.Clusters))
}

// IsPaused reports whether the run waits for nothing but windows.
func (s Status) IsPaused() bool { return len(s.Pauses) > 0 && s.Pauses[len(s.Pauses)-1].Until.IsZero() }

// Next returns the status after a reconcile.
func (s Status) Next(holds []Hold, paused bool, now time.Time) Status {
	next, now := Status{Holds: holds, Pauses: slices.Clone(s.Pauses)}, now.UTC()
	switch {
	case paused && !s.IsPaused():
		next.Pauses = append(next.Pauses, Pause{From: now})
	case !paused && s.IsPaused():
		next.Pauses[len(next.Pauses)-1].Until = now
	}
	if len(next.Pauses) > maxPauses { // the two oldest become one of the same length
		oldest := next.Pauses[0]
		next.Pauses = next.Pauses[1:]
		next.Pauses[0].From = next.Pauses[0].From.Add(-oldest.Until.Sub(oldest.From))
	}
	return next
}

// PausedSince returns how much of the time from start to now the run has been paused. No deadline or timeout counts that.
func (s Status) PausedSince(start, now time.Time) (total time.Duration) {
	for _, pause := range s.Pauses {
		end := cmp.Or(pause.Until, now)
		total += max(0, min(end.Sub(pause.From), end.Sub(start)))
	}
	return total
}
