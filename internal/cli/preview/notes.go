package preview

import (
	"cmp"
	"slices"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/plan/render"
)

// policyEffects says what the built-in policies do that bear on the objects themselves.
var policyEffects = map[string]string{
	"topology":    "chooses the clusters and namespaces that the objects go to",
	"override":    "changes the properties and traits of components, or leaves components out",
	"replication": "makes several copies of components",
	"waves":       "sets the order in which clusters get the objects",
	"env-binding": "changes components for each environment, and chooses where they go",
	"debug":       "keeps the values of workflow steps for inspection",
}

// placingPolicies act through the steps that name them.
var placingPolicies = []string{"topology", "override", "replication", "waves", "env-binding"}

// effectOf says what a policy does that makes no objects. It is empty for one that does.
func (r *run) effectOf(policy v1beta1.ApplicationPolicy) string {
	if render.IsBuiltInPolicy(policy.Type) {
		return cmp.Or(policyEffects[policy.Type], "governs how the objects are written, kept or deleted")
	}
	if definition := render.FindPolicy(r.input.Definitions, policy.Type); definition != nil && definition.Scope != "" {
		return "rewrites the Application before it is rendered"
	}
	return ""
}

// suppliedLater names what may set a property of the component on a cluster, or is empty.
func (a *attempt) suppliedLater() string {
	hasInputs := func(step v1alpha1.SubStep) bool { return len(step.Inputs) > 0 }
	overrides := func(policy v1beta1.ApplicationPolicy) bool {
		return policy.Type == "override" || policy.Type == "env-binding"
	}
	switch workflow := a.app.Spec.Workflow; {
	case len(a.in.Component.Inputs) > 0:
		return "the component's inputs"
	case a.instance.TakesInputs:
		return "the inputs of a step"
	case a.instance.Step != "":
		return ""
	case slices.ContainsFunc(a.app.Spec.Policies, overrides):
		return "a policy"
	case workflow != nil && slices.ContainsFunc(workflow.Steps, func(step v1alpha1.Step) bool {
		return hasInputs(step.SubStep) || slices.ContainsFunc(step.SubSteps, hasInputs)
	}):
		return "the inputs of a step"
	}
	return ""
}

// noteDifferences says why a component that rendered may do so otherwise on a cluster.
func (a *attempt) noteDifferences() {
	if component := a.in.Component; len(component.Inputs) > 0 || a.instance.TakesInputs {
		a.Report.Addf(report.Note, a.app.doc.At(a.path+".inputs"),
			"component %q is rendered without its inputs, which only a running workflow supplies", component.Name)
	}
}
