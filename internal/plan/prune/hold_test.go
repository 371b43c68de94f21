package prune

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

func TestWhichDeletionsAreHeld(t *testing.T) {
	const (
		claim      = "apiVersion: v1, kind: PersistentVolumeClaim"
		deployment = "apiVersion: apps/v1, kind: Deployment"
		crd        = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"
		withClaims = "apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenDeleted: %s}}"
		selects    = "garbage-collect {rules: [{selector: {resourceNames: [it]}, strategy: %s}]}"
		protection = "release {deletionProtection: true}"
	)
	consent := fmt.Sprintf(selects, "onAppUpdate")
	for rule, tc := range map[string]struct {
		object, confirmation           string
		policies                       []string
		asked, empty, missed, occupied bool
		want                           policy.HoldReason
	}{
		"a dropped workload goes":          {object: deployment},
		"a dropped claim waits":            {object: claim, want: policy.HoldData},
		"so does a CRD":                    {object: crd, want: policy.HoldDependents},
		"and a cloud resource":             {object: "apiVersion: rds.services.k8s.aws/v1alpha1, kind: DBInstance", want: policy.HoldCloudResource},
		"a StatefulSet that takes claims":  {object: fmt.Sprintf(withClaims, "Delete"), want: policy.HoldClaims},
		"but not one that leaves them":     {object: fmt.Sprintf(withClaims, "Retain")},
		"its UID confirms":                 {object: claim, confirmation: "1234"},
		"no other value does":              {object: claim, confirmation: "true", want: policy.HoldData},
		"asking for it is consent":         {object: claim, asked: true},
		"a rule that selects it is too":    {object: claim, policies: []string{consent}},
		"but not for what is still inside": {object: crd, policies: []string{consent}, occupied: true, want: policy.HoldDependents},
		"nor is one that is to keep it":    {object: deployment, policies: []string{fmt.Sprintf(selects, "onAppDelete")}, want: policy.HoldOnAppDelete},
		"protection beats a rule":          {object: claim, policies: []string{consent, protection}, want: policy.HoldProtected},
		"protection beats asking":          {object: crd, policies: []string{protection}, asked: true, want: policy.HoldProtected},
		"protection leaves workloads":      {object: deployment, policies: []string{protection}},
		"an empty run holds everything":    {object: deployment, policies: []string{consent}, empty: true, want: policy.HoldEmptyRun},
		"so does a cluster that came late": {object: deployment, policies: []string{consent}, missed: true, want: policy.HoldClusterRejoined},
	} {
		t.Run(rule, func(t *testing.T) {
			content := &unstructured.Unstructured{}
			text := fmt.Sprintf(`{%s, metadata: {name: it, uid: "1234", annotations: {mizzen.dev/confirm-deletion: %q}}}`, tc.object, tc.confirmation)
			if err := yaml.Unmarshal([]byte(text), &content.Object); err != nil {
				t.Fatal(err)
			}
			object, err := live.Compact(content)
			if err != nil {
				t.Fatal(err)
			}
			removal := Removal{Ref: live.RefOf(content), Rules: []*policy.Rules{rulesOf(t, tc.policies)}, occupied: tc.occupied}
			if !tc.asked {
				removal.Pruning = &Pruning{Rules: removal.Rules, Empty: tc.empty}
			}
			if tc.missed {
				removal.Pruning.Missed = sets.New(removal.Ref.Key)
			}
			if got := removal.For(object).holdFor(object); got != tc.want {
				t.Errorf("the hold is %q, want %q", got, tc.want)
			}
		})
	}
}

// rulesOf takes each policy as its type, a space and its properties.
func rulesOf(t *testing.T, texts []string) *policy.Rules {
	t.Helper()
	var policies []v1beta1.ApplicationPolicy
	for _, text := range texts {
		policyType, properties, _ := strings.Cut(text, " ")
		raw, err := yaml.YAMLToJSON([]byte(properties))
		if err != nil {
			t.Fatal(err)
		}
		policies = append(policies, v1beta1.ApplicationPolicy{Type: policyType, Properties: &runtime.RawExtension{Raw: raw}})
	}
	rules, err := policy.RulesOf(policies, nil)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}
