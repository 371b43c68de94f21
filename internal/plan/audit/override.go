package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// An override lasts for DefaultOverride unless it says otherwise. It must end, since a window comes again next week.
const (
	DefaultOverride = time.Hour
	MaxOverride     = 24 * time.Hour
)

// Override is the value of the annotation oam.AnnotationOverride.
type Override struct {
	Windows []string `json:"windows"`
	Reason  string   `json:"reason"`
	For     string   `json:"for,omitempty"`
}

// Limits that keep the record small.
const (
	maxWindows     = 10
	maxReasonBytes = 200
)

// Claim checks the override, and returns what is recorded of it.
func (o Override) Claim(now time.Time) (Claim, error) {
	lasts, err := time.ParseDuration(cmp.Or(o.For, DefaultOverride.String()))
	switch {
	case len(o.Windows) == 0 || len(o.Windows) > maxWindows:
		return Claim{}, fmt.Errorf("name from 1 to %d windows", maxWindows)
	case slices.ContainsFunc(o.Windows, func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 }):
		return Claim{}, fmt.Errorf("%q are not all names of windows", o.Windows)
	case strings.TrimSpace(o.Reason) == "" || len(o.Reason) > maxReasonBytes:
		return Claim{}, fmt.Errorf("give a reason of at most %d bytes", maxReasonBytes)
	case err != nil || lasts <= 0 || lasts > MaxOverride:
		return Claim{}, fmt.Errorf("an override lasts for a duration such as 30m, and at most %.0fh; %q is none", MaxOverride.Hours(), o.For)
	}
	return Claim{
		Verb: Overrode, Windows: o.Windows, Until: now.Add(lasts).UTC().Truncate(time.Second),
		Detail: fmt.Sprintf("DeliveryWindow %s: %s", strings.Join(o.Windows, ", "), o.Reason),
	}, nil
}

// Overrides names the windows that are overridden now. An edit ends an override, so that it lets only one release through.
func (l Log) Overrides(generation int64, now time.Time) (windows []string) {
	for _, act := range l.Acts {
		if act.Verb == Overrode && act.Verified && act.Generation == generation && now.Before(act.Until) {
			windows = append(windows, act.Windows...)
		}
	}
	return windows
}
