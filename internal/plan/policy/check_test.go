package policy_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mizzen.dev/mizzen/internal/plan/policy"
)

func TestCheckFindsWhatAPolicyWouldIgnore(t *testing.T) {
	const secrets = "selector: {resourceTypes: [Secret]}"
	for rule, tc := range map[string]struct {
		policies []string
		gate     bool
		want     string
	}{
		"a misspelt property":               {policies: []string{`topology {namspace: prod}`}, want: `unknown property "namspace"`},
		"one of an override":                {policies: []string{`override {component: []}`}, want: `unknown property "component"`},
		"env-binding without its dash":      {policies: []string{`envbinding {envs: [{name: a}]}`}, want: "env-binding with a dash"},
		"one deep in an environment":        {policies: []string{`env-binding {envs: [{name: a, placement: {cluster: eu}}]}`}, want: `unknown property "cluster"`},
		"one of release":                    {policies: []string{`release {rolback: true}`}, want: "rolback"},
		"the old selector without its gate": {policies: []string{`topology {clusterSelector: {a: b}}`}, want: "rename it to clusterLabelSelector"},
		"the old selector with its gate":    {policies: []string{`topology {clusterSelector: {a: b}}`}, gate: true},
		"both selectors":                    {policies: []string{`topology {clusterSelector: {a: b}, clusterLabelSelector: {a: c}}`}, gate: true, want: "keep one"},
		"names beside a selector":           {policies: []string{`topology {clusters: [eu], clusterLabelSelector: {a: b}}`}, want: "ignored beside clusters"},
		"a rule that selects nothing":       {policies: []string{`garbage-collect {rules: [{` + secrets + `}, {strategy: never}]}`}, want: "rules[1].selector: it is empty"},
		"rules that were never enabled":     {policies: []string{`apply-once {rules: [{` + secrets + `, strategy: {path: [data]}}]}`}},
		"a policy of the user's own":        {policies: []string{`quota {anything: 1}`}},
	} {
		t.Run(rule, func(t *testing.T) {
			err := errors.Join(policy.Check(policiesOf(t, tc.policies...), tc.gate)...)
			if (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestRulesThatNoPolicyEnables(t *testing.T) {
	const rules = `rules: [{selector: {resourceTypes: [Secret]}, strategy: {path: [data]}}]`
	for name, tc := range map[string]struct {
		policies []string
		want     []int
	}{
		"are found":                      {[]string{`topology {}`, `apply-once {` + rules + `}`}, []int{1}},
		"unless they are turned off":     {[]string{`apply-once {enable: false, ` + rules + `}`}, nil},
		"or another policy enables them": {[]string{`apply-once {` + rules + `}`, `apply-once {enable: true}`}, nil},
	} {
		if got := policy.NotEnabled(policiesOf(t, tc.policies...)); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
