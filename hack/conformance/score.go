package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"mizzen.dev/mizzen/hack/localchart"
)

// score is the results of a part of a suite with one setup.
type score struct {
	part                 string
	setup                localchart.Setup
	passed, run, leftOut int
	// surprises differ from differences.yaml, and notes do not.
	surprises, notes []string
}

func scoresOf(s *suite, setup localchart.Setup, results []result, known differences) []score {
	scores := []score{{part: s.name, setup: setup}, {part: s.name + " (Helm)", setup: setup}}
	for _, r := range results {
		part := &scores[0]
		if r.spec.isHelm() {
			part = &scores[1]
		}
		part.add(r, known)
	}
	return slices.DeleteFunc(scores, func(s score) bool { return s.run+s.leftOut == 0 })
}

func (s *score) add(r result, known differences) {
	if r.leftOut {
		s.leftOut++
		return
	}
	s.run++
	if r.passed {
		s.passed++
	}
	failure := fmt.Sprintf("%s\n    %s", r.spec, r.failure)
	switch expected := known.expectsFailure(r.spec, s.setup); {
	case r.passed && expected && !known.mayPass(r.spec):
		s.surprises = append(s.surprises, "Passes, so take it out of differences.yaml: "+r.spec.String())
	case r.retried:
		s.notes = append(s.notes, "Passed at the second try: "+failure)
	case r.passed, expected:
	case s.setup == localchart.KubeVela:
		s.notes = append(s.notes, "Fails: "+failure)
	default:
		s.surprises = append(s.surprises, "Fails: "+failure)
	}
}

// report prints the scores, and fails if they are not as differences.yaml has them.
func report(out io.Writer, scores []score) error {
	surprises, run := 0, 0
	for _, s := range scores {
		surprises, run = surprises+len(s.surprises), run+s.run
		for _, line := range slices.Concat(s.notes, s.surprises) {
			fmt.Fprintf(out, "\n[%s] %s\n", s.setup, line)
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nSUITE\tSETUP\tPASSED\tLEFT OUT")
	for _, s := range scores {
		fmt.Fprintf(table, "%s\t%s\t%d of %d\t%d\n", s.part, s.setup, s.passed, s.run, s.leftOut)
	}
	switch err := table.Flush(); {
	case surprises > 0:
		return fmt.Errorf("results that differ from hack/conformance/differences.yaml: %d", surprises)
	case run == 0:
		return errors.New("no spec has run; check -focus")
	default:
		return err
	}
}
