package window_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/plan/window"
)

func parse(t *testing.T, specs ...string) (windows []*window.Window) {
	t.Helper()
	for i, spec := range specs {
		object := &extensions.DeliveryWindow{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("w", i)}}
		if err := yaml.UnmarshalStrict([]byte(spec), &object.Spec); err != nil {
			t.Fatal(err)
		}
		windows = append(windows, window.Parse(object))
	}
	return windows
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func verdict(windows []*window.Window, now time.Time) string {
	switch closed, _ := window.Decide(windows, now); {
	case closed == nil:
		return "open"
	case closed.Opens.IsZero():
		return closed.Window
	default:
		return closed.Window + " until " + closed.Opens.Format(time.RFC3339)
	}
}

func TestDecide(t *testing.T) {
	const (
		weekend = `{type: Deny, schedule: "0 18 * * FRI", duration: 62h}`
		office  = `{type: Allow, schedule: "0 9 * * MON-FRI", duration: 8h}`
		holiday = `{type: Deny, from: "2027-03-08T00:00:00+01:00", until: "2027-03-09T00:00:00+01:00"}`
		// In Berlin the clocks skip from 02:00 to 03:00 on 28 March 2027, and go back from 03:00 to 02:00 on 31 October.
		night = `{type: Deny, schedule: "0 22 * * *", duration: 8h, timeZone: Europe/Berlin}`
		early = `{type: Deny, schedule: "30 2 * * *", duration: 2h, timeZone: Europe/Berlin}`
		brief = `{type: Allow, schedule: "0 2 * * *", duration: 30m, timeZone: Europe/Berlin}`
	)
	for _, c := range []struct {
		name, now, want string
		specs           []string
	}{
		{"no window", "2027-03-05T18:00:00Z", "open", nil},
		{"just before a freeze", "2027-03-05T17:59:59.9Z", "open", []string{weekend}},
		{"at its start", "2027-03-05T18:00:00Z", "w0 until 2027-03-08T08:00:00Z", []string{weekend}},
		{"just before its end", "2027-03-08T07:59:59.9Z", "w0 until 2027-03-08T08:00:00Z", []string{weekend}},
		{"at its end", "2027-03-08T08:00:00Z", "open", []string{weekend}},
		{"in an Allow window", "2027-03-05T16:59:00Z", "open", []string{office}},
		{"outside it", "2027-03-05T17:00:00Z", "w0 until 2027-03-08T09:00:00Z", []string{office}},
		{"one Allow window is enough", "2027-03-06T01:10:00Z", "open", []string{office, brief}},
		{"the next of them is named", "2027-03-05T17:00:00Z", "w1 until 2027-03-06T01:00:00Z", []string{office, brief}},
		{"Deny wins", "2027-03-08T10:00:00Z", "w1 until 2027-03-09T09:00:00Z", []string{office, holiday}},
		{"the opening is past every window", "2027-03-06T10:00:00Z", "w0 until 2027-03-09T09:00:00Z", []string{weekend, holiday, office}},
		{"a freeze without an end", "2027-03-06T10:00:00Z", "w0", []string{`{type: Deny, from: "2027-01-01T00:00:00Z"}`}},
		{"an Allow window that is over", "2027-03-06T10:00:00Z", "w0", []string{`{type: Allow, until: "2027-01-01T00:00:00Z"}`}},
		{"windows that never end", "2027-03-06T10:00:00Z", "w0", []string{`{type: Deny, schedule: "* * * * *", duration: 1h}`}},
		{"a short night ends at 06:00", "2027-03-27T23:00:00+01:00", "w0 until 2027-03-28T04:00:00Z", []string{night}},
		{"and so does a long one", "2027-10-30T23:00:00+02:00", "w0 until 2027-10-31T05:00:00Z", []string{night}},
		{"a start that the clock skips is not lost", "2027-03-28T03:00:00+02:00", "w0 until 2027-03-28T02:30:00Z", []string{early}},
		{"nor does it come early", "2027-03-28T01:59:59+01:00", "open", []string{early}},
		{"a window within the skipped hour is", "2027-03-27T12:00:00Z", "w0 until 2027-03-29T00:00:00Z", []string{brief}},
		{"one within the repeated hour comes twice", "2027-10-31T02:40:00+02:00", "w0 until 2027-10-31T01:00:00Z", []string{brief}},
		{"an invalid window is closed", "2027-03-06T10:00:00Z", "w1", []string{office, `{type: Allow, schedule: "x", duration: 1h}`}},
	} {
		if got := verdict(parse(t, c.specs...), at(t, c.now)); got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

// Lord Howe changes its clocks by half an hour, and Santiago at midnight.
func TestTheOpeningIsTheFirstOpenMinute(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	changes := map[string]string{"Europe/Berlin": "2027-03-27T00:00:00Z", "Australia/Lord_Howe": "2027-04-02T12:00:00Z", "America/Santiago": "2027-09-04T00:00:00Z"}
	for _, zone := range slices.Sorted(maps.Keys(changes)) {
		for range 40 {
			spec := func(kind string) string {
				return fmt.Sprintf(`{type: %s, schedule: "%d %d * * *", duration: %dm, timeZone: %s}`, kind, random.IntN(60), random.IntN(5), 1+random.IntN(400), zone)
			}
			specs := []string{spec("Allow"), spec("Deny")}
			windows, now := parse(t, specs...), at(t, changes[zone]).Add(time.Duration(random.IntN(1800))*time.Minute)
			closed, _ := window.Decide(windows, now)
			if closed == nil || closed.Opens.IsZero() {
				continue
			}
			for later := now; !later.After(closed.Opens); later = later.Add(time.Minute) {
				if isOpen := verdict(windows, later) == "open"; isOpen != later.Equal(closed.Opens) {
					t.Fatalf("at %s, %q are said to open at %s, but are %s at %s", now, specs, closed.Opens, verdict(windows, later), later)
				}
			}
		}
	}
}

func TestAnOverrideOpensOnlyTheWindowsThatItNames(t *testing.T) {
	windows := parse(t, `{type: Deny, from: "2020-01-01T00:00:00Z"}`, `{type: Allow, until: "2020-01-01T00:00:00Z"}`, `{type: Allow, schedule: x}`)
	now := at(t, "2027-01-01T00:00:00Z")
	for want, names := range map[string][]string{"w0": {"w1", "w2"}, "w2": {"w0", "w1"}, "open": {"w0", "w2"}} {
		if got := verdict(window.Overridden(windows, names), now); got != want {
			t.Errorf("with %v overridden: %s, want %s", names, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for spec, want := range map[string]string{
		`{schedule: "0 18 * *", duration: 1h}`:                                  "five fields",
		`{schedule: "TZ=UTC", duration: 1h}`:                                    "in timeZone",
		`{schedule: "@every 1h", duration: 1h}`:                                 "no fixed start",
		`{schedule: "0 0 30 2 *", duration: 1h}`:                                "no such day",
		`{schedule: "@daily", duration: 0s}`:                                    "spec.duration",
		`{schedule: "@daily", duration: 1h, timeZone: Berlin}`:                  "IANA",
		`{schedule: "@daily", duration: 1h, timeZone: Local}`:                   "IANA",
		`{from: "2027-01-02T00:00:00Z", until: "2027-01-01T00:00:00Z"}`:         "later than from",
		`{from: tomorrow}`:                                                      "spec.from",
		`{clusterSelector: {matchExpressions: [{key: env, operator: Equals}]}}`: "spec.clusterSelector",
	} {
		if got := parse(t, spec)[0].Mistakes; len(got) != 1 || !strings.Contains(got[0].Error(), want) {
			t.Errorf("%s has the mistakes %v, want one with %q", spec, got, want)
		}
	}
}

func TestPausesAddUp(t *testing.T) {
	var status window.Status
	start := at(t, "2027-01-01T00:00:00Z")
	now := start
	for range 100 {
		status = status.Next(nil, true, now.Add(time.Minute)).Next(nil, true, now.Add(time.Hour)).Next(nil, false, now.Add(time.Hour+time.Minute))
		now = now.Add(2 * time.Hour)
	}
	status = status.Next(nil, true, now)
	for since, want := range map[time.Time]time.Duration{
		start: 101 * time.Hour, now.Add(-90 * time.Minute): 91 * time.Minute, now.Add(time.Minute): 59 * time.Minute,
	} {
		if got := status.PausedSince(since, now.Add(time.Hour)); got != want || len(status.Pauses) > 32 {
			t.Errorf("since %s: %s in %d pauses, want %s", since, got, len(status.Pauses), want)
		}
	}
}
