// Package window decides whether DeliveryWindows let a release go on, and when they will.
package window

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
)

// Window is a DeliveryWindow, parsed.
type Window struct {
	Name string
	// Mistakes are those of its spec. A window that has any is closed, since a freeze must not lapse for a typing error.
	Mistakes field.ErrorList
	// A selector that cannot be read selects everything.
	Namespaces, Applications, Clusters labels.Selector

	denies bool
	times  timetable
}

// timetable says when a window is in effect.
type timetable interface {
	// at also returns the earliest time at which the answer may be another, or the zero time if it never will.
	at(t time.Time) (inEffect bool, until time.Time)
}

// Parse reads a window.
func Parse(object *extensions.DeliveryWindow) *Window {
	spec := object.Spec
	w := &Window{Name: object.Name, denies: spec.Type == extensions.WindowDeny}
	w.Namespaces = w.selector("namespaceSelector", spec.NamespaceSelector)
	w.Applications = w.selector("applicationSelector", spec.ApplicationSelector)
	w.Clusters = w.selector("clusterSelector", spec.ClusterSelector)
	if spec.Schedule == "" {
		w.times = w.parseOnce(spec)
	} else {
		w.times = w.parseRecurring(spec)
	}
	return w
}

func (w *Window) refuse(name, value, problem string) {
	w.Mistakes = append(w.Mistakes, field.Invalid(field.NewPath("spec", name), value, problem))
}

func (w *Window) selector(name string, given *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(given, &metav1.LabelSelector{}))
	if err != nil {
		w.refuse(name, metav1.FormatLabelSelector(given), err.Error())
		return labels.Everything()
	}
	return selector
}

// once has a zero time for an end that is open.
type once struct{ from, until time.Time }

func (w *Window) parseOnce(spec extensions.DeliveryWindowSpec) once {
	parse := func(name, text string) time.Time {
		t, err := time.Parse(time.RFC3339, text)
		if text != "" && err != nil {
			w.refuse(name, text, "use a time such as 2030-12-24T00:00:00+01:00")
		}
		return t
	}
	o := once{parse("from", spec.From), parse("until", spec.Until)}
	if !o.until.IsZero() && !o.until.After(o.from) {
		w.refuse("until", spec.Until, "it must be later than from")
	}
	return o
}

func (o once) at(t time.Time) (bool, time.Time) {
	switch {
	case t.Before(o.from):
		return false, o.from
	case o.until.IsZero() || t.Before(o.until):
		return true, o.until
	default:
		return false, time.Time{}
	}
}

// recurring is in effect while the clock of its zone shows a time within it. So 22:00 for 8h ends at 06:00 on every night, and
// a window still covers the morning if its start falls into the hour that daylight saving skips.
type recurring struct {
	// starts is in UTC, which stands for the clock's reading.
	starts   cron.Schedule
	duration time.Duration
	zone     *time.Location
}

func (w *Window) parseRecurring(spec extensions.DeliveryWindowSpec) (r recurring) {
	var err error
	r.starts, err = parseSchedule(spec.Schedule)
	if err != nil {
		w.refuse("schedule", spec.Schedule, err.Error())
	}
	r.duration, err = time.ParseDuration(spec.Duration)
	if err != nil || r.duration <= 0 {
		w.refuse("duration", spec.Duration, "use a duration such as 8h or 1h30m")
	}
	r.zone, err = time.LoadLocation(spec.TimeZone)
	if err != nil || r.zone == time.Local {
		w.refuse("timeZone", spec.TimeZone, "use an IANA time zone such as Europe/Berlin")
	}
	return r
}

func parseSchedule(text string) (cron.Schedule, error) {
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("give the time zone in timeZone")
	}
	parsed, err := cron.ParseStandard(strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf(`use the five fields of cron, such as "0 18 * * FRI": %w`, err)
	}
	schedule, hasFields := parsed.(*cron.SpecSchedule)
	if !hasFields {
		return nil, errors.New("an interval has no fixed start; use the five fields of cron")
	}
	schedule.Location = time.UTC
	if schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("there is no such day")
	}
	return schedule, nil
}

func (r recurring) at(t time.Time) (inEffect bool, until time.Time) {
	t = t.In(r.zone)
	_, offset := t.Zone()
	clock := t.UTC().Add(time.Duration(offset) * time.Second)
	edge := r.starts.Next(clock.Add(-r.duration))
	if edge.IsZero() {
		return false, edge
	}
	inEffect = !edge.After(clock)
	if inEffect {
		edge = edge.Add(r.duration)
	}
	until = t.Add(edge.Sub(clock))
	if _, clockJumps := t.ZoneBounds(); !clockJumps.IsZero() && clockJumps.Before(until) {
		until = clockJumps
	}
	return inEffect, until
}
