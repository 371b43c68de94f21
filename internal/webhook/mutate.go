package webhook

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

type applicationRequest = request[v1beta1.Application]

func changesSpec(r applicationRequest) bool {
	return r.old == nil || !equality.Semantic.DeepEqual(r.object.Spec, r.old.Spec)
}

func (a *admitter) mutateApplication(ctx context.Context, r applicationRequest, v *result) error {
	if changesSpec(r) {
		nameSteps(r.object.Spec.Workflow, v)
	}
	a.markShard(r, v)
	if err := a.signActs(ctx, r, v); err != nil {
		return err
	}
	if a.Sealer != nil {
		return a.sealApplication(ctx, r, v)
	}
	if a.Identity == nil {
		return nil
	}
	return a.stampIdentity(ctx, r, v)
}

// nameSteps names them in the workflow too, so that a manifest that is applied again compares as unchanged.
func nameSteps(workflow *v1beta1.ApplicationWorkflow, v *result) {
	if workflow == nil {
		return
	}
	for i := range workflow.Steps {
		step := &workflow.Steps[i]
		if step.Name == "" {
			step.Name = fmt.Sprintf("step-%d", i)
			v.set(fmt.Sprintf("/spec/workflow/steps/%d/name", i), step.Name)
		}
		for j := range step.SubSteps {
			if sub := &step.SubSteps[j]; sub.Name == "" {
				sub.Name = fmt.Sprintf("step-%d-%d", i, j)
				v.set(fmt.Sprintf("/spec/workflow/steps/%d/subSteps/%d/name", i, j), sub.Name)
			}
		}
	}
}
