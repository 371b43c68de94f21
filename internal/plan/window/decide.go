package window

import (
	"fmt"
	"slices"
	"time"
)

// maxEdges bounds the search for an opening, since windows may cover each other for ever.
const maxEdges = 1000

// Closure says what keeps a release from a placement.
type Closure struct {
	Window string `json:"window"`
	// Opens is when all the placement's windows let a release through. It is zero if no such time is in sight.
	Opens time.Time `json:"opens,omitzero"`
	// Mistake is set if the window is closed because its spec cannot be read.
	Mistake string `json:"mistake,omitempty"`
}

// Decide returns nil if the windows of one placement let a release through now. Otherwise it also returns when to ask again, which
// is the zero time if only an edit of the windows can open them.
//
// A release needs every Deny window to be out of effect and, if there are Allow windows, one of them to be in effect.
func Decide(windows []*Window, now time.Time) (closed *Closure, recheck time.Time) {
	for _, w := range windows {
		if len(w.Mistakes) > 0 {
			return &Closure{Window: w.Name, Mistake: w.Mistakes[0].Error()}, recheck
		}
	}
	first, recheck := closedBy(windows, now)
	if first == nil {
		return nil, recheck
	}
	closed = &Closure{Window: first.Name}
	for edges := 0; edges < maxEdges && !recheck.IsZero(); edges++ {
		w, until := closedBy(windows, recheck)
		if w == nil {
			closed.Opens = recheck.UTC()
			break
		}
		recheck = until
	}
	return closed, recheck
}

// Overridden returns the windows as they count under an override of some: a Deny window as absent, and an Allow window as in effect.
func Overridden(windows []*Window, names []string) (counting []*Window) {
	for _, w := range windows {
		if !slices.Contains(names, w.Name) {
			counting = append(counting, w)
		} else if !w.denies {
			counting = append(counting, &Window{Name: w.Name, times: once{}})
		}
	}
	return counting
}

// closedBy returns the window that holds releases at a time, or nil, and until when it does so at least.
func closedBy(windows []*Window, t time.Time) (closing *Window, until time.Time) {
	allowed := false
	for _, w := range windows {
		switch inEffect, edge := w.times.at(t); {
		case w.denies && inEffect:
			return w, edge
		case w.denies:
		case inEffect:
			allowed = true
		case closing == nil, !edge.IsZero() && (until.IsZero() || edge.Before(until)):
			closing, until = w, edge
		}
	}
	if allowed {
		return nil, time.Time{}
	}
	return closing, until
}

// Describe returns a sentence about the release on some clusters.
func (c Closure) Describe(where string) string {
	holds := fmt.Sprintf("DeliveryWindow %q holds the release on %s", c.Window, where)
	switch {
	case c.Mistake != "":
		return holds + ", because it is invalid: " + c.Mistake
	case c.Opens.IsZero():
		return holds + ", with no opening in sight"
	default:
		return holds + " until " + c.Opens.Format(time.RFC3339)
	}
}
