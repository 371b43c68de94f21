package restrict_test

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/restrict"
)

func parse(t *testing.T, spec, annotation string) (restrictions *v1beta1.Restrictions, annotations map[string]string) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(spec), &restrictions); err != nil {
		t.Fatal(err)
	}
	return restrictions, map[string]string{oam.AnnotationRestrictNamespaces: annotation}
}

// teamA is the namespace team-a, with the label tier=gold. It counts how often it is read.
func teamA(reads *int, exempt string) restrict.Namespace {
	return restrict.Namespace{Name: "team-a", Read: func() (*metav1.ObjectMeta, error) {
		*reads++
		return &metav1.ObjectMeta{Labels: map[string]string{"tier": "gold"}, Annotations: map[string]string{oam.AnnotationQuotaExempt: exempt}}, nil
	}}
}

func TestWhoMayUseADefinition(t *testing.T) {
	for name, tc := range map[string]struct {
		spec, annotation string
		refused          bool
		reads            int
	}{
		"everyone, without restrictions":      {annotation: " , "},
		"everyone, with an empty list":        {spec: `{namespaces: []}`},
		"a name that matches needs no labels": {spec: `{namespaces: [other, "team-?"], namespaceSelector: {matchLabels: {tier: tin}}}`},
		"a pattern covers the whole name":     {spec: `{namespaces: [team]}`, refused: true},
		"a malformed pattern matches nothing": {spec: `{namespaces: ["team-["]}`, refused: true},
		"a selector is enough":                {spec: `{namespaces: [other], namespaceSelector: {matchLabels: {tier: gold}}}`, reads: 1},
		"other labels are not":                {spec: `{namespaceSelector: {matchLabels: {tier: tin}}}`, refused: true, reads: 1},
		"an empty selector matches all":       {spec: `{namespaceSelector: {}}`, annotation: "other"},
		"a malformed one matches none":        {spec: `{namespaceSelector: {matchExpressions: [{key: tier, operator: Like}]}}`, refused: true},
		"the annotation is a list":            {annotation: "other, team-*"},
		"the spec replaces it":                {spec: `{namespaces: [other]}`, annotation: "team-a", refused: true},
		"a quota alone does not":              {spec: `{quota: [{limit: 1}]}`, annotation: "other", refused: true},
		"nobody, under an unknown rule":       {spec: `{requireRoles: [{kind: Role, name: admin}]}`, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			reads := 0
			refusal, err := restrict.Of(parse(t, tc.spec, tc.annotation)).Refusal(teamA(&reads, ""))
			if err != nil || (refusal != "") != tc.refused || reads != tc.reads {
				t.Errorf("got %q and %v, after %d reads", refusal, err, reads)
			}
		})
	}
}

func TestUnreadableLabelsAllowNothing(t *testing.T) {
	broken := restrict.Namespace{Name: "team-a", Read: func() (*metav1.ObjectMeta, error) { return nil, io.EOF }}
	if _, err := restrict.Of(parse(t, `{namespaceSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}}`, "")).Refusal(broken); !errors.Is(err, io.EOF) {
		t.Errorf("the error is %v", err)
	}
}

func TestQuotas(t *testing.T) {
	for name, tc := range map[string]struct {
		quota, exempt, system string
		usage                 restrict.Usage
		refused, warned       bool
	}{
		"at the limit":                  {quota: `{limit: 3}`, usage: restrict.Usage{Others: 2, After: 1}},
		"over it":                       {quota: `{limit: 3}`, usage: restrict.Usage{Others: 2, Before: 1, After: 2}, refused: true},
		"zero forbids":                  {quota: `{limit: 0}`, usage: restrict.Usage{After: 1}, refused: true},
		"an edit that adds none passes": {quota: `{limit: 1, warn: 1}`, usage: restrict.Usage{Others: 2, Before: 1, After: 1}, warned: true},
		"warn alone never refuses":      {quota: `{warn: 2}`, usage: restrict.Usage{After: 2}, warned: true},
		"the first match counts":        {quota: `{namespaces: [x], limit: 0}, {namespaceSelector: {matchLabels: {tier: gold}}, limit: 5}, {limit: 0}`, usage: restrict.Usage{After: 1}},
		"no match, no quota":            {quota: `{namespaces: [x], limit: 0}`, usage: restrict.Usage{After: 1}},
		"an exempt namespace has none":  {quota: `{limit: 0}`, exempt: "true", usage: restrict.Usage{After: 1}},
		"only true exempts":             {quota: `{limit: 0}`, exempt: "TRUE", usage: restrict.Usage{After: 1}, refused: true},
		"the system namespace has none": {quota: `{limit: 0}`, system: "team-a", usage: restrict.Usage{After: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			var refusal, warning string
			quota, err := restrict.Of(parse(t, "{quota: ["+tc.quota+"]}", "")).QuotaIn(teamA(new(0), tc.exempt), tc.system)
			if quota != nil {
				refusal, warning = tc.usage.Against(quota)
			}
			if err != nil || (refusal != "") != tc.refused || (warning != "") != tc.warned {
				t.Errorf("got the refusal %q, the warning %q and %v", refusal, warning, err)
			}
		})
	}
}

func TestCheck(t *testing.T) {
	for _, tc := range []struct {
		kind                   v1beta1.DefinitionType
		spec, annotation, path string
	}{
		{spec: `{namespaces: [a, a, "*"], quota: [{namespaceSelector: {}, warn: 2, limit: 2}, {limit: 0}]}`},
		{spec: `{namespaces: [a, " b"]}`, path: "spec.restrictions.namespaces[1]"},
		{spec: `{namespaces: [""]}`, path: "spec.restrictions.namespaces[0]"},
		{spec: `{namespace: [a]}`, path: "spec.restrictions.namespace"},
		{spec: `{namespaces: [a]}`, annotation: "a,[", path: "metadata.annotations[definition.oam.dev/restrict-namespaces]"},
		{spec: `{quota: [{namespaces: ["["], limit: 1}]}`, path: "spec.restrictions.quota[0].namespaces[0]"},
		{spec: `{namespaceSelector: {matchLabels: {"a b": c}}}`, path: "spec.restrictions.namespaceSelector"},
		{spec: `{quota: [{namespaces: [a]}]}`, path: "spec.restrictions.quota[0]"},
		{spec: `{quota: [{warn: 2, limit: 1}]}`, path: "spec.restrictions.quota[0].warn"},
		{spec: `{quota: [{limit: 1}, {namespaces: [a], limit: 2}]}`, path: "spec.restrictions.quota[0]"},
		{kind: v1beta1.DefinitionPolicy, spec: `{quota: [{limit: 1}]}`, path: "spec.restrictions.quota"},
	} {
		spec, annotations := parse(t, tc.spec, tc.annotation)
		var paths []string
		for _, fault := range restrict.Check(cmp.Or(tc.kind, v1beta1.DefinitionTrait), spec, annotations) {
			paths = append(paths, fault.Path.String())
		}
		if got := strings.Join(paths, " "); got != tc.path {
			t.Errorf("%s: the faults are at %q, want %q", tc.spec, got, tc.path)
		}
	}
}
