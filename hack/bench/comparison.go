package main

import (
	"context"
	"fmt"
	"strings"
)

// measure is one row of a comparison.
type measure struct {
	name   string
	value  func(*results) float64
	format func(float64) string
	// more is better only for a rate.
	more bool
}

var costMeasures = []measure{
	{"Controller CPU per create", func(r *results) float64 { return r.create.cpu.Seconds() }, duration, false},
	{"Controller CPU per update", func(r *results) float64 { return r.update.cpu.Seconds() }, duration, false},
	{"API requests per create", func(r *results) float64 { return r.create.requests }, number, false},
	{"API requests per update", func(r *results) float64 { return r.update.requests }, number, false},
}

var peakMemory = measure{"Peak memory", func(r *results) float64 { return float64(r.peakBytes) }, size, false}

// comparison has no theirs without a vela-core.
type comparison struct{ ours, theirs *results }

// compare takes the same results of Mizzen and of vela-core, each in an environment of its own.
func compare(ctx context.Context, o options, setup setup, take func(context.Context, *environment) (*results, error)) (c comparison, err error) {
	resultsOf := func(s subject) (got *results, err error) {
		s.setup = setup
		err = withEnvironment(ctx, o.assets, s, func(ctx context.Context, r *environment) (err error) {
			got, err = take(ctx, r)
			return err
		})
		return got, err
	}
	c.ours, err = resultsOf(o.mizzen())
	if err == nil && o.velaCore != "" {
		c.theirs, err = resultsOf(o.vela())
	}
	return c, err
}

func (c comparison) table(title string, measures []measure) table {
	t := table{title: title, columns: []string{"Measure", "Mizzen"}}
	if c.theirs != nil {
		t.columns = append(t.columns, "vela-core", "Times better")
	}
	for _, m := range measures {
		figures := []figure{measured(m.value(c.ours), m.format)}
		if c.theirs != nil {
			figures = append(figures, measured(m.value(c.theirs), m.format), c.gain(m))
		}
		t.add(m.name, figures...)
	}
	return t
}

// gain is how many times better Mizzen does. It is empty if that cannot be said.
func (c comparison) gain(m measure) figure {
	better, worse := m.value(c.ours), m.value(c.theirs)
	if m.more {
		better, worse = worse, better
	}
	if better <= 0 || worse <= 0 {
		return figure{}
	}
	return measured(worse/better, number)
}

// picture draws, for each row of a comparison, vela-core's median and Mizzen's on a scale of their own.
func picture(t table) string {
	const labelWidth, barWidth, rowHeight, top = 270, 400, 38, 34
	var body strings.Builder
	y := top
	for _, row := range t.rows {
		ours, theirs, gain := row.figures[0], row.figures[1], row.figures[2]
		if len(gain.samples) == 0 {
			continue
		}
		fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", labelWidth-10, y+19, row.name)
		longest := max(median(ours.samples), median(theirs.samples))
		for i, bar := range []struct {
			value  float64
			colour string
		}{{median(theirs.samples), "#9aa5b1"}, {median(ours.samples), "#0b6bcb"}} {
			length := max(1, int(barWidth*bar.value/longest))
			fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%d" height="13" fill="%s"/><text x="%d" y="%d" font-size="11">%s</text>`+"\n",
				labelWidth, y+15*i, length, bar.colour, labelWidth+length+6, y+15*i+11, ours.format(bar.value))
		}
		y += rowHeight
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="760" height="%d" font-family="sans-serif" font-size="13" fill="#1f2933">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="20"><tspan fill="#9aa5b1">■</tspan> vela-core  <tspan fill="#0b6bcb">■</tspan> Mizzen</text>
%s</svg>
`, y, labelWidth, body.String())
}
