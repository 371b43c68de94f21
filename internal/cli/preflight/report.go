// Package preflight says what would change if Mizzen took vela-core's place in a cluster. It sends only reads and dry runs.
package preflight

import (
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/cli/tree"
)

// Level says how much a finding matters.
type Level string

// The levels.
const (
	// Blocker is what works today, and would not.
	Blocker Level = "blocker"
	// AtSwap is a change that Mizzen would make as it starts, and AtNextRun one that it would make with the next run.
	AtSwap    Level = "at-swap"
	AtNextRun Level = "at-next-run"
	// Warning is what could not be checked, or may need a person's care.
	Warning Level = "warning"
	Note    Level = "note"
)

// Verdict sums up findings.
type Verdict string

// The verdicts.
const (
	Same      Verdict = "same"
	Uncertain Verdict = "uncertain"
	Differs   Verdict = "differs"
	Blocked   Verdict = "blocked"
)

var (
	// verdicts is in order of weight.
	verdicts  = []Verdict{Same, Uncertain, Differs, Blocked}
	verdictOf = map[Level]Verdict{Blocker: Blocked, AtSwap: Differs, AtNextRun: Differs, Warning: Uncertain, Note: Same}
	tones     = map[Verdict]tree.Tone{Same: tree.Good, Uncertain: tree.Busy, Differs: tree.Busy, Blocked: tree.Bad}
)

func worse(a, b Verdict) Verdict {
	return verdicts[max(slices.Index(verdicts, a), slices.Index(verdicts, b))]
}

// Finding is one thing to know before the swap.
type Finding struct {
	Level   Level  `json:"level"`
	Message string `json:"message"`
	// Diff is set for a change of an object.
	Diff string `json:"diff,omitempty"`
}

// Subject is a controller, an Application or the cluster, with what was found about it.
type Subject struct {
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name,omitempty"`
	Verdict   Verdict   `json:"verdict"`
	Findings  []Finding `json:"findings,omitempty"`
}

func newSubject(namespace, name string) Subject {
	return Subject{Namespace: namespace, Name: name, Verdict: Same}
}

func (s *Subject) add(finding Finding) {
	if !slices.Contains(s.Findings, finding) {
		s.Findings, s.Verdict = append(s.Findings, finding), worse(s.Verdict, verdictOf[finding.Level])
	}
}

func (s *Subject) addf(level Level, format string, args ...any) {
	s.add(Finding{Level: level, Message: fmt.Sprintf(format, args...)})
}

// Report is the result of a preflight.
type Report struct {
	Controllers  []Subject `json:"controllers"`
	Cluster      Subject   `json:"cluster"`
	Applications []Subject `json:"applications"`
}

// Verdict returns the worst of all.
func (r Report) Verdict() Verdict {
	verdict := r.Cluster.Verdict
	for _, subject := range slices.Concat(r.Controllers, r.Applications) {
		verdict = worse(verdict, subject.Verdict)
	}
	return verdict
}

// Text returns the report for a person. An Application without findings is only counted.
func (r Report) Text(p tree.Painter) string {
	var text strings.Builder
	for _, controller := range r.Controllers {
		controller.write(&text, p, "Controller")
	}
	r.Cluster.write(&text, p, "Cluster")
	counts := map[Verdict]int{}
	for _, app := range r.Applications {
		counts[app.Verdict]++
		if len(app.Findings) > 0 {
			app.write(&text, p, "Application")
		}
	}
	fmt.Fprintf(&text, "Applications: %d", len(r.Applications))
	for _, verdict := range verdicts {
		fmt.Fprintf(&text, ", %s: %d", verdict, counts[verdict])
	}
	return text.String() + "\n"
}

func (s *Subject) write(text *strings.Builder, p tree.Painter, kind string) {
	if s.Name != "" {
		kind += " " + s.Namespace + "/" + s.Name
	}
	fmt.Fprintf(text, "%s: %s\n", p.Paint(tree.Strong, kind), p.Paint(tones[s.Verdict], string(s.Verdict)))
	for _, finding := range s.Findings {
		fmt.Fprintf(text, "  %s: %s\n", finding.Level, tree.OneLine(finding.Message))
		for line := range strings.Lines(diff.PaintDiff(p, finding.Diff)) {
			text.WriteString("    " + line)
		}
	}
}
