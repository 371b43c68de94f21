package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// table is what a workload reports. Rows are matched between runs by their names, and tables by their titles.
type table struct {
	title string
	// columns has the heading of the rows' names first.
	columns []string
	rows    []tableRow
}

type tableRow struct {
	name    string
	figures []figure
}

// figure is one measure, with a sample from each run. Without samples it is an empty cell.
type figure struct {
	samples []float64
	format  func(float64) string
}

// measured returns the figure of one run, which is empty for NaN. format is number, duration, size or percent.
func measured(value float64, format func(float64) string) figure {
	if math.IsNaN(value) {
		return figure{}
	}
	return figure{samples: []float64{value}, format: format}
}

func (t *table) add(name string, figures ...figure) {
	t.rows = append(t.rows, tableRow{name, figures})
}

// mergeRun adds the samples of another run to the tables of the runs before it.
func mergeRun(tables, run []table) []table {
	for _, next := range run {
		i := slices.IndexFunc(tables, func(t table) bool { return t.title == next.title })
		if i < 0 {
			tables = append(tables, next)
			continue
		}
		for _, row := range next.rows {
			tables[i].mergeRow(row)
		}
	}
	return tables
}

func (t *table) mergeRow(next tableRow) {
	i := slices.IndexFunc(t.rows, func(row tableRow) bool { return row.name == next.name })
	if i < 0 {
		t.rows = append(t.rows, next)
		return
	}
	for column, f := range next.figures {
		if known := &t.rows[i].figures[column]; len(f.samples) > 0 {
			known.samples, known.format = append(known.samples, f.samples...), f.format
		}
	}
}

// String gives Markdown.
func (t table) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n| %s |\n|%s\n", t.title, strings.Join(t.columns, " | "), strings.Repeat("---|", len(t.columns)))
	for _, row := range t.rows {
		fmt.Fprintf(&text, "| %s |", row.name)
		for _, f := range row.figures {
			fmt.Fprintf(&text, " %s |", f)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// String gives the median, and the range if the runs differ.
func (f figure) String() string {
	if len(f.samples) == 0 {
		return ""
	}
	lowest, highest := f.format(slices.Min(f.samples)), f.format(slices.Max(f.samples))
	if lowest == highest {
		return lowest
	}
	if _, unit, hasUnit := strings.Cut(highest, " "); hasUnit {
		lowest = strings.TrimSuffix(lowest, " "+unit)
	}
	return fmt.Sprintf("%s (%s–%s)", f.format(median(f.samples)), lowest, highest)
}

func median[T ~int64 | ~float64](samples []T) T {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// number gives three digits.
func number(value float64) string {
	if value == 0 {
		return "0"
	}
	return strconv.FormatFloat(value, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(value))))), 64)
}

func duration(seconds float64) string {
	if seconds < 1 {
		return number(seconds*1000) + " ms"
	}
	return number(seconds) + " s"
}

func size(bytes float64) string {
	if bytes < 1<<20 {
		return number(bytes/(1<<10)) + " KiB"
	}
	return number(bytes/(1<<20)) + " MiB"
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
