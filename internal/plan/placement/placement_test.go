package placement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

const (
	both      = "components: [{name: web, type: t}, {name: db, type: t}]"
	twoPlaces = "policies: [{name: eu, type: topology, properties: {clusters: [eu]}}, {name: us, type: topology, properties: {clusters: [us], namespace: shop}}]"
	applyDB   = "{name: db, type: apply-component, properties: {component: db}, outputs: [{name: host, valueFrom: output.metadata.name}]}"
	applyWeb  = "{name: web, type: apply-component, properties: {component: web}"
)

func stepsOf(t *testing.T, spec string) *placement.Steps {
	t.Helper()
	app := &v1beta1.Application{}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &app.Spec); err != nil {
		t.Fatal(err)
	}
	snapshot := revision.Take(app, v1beta1.Definitions{})
	plan, err := workflow.Build(snapshot)
	if err != nil {
		t.Fatal(err)
	}
	return placement.New(snapshot, plan, placement.NamedFleet(snapshot))
}

func names(instances []placement.Instance) (all []string) {
	for _, instance := range instances {
		all = append(all, instance.String())
	}
	return all
}

func TestWhatStepsDeliver(t *testing.T) {
	web, db := `component "web"`, `component "db"`
	type deliveries struct{ All, Certain, Unknown, Conditional []string }
	certain := func(all ...string) deliveries { return deliveries{All: all, Certain: all} }
	unknown := deliveries{Unknown: []string{"s"}}
	step := func(stepType, properties string) string {
		return "components: [{name: web, type: t, inputs: [{from: host, parameterKey: db}]}, {name: db, type: t}], " + twoPlaces +
			", workflow: {steps: [{name: s, type: " + stepType + ", properties: {" + properties + "}}]}"
	}
	for name, tc := range map[string]struct {
		spec string
		want deliveries
	}{
		"without a workflow, every component": {both, deliveries{All: []string{web, db}, Certain: []string{web, db}}},
		"with one, what it names":             {both + ", workflow: {steps: [" + applyWeb + "}]}", deliveries{All: []string{web}, Certain: []string{web}}},
		"a condition makes nothing certain": {both + ", workflow: {steps: [" + applyWeb + ", if: 'context.name == \"x\"'}]}",
			deliveries{All: []string{web}, Conditional: []string{"web"}}},
		"nor is what takes an input": {both + ", workflow: {steps: [" + applyDB + ", " + applyWeb + ", inputs: [{from: host, parameterKey: db}]}]}",
			deliveries{All: []string{db, web}, Certain: []string{db}}},
		"a deploy step places each": {"components: [{name: web, type: t}], " + twoPlaces + ", workflow: {steps: [{name: d, type: deploy, properties: {policies: [eu, us]}}]}",
			deliveries{
				All:     []string{web + ", cluster eu", web + ", cluster us, namespace shop"},
				Certain: []string{web + ", cluster eu", web + ", cluster us, namespace shop"},
			}},
		"with a policy that is missing, it is unknown": {both + ", workflow: {steps: [{name: d, type: deploy, properties: {policies: [typo]}}]}", deliveries{Unknown: []string{"d"}}},
		"and so is a step of the user's own":           {both + ", workflow: {steps: [{name: own, type: mine}]}", deliveries{Unknown: []string{"own"}}},

		"deploy-components gives each its own places, once": {
			step("deploy-components", "components: [{name: web, policies: [eu, us]}, {name: db}, {name: web, policies: [eu]}]"),
			certain(web+", cluster eu", web+", cluster us, namespace shop", db),
		},
		"but none if one is no component":                 {step("deploy-components", "components: [{name: web}, {name: typo}]"), unknown},
		"with other properties, it is the user's own":     {step("deploy-components", "components: [web]"), unknown},
		"apply-application ignores topologies and inputs": {step("apply-application", ""), certain(web, db)},
		"as does the one that does not wait":              {step("apply-application-in-parallel", ""), certain(web, db)},
		"apply-remaining leaves out its exceptions":       {step("apply-remaining", "exceptions: [web, other]"), certain(db)},
		"deploy2runtime takes the clusters that it names": {step("deploy2runtime", "clusters: [far]"), certain(web+", cluster far", db+", cluster far")},
		"an empty list means none":                        {step("deploy2runtime", "clusters: []"), deliveries{}},
		"and no list all, which only the fleet can tell":  {step("deploy2runtime", ""), unknown},
	} {
		steps := stepsOf(t, tc.spec)
		all := steps.All()
		got := deliveries{All: names(all.Instances), Certain: names(steps.Certain()), Conditional: all.Conditional}
		for _, unknown := range all.Unknown {
			got.Unknown = append(got.Unknown, unknown.Step)
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestWhatARunHasApplied(t *testing.T) {
	steps := stepsOf(t, "components: [{name: web, type: t}], "+twoPlaces+", workflow: {steps: ["+applyWeb+"}, {name: d, type: deploy, properties: {policies: [eu, us]}}]}")
	waiting := v1beta1.SubStepStatus{Phase: v1beta1.StepRunning, Reason: v1beta1.StepReasonWait}
	for name, tc := range map[string]struct {
		state v1beta1.SubStepStatus
		want  []string
	}{
		"steps that have failed":                    {state: v1beta1.SubStepStatus{Phase: v1beta1.StepFailed}},
		"a deploy step may wait for its first wave": {waiting, []string{`component "web"`}},
		"only members that it has reached":          {v1beta1.SubStepStatus{Phase: v1beta1.StepSucceeded}, []string{`component "web"`, `component "web", cluster eu`}},
	} {
		run := &v1beta1.WorkflowStatus{Steps: []v1beta1.StepStatus{{SubStepStatus: tc.state}, {SubStepStatus: tc.state}}}
		run.Steps[0].Name, run.Steps[1].Name = "web", "d"
		if diff := cmp.Diff(tc.want, names(steps.Applied(run, func(member string, _ bool) bool { return member == "eu" }))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
