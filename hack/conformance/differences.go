package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/hack/localchart"
)

//go:embed differences.yaml
var differencesYAML []byte

// difference is a reason for which some specs fail, or are not run.
type difference struct {
	Reason string `json:"reason"`
	Suite  string `json:"suite"`
	// Specs are whole names, or the beginnings of names followed by *.
	Specs []string `json:"specs"`
	// FailsWith lists the setups with which they fail. Without any, they are left out.
	FailsWith []localchart.Setup `json:"failsWith"`
	// MayPass is for specs that race with Mizzen, and sometimes win.
	MayPass bool `json:"mayPass"`
	// RunsOffline has them run after all where nothing can leave loopback.
	RunsOffline bool `json:"runsOffline"`
}

type differences []difference

func parseDifferences(text []byte) (known differences, err error) {
	if err := yaml.UnmarshalStrict(text, &known); err != nil {
		return nil, fmt.Errorf("differences.yaml: %w", err)
	}
	for _, d := range known {
		if d.Reason == "" || !slices.ContainsFunc(suites, func(s suite) bool { return s.name == d.Suite }) {
			return nil, fmt.Errorf("differences.yaml: %q needs a reason and the name of a suite", d.Specs)
		}
	}
	return known, nil
}

func (s spec) matches(name string) bool {
	beginning, isPattern := strings.CutSuffix(name, "*")
	return s.String() == name || isPattern && strings.HasPrefix(s.String(), beginning)
}

func (known differences) leavesOut(s spec, offline bool) bool {
	return slices.ContainsFunc(known, func(d difference) bool {
		runs := len(d.FailsWith) > 0 || d.RunsOffline && offline
		return !runs && slices.ContainsFunc(d.Specs, s.matches)
	})
}

func (known differences) expectsFailure(s spec, setup localchart.Setup) bool {
	return slices.ContainsFunc(known, func(d difference) bool {
		return slices.Contains(d.FailsWith, setup) && slices.ContainsFunc(d.Specs, s.matches)
	})
}

func (known differences) mayPass(s spec) bool {
	return slices.ContainsFunc(known, func(d difference) bool { return d.MayPass && slices.ContainsFunc(d.Specs, s.matches) })
}

// requireSpecs fails if the list names a spec that the suite lacks. One that must not run might have another name now.
func (known differences) requireSpecs(suite string, specs []spec) error {
	for _, d := range known {
		for _, name := range d.Specs {
			if d.Suite == suite && !slices.ContainsFunc(specs, func(s spec) bool { return s.matches(name) }) {
				return fmt.Errorf("the suite %s has no spec %q; differences.yaml is for the version of KubeVela that docs/conformance.md names", suite, name)
			}
		}
	}
	return nil
}
