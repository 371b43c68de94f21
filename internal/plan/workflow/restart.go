package workflow

import (
	"fmt"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Restart is a request to run the workflow again. The zero value asks for nothing.
type Restart struct {
	now    bool
	at     time.Time
	period time.Duration
}

// ParseRestart reads "true", an RFC 3339 time or a duration.
func ParseRestart(text string) (Restart, error) {
	if text == "true" {
		return Restart{now: true}, nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return Restart{at: at}, nil
	}
	if period, err := time.ParseDuration(text); err == nil && period > 0 {
		return Restart{period: period}, nil
	}
	return Restart{}, fmt.Errorf(`%q is not "true", an RFC 3339 time or a duration such as 1h`, text)
}

// IsOnce reports whether the request is for one restart, and not for a recurring one.
func (r Restart) IsOnce() bool { return r.period == 0 }

// Time returns when to restart, in the whole seconds that status stores. Unless the request names a time, that is
// known only once the run has ended, and is later than its end.
func (r Restart) Time(run *v1beta1.WorkflowStatus, now time.Time) (at time.Time, known bool) {
	switch {
	case !r.at.IsZero():
		return r.at.Truncate(time.Second), true
	case r == (Restart{}) || run == nil || !run.Finished:
		return at, false
	case r.now && now.After(run.EndTime.Time):
		return now, true
	default:
		return run.EndTime.Add(max(r.period, time.Second)).Truncate(time.Second), true
	}
}
