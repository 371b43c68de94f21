// Package report collects what a command has to say about its input, and prints it as a compiler would.
package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"mizzen.dev/mizzen/internal/kube/manifests"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	// Error means that there is no result.
	Error Severity = "error"
	// Warning means that the result is probably not what the author meant, or is incomplete.
	Warning Severity = "warning"
	// Note says how a cluster's result may differ.
	Note Severity = "note"
)

var colours = map[Severity]string{Error: "\x1b[1;31m", Warning: "\x1b[1;33m", Note: "\x1b[1;36m"}

// Label returns "error:" and so on.
func (s Severity) Label(colour bool) string {
	if colour {
		return colours[s] + string(s) + ":\x1b[0m"
	}
	return string(s) + ":"
}

type finding struct {
	severity Severity
	at       manifests.Position
	message  string
}

// Report is a list of findings. The zero value is empty.
type Report struct {
	findings []finding
	seen     map[finding]bool
}

// Addf adds a finding, unless the report has the very same one.
func (r *Report) Addf(severity Severity, at manifests.Position, format string, args ...any) {
	f := finding{severity, at, fmt.Sprintf(format, args...)}
	if r.seen == nil {
		r.seen = map[finding]bool{}
	}
	if !r.seen[f] {
		r.seen[f], r.findings = true, append(r.findings, f)
	}
}

// AddErrors adds the faults of files.
func (r *Report) AddErrors(errs ...*manifests.Error) {
	for _, err := range errs {
		r.Addf(Error, err.Position, "%s", err.Problem)
	}
}

// Count returns the number of findings of one severity.
func (r *Report) Count(severity Severity) (n int) {
	for _, f := range r.findings {
		if f.severity == severity {
			n++
		}
	}
	return n
}

// Print writes a line for each finding, by file and line.
func (r *Report) Print(w io.Writer, colour bool) {
	slices.SortStableFunc(r.findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.at.File, b.at.File), cmp.Compare(a.at.Line, b.at.Line))
	})
	for _, f := range r.findings {
		fmt.Fprintf(w, "%s: %s %s\n", f.at, f.severity.Label(colour), f.message)
	}
}
