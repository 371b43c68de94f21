// Package audit keeps the record of who did what to an Application.
//
// Admission signs an act with the controller's key. It leaves an act on the Application itself in an annotation, since it cannot
// change status then, and one on status in status. The controller gathers both in status, and checks the signatures.
package audit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/statusentry"
)

// Entry is where status has the record.
const Entry statusentry.Entry[Log] = oam.MizzenDomain + "/audit"

// MaxActs is how many acts are kept.
const MaxActs = 30

// Verb says what was done. It is also the reason of the event.
type Verb string

// The verbs.
const (
	Created      Verb = "Created"
	Edited       Verb = "Edited"
	Approved     Verb = "Approved"
	Suspended    Verb = "Suspended"
	Resumed      Verb = "Resumed"
	Terminated   Verb = "Terminated"
	Restarted    Verb = "Restarted"
	RolledBack   Verb = "RolledBack"
	Overrode     Verb = "Overrode"
	EditedStatus Verb = "EditedStatus"
)

// Verbs lists them.
func Verbs() []Verb {
	return []Verb{Created, Edited, Approved, Suspended, Resumed, Terminated, Restarted, RolledBack, Overrode, EditedStatus}
}

// IsKnown is false for a verb that someone has made up.
func (v Verb) IsKnown() bool { return slices.Contains(Verbs(), v) }

// Claim is what a signature covers, with the Application's name.
type Claim struct {
	Verb Verb `json:"verb"`
	// User is empty if nobody has said who it was.
	User string    `json:"user,omitempty"`
	Time time.Time `json:"time"`
	// Generation is the Application's after the act.
	Generation int64  `json:"generation"`
	Detail     string `json:"detail,omitempty"`
	// Windows and Until are those of an override.
	Windows []string  `json:"windows,omitempty"`
	Until   time.Time `json:"until,omitzero"`
}

// Act is one thing that someone did.
type Act struct {
	Claim     `json:",inline"`
	Signature string `json:"signature,omitempty"`
	// The controller sets the rest. Revision is 0 until one has the edit.
	Revision  int64 `json:"revision,omitempty"`
	Verified  bool  `json:"verified,omitempty"`
	Announced bool  `json:"announced,omitempty"`
}

// Log has the acts, oldest first.
type Log struct {
	Acts []Act `json:"acts,omitempty"`
}

// Stamp returns the claim as made by a user now.
func (c Claim) Stamp(user string, now time.Time) Claim {
	c.User, c.Time = user, now.UTC().Truncate(time.Millisecond)
	return c
}

// SignedText returns what the signature of a claim about an Application is made from.
func (c Claim) SignedText(app *v1beta1.Application) string {
	text, _ := json.Marshal(c) // strings and times always encode
	return fmt.Sprintf("%s/%s %s", app.Namespace, app.Name, text)
}

// IsEdit reports whether the act has changed what the Application asks for.
func (c Claim) IsEdit() bool { return c.Verb == Created || c.Verb == Edited }

// Who names the user, and says if that name has not come from admission.
func (a Act) Who() string {
	switch {
	case a.Verified:
		return a.User
	case a.User == "":
		return "unknown (unverified)"
	default:
		return a.User + " (unverified)"
	}
}

// What describes the act, to follow the user's name.
func (c Claim) What() string {
	verb := strings.ToLower(string(c.Verb))
	switch c.Verb {
	case RolledBack:
		verb = "rolled back"
	case EditedStatus:
		verb = "edited"
	}
	return strings.TrimSpace(verb + " " + c.Detail)
}

// Has reports whether the log has an act, or has had it and dropped it for its age.
func (l Log) Has(act Act) bool {
	isDropped := len(l.Acts) >= MaxActs && act.Time.Before(l.Acts[0].Time)
	return isDropped || slices.ContainsFunc(l.Acts, func(known Act) bool {
		return known.Verb == act.Verb && known.Time.Equal(act.Time) && known.Signature == act.Signature
	})
}

// HasEdit reports whether the log says who has made a generation.
func (l Log) HasEdit(generation int64) bool {
	return slices.ContainsFunc(l.Acts, func(act Act) bool { return act.IsEdit() && act.Generation == generation })
}

// With returns the log with more acts.
func (l Log) With(acts ...Act) Log {
	all := slices.Concat(l.Acts, acts)
	slices.SortStableFunc(all, func(a, b Act) int { return a.Time.Compare(b.Time) })
	return Log{Acts: all[max(0, len(all)-MaxActs):]}
}

// Annotated returns the acts that admission has left in an Application's annotation, and that status does not have yet.
// Their signatures have not been checked.
func Annotated(annotations map[string]string, known Log) (acts []Act) {
	if json.Unmarshal([]byte(annotations[oam.AnnotationAudit]), &acts) != nil {
		return nil
	}
	for i, act := range acts {
		acts[i] = Act{Claim: act.Claim, Signature: act.Signature}
	}
	return slices.DeleteFunc(acts, known.Has)
}

// Annotation returns the value of that annotation.
func (l Log) Annotation() string {
	if len(l.Acts) == 0 {
		return ""
	}
	text, _ := json.Marshal(l.Acts) // strings and times always encode
	return string(text)
}
