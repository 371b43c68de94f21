package deliver

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
)

const (
	// freeRepairs is how many repairs in a row are made at once. Each further one waits twice as long as the last.
	freeRepairs = 5
	firstDelay  = time.Second
	// calm is how long a repair must last, beyond its delay, for the count to start again.
	calm = time.Minute
)

// Disputes remembers the repairs of one Application that did not last, so that we back off from another
// controller instead of racing it. The zero value needs only MaxDelay.
type Disputes struct {
	MaxDelay time.Duration

	open map[subject]*dispute
}

// subject is what a dispute is about. An empty field stands for the object's existence.
type subject struct {
	object live.Key
	field  string
}

type dispute struct {
	repairs int
	next    time.Time
	// complaint is set once a repair has been held back.
	complaint string
}

func subjectOf(change *apply.Change) subject {
	if len(change.Drift) == 0 {
		return subject{object: change.Manifest.Ref.Key}
	}
	return subject{object: change.Manifest.Ref.Key, field: change.Drift[0]}
}

func (d *Disputes) holdsBack(s subject, rival string, now time.Time) bool {
	open := d.open[s]
	if open == nil || !now.Before(open.next) {
		return false
	}
	switch {
	case s.field == "":
		open.complaint = fmt.Sprintf("%s keeps being deleted", s.object)
	case rival == "":
		open.complaint = fmt.Sprintf("%s: %s keeps being changed", s.object, s.field)
	default:
		open.complaint = fmt.Sprintf("%s: %s keeps being changed by %q", s.object, s.field, rival)
	}
	return true
}

func (d *Disputes) repaired(s subject, now time.Time) {
	d.expire(now)
	if d.open == nil {
		d.open = map[subject]*dispute{}
	}
	if d.open[s] == nil {
		d.open[s] = &dispute{}
	}
	open := d.open[s]
	open.repairs++
	open.next = now
	if open.repairs >= freeRepairs {
		open.next = now.Add(min(firstDelay<<min(open.repairs-freeRepairs, 20), d.MaxDelay))
	}
}

// Complaint says what we are backing off from, or nothing, and when that needs another look.
func (d *Disputes) Complaint(now time.Time) (message string, recheck time.Time) {
	d.expire(now)
	var complaints []string
	for _, open := range d.open {
		if open.complaint == "" {
			continue
		}
		complaints = append(complaints, open.complaint)
		due := open.next
		if !now.Before(due) {
			due = due.Add(calm)
		}
		if recheck.IsZero() || due.Before(recheck) {
			recheck = due
		}
	}
	if len(complaints) == 0 {
		return "", recheck
	}
	slices.Sort(complaints)
	return strings.Join(complaints, "; ") + "; backing off from repairs", recheck
}

func (d *Disputes) expire(now time.Time) {
	maps.DeleteFunc(d.open, func(_ subject, open *dispute) bool { return !now.Before(open.next.Add(calm)) })
}
