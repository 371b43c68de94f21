package policy_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// readRules takes each policy as its type, a space and its properties.
func readRules(t *testing.T, texts ...string) (*policy.Rules, error) {
	t.Helper()
	return policy.RulesOf(policiesOf(t, texts...), nil)
}

func policiesOf(t *testing.T, texts ...string) (policies []v1beta1.ApplicationPolicy) {
	t.Helper()
	for _, text := range texts {
		policyType, properties, _ := strings.Cut(text, " ")
		raw, err := yaml.YAMLToJSON([]byte(properties))
		if err != nil {
			t.Fatal(err)
		}
		policies = append(policies, v1beta1.ApplicationPolicy{Name: "p", Type: policyType, Properties: &runtime.RawExtension{Raw: raw}})
	}
	return policies
}

func TestSelectors(t *testing.T) {
	workload := policy.SubjectOf(policy.PartialObject([]byte(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"shop","labels":{
		"app.oam.dev/component":"web","workload.oam.dev/type":"webservice","app.oam.dev/resourceType":"WORKLOAD","odd":1}}}`)))
	lateTrait := policy.SubjectOf(policy.PartialObject([]byte(`{"apiVersion":"v1","kind":"Service","metadata":{"name":"shop","labels":{
		"app.oam.dev/component":"web","trait.oam.dev/type":"expose"}}}`)))
	for selector, want := range map[string][2]bool{
		`{}`:                             {false, false},
		`{componentNames: []}`:           {false, false},
		`{componentNames: [db, web]}`:    {true, true},
		`{componentTypes: [webservice]}`: {true, false},
		`{oamTypes: [TRAIT]}`:            {false, true},
		`{traitTypes: [expose]}`:         {false, true},
		`{traitTypes: [""]}`:             {false, false},
		`{resourceNames: [shop], resourceTypes: [Deployment]}`: {true, false},
	} {
		rules, err := readRules(t, "take-over {rules: [{selector: "+selector+"}]}")
		if got := [2]bool{rules.For(workload).TakeOver, rules.For(lateTrait).TakeOver}; err != nil || got != want {
			t.Errorf("%s matches %v, want %v; error %v", selector, got, want, err)
		}
	}
}

func TestPoliciesOfOneTypeAreMerged(t *testing.T) {
	const all = "selector: {resourceTypes: [Secret]}"
	rules, err := readRules(t,
		"garbage-collect {applicationRevisionLimit: 0, rules: [{"+all+", strategy: onAppDelete}]}",
		"garbage-collect {applicationRevisionLimit: 5, keepLegacyResource: true, rules: [{"+all+", strategy: never, propagation: cascading}]}",
		"garbage-collect {keepLegacyResource: false}",
		"apply-once {rules: [{"+all+", strategy: {path: [data], affect: onUpdate}}]}",
		"apply-once {enable: true}")
	if err != nil {
		t.Fatal(err)
	}
	want := policy.Treatment{Strategy: policy.OnAppDelete, Propagation: policy.Cascading, Kept: policy.Kept{OnUpdate: true, Paths: []string{"data"}}}
	if diff := cmp.Diff(want, rules.For(policy.Subject{Kind: "Secret"})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if *rules.RevisionLimit != 0 || !rules.KeepLegacy || rules.AppliesOnce() {
		t.Errorf("the settings are %+v", rules)
	}
}

func TestAffectSaysWhenFieldsAreKept(t *testing.T) {
	for affect, want := range map[string]policy.Kept{
		`""`:          {OnUpdate: true, OnRepair: true},
		`always`:      {OnUpdate: true, OnRepair: true},
		`onUpdate`:    {OnUpdate: true},
		`onStateKeep`: {OnRepair: true},
	} {
		rules, err := readRules(t, "apply-once {enable: true, rules: [{selector: {resourceTypes: [Secret]}, strategy: {path: [data], affect: "+affect+"}}]}")
		want.Paths = []string{"data"}
		if diff := cmp.Diff(want, rules.For(policy.Subject{Kind: "Secret"}).Kept); diff != "" || err != nil {
			t.Errorf("%s: error %v; kept (-want +got):\n%s", affect, err, diff)
		}
	}
}

func TestFaultyRules(t *testing.T) {
	for text, want := range map[string]struct {
		message string
		doubt   bool
	}{
		`garbage-collect {order: reverse}`:                              {`order: "reverse" is not one of ["dependency"]`, true},
		`garbage-collect {keepLegacyResources: true}`:                   {`unknown property "keepLegacyResources"`, true},
		`garbage-collect {rules: [{}, {propagation: orphaned}]}`:        {`rules[1].propagation: "orphaned"`, true},
		`garbage-collect {rules: [{strategy: nevr}]}`:                   {`"nevr" is not one of`, true},
		`garbage-collect {rules: [{strategy: 1}]}`:                      {`expected string, got number`, true},
		`garbage-collect [never]`:                                       {`properties: expected an object, got array`, true},
		`read-only {rules: [{selector: {resourceTypes: Secret}}]}`:      {`rules.selector.resourceTypes: expected a list, got string`, true},
		`apply-once {rules: [{strategy: {path: ["a..b"]}}]}`:            {`rules[0].strategy.path: cannot read "a..b"`, false},
		`apply-once {rules: [{strategy: {affect: never}}]}`:             {`rules[0].strategy.affect: "never"`, false},
		`resource-update {rules: [{strategy: {op: recreate}}]}`:         {`rules[0].strategy.op: "recreate"`, false},
		`resource-update {rules: [{strategy: {recreateFields: [""]}}]}`: {`recreateFields: cannot read ""`, false},
	} {
		rules, err := readRules(t, text)
		// What vela-core ignores stops no finished run.
		if isUnknown := !strings.Contains(want.message, "expected") && !strings.Contains(want.message, "cannot read"); isUnknown != (err == nil) {
			t.Errorf("%s gives the error %v", text, err)
		} else if isUnknown {
			err = policy.Check(policiesOf(t, text), false)[0]
		}
		if err == nil || !strings.Contains(err.Error(), want.message) || (rules.DeletionBlocker != nil) != want.doubt {
			t.Errorf("%s gives the error %v and the doubt %v; want %+v", text, err, rules.DeletionBlocker, want)
		}
	}
}

func TestDependenciesFollowInputsAndCutCycles(t *testing.T) {
	dependencies := policy.DependenciesOf([]v1beta1.Component{
		{Name: "web", DependsOn: []string{"api"}},
		{Name: "api", Inputs: []v1alpha1.Input{{From: "address.host"}}},
		{Name: "db", Outputs: []v1alpha1.Output{{Name: "address"}}, DependsOn: []string{"web", "db"}},
		{Name: "apart"},
	})
	if diff := cmp.Diff([]string{"api", "db"}, sets.List(dependencies.NeededBy([]string{"web", "db", "apart"}))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
