package application

import (
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/components"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// unitsOf returns what a step delivers, if that can be told without running it. Inputs are not filled in.
func (p *pass) unitsOf(step *workflow.Step) []deliver.Unit {
	if step.Target != nil {
		return []deliver.Unit{targetOf(step)}
	}
	if units, known := p.units[step]; known || step.Type != workflow.TypeDeploy || len(step.Inputs) > 0 {
		return units
	}
	if p.units == nil {
		p.units = map[*workflow.Step][]deliver.Unit{}
	}
	// The step itself reports what is wrong with its policies.
	if deploy, err := policy.DeployOf(step.Properties); err == nil {
		p.units[step], _ = components.Units(p.delivery.Revision.Snapshot, deploy, p.fleet)
	}
	return p.units[step]
}

func targetOf(step *workflow.Step) deliver.Unit {
	return deliver.Unit{Component: step.Target.Component, Placement: render.Placement{Cluster: step.Target.Cluster, Namespace: step.Target.Namespace}}
}

// hasApplied reports whether a step has got as far as applying all that it delivers.
func hasApplied(step *workflow.Step, state v1beta1.SubStepStatus) bool {
	return state.Phase == v1beta1.StepSucceeded || step.Target != nil && state.Reason == v1beta1.StepReasonWait
}

// appliedUnits returns the units that steps are known to have applied. With exact, it leaves out those that took inputs.
func (p *pass) appliedUnits(exact bool) []deliver.Unit {
	run := p.app.Status.Workflow
	if p.rolledBack {
		run = p.delivery.Revision.Object.Status.Workflow
	}
	plan, _ := p.planOfRun()
	states := workflow.States(run)
	var units []deliver.Unit
	positions := map[deliver.Site]int{}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if !hasApplied(step, states[step.Name]) {
			continue
		}
		for _, unit := range p.reached(step) {
			unit.Component.Inputs = slices.Concat(step.Inputs, unit.Component.Inputs)
			if at, again := positions[p.delivery.SiteOf(unit)]; again {
				units[at] = unit
			} else {
				positions[p.delivery.SiteOf(unit)], units = len(units), append(units, unit)
			}
		}
	}
	return slices.DeleteFunc(units, func(unit deliver.Unit) bool { return exact && len(unit.Component.Inputs) > 0 })
}

// isPredictable reports whether no step can have changed what another delivered in a way that only running it would tell.
func (p *pass) isPredictable() bool {
	plan, _ := p.planOfRun()
	for i := range plan.Steps {
		if step := &plan.Steps[i]; step.RunsTemplate() && len(p.unitsOf(step)) == 0 {
			return false
		}
	}
	return true
}

// certainUnits returns the units whose failure to render would be the end of the run, with nothing left to do about it.
func (p *pass) certainUnits(plan *workflow.Plan) (units []deliver.Unit, stepOf map[string]string) {
	if plan.SuspendOnFailure || slices.ContainsFunc(plan.Steps, func(step workflow.Step) bool { return step.If != "" }) {
		return nil, nil
	}
	stepOf = map[string]string{}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		for _, unit := range p.unitsOf(step) {
			if len(step.Inputs) == 0 && len(unit.Component.Inputs) == 0 {
				units, stepOf[unit.Component.Name] = append(units, unit), step.Name
			}
		}
	}
	return units, stepOf
}
