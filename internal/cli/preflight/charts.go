package preflight

import (
	"context"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
)

// checkDeleteHooks names the Helm releases whose removal would run hooks that vela-core never runs.
func (c *Checker) checkDeleteHooks(ctx context.Context, app *v1beta1.Application, subject *Subject) {
	for _, applied := range app.Status.AppliedResources {
		ref := live.RefFrom(applied)
		if !ref.IsHelmRecord() {
			continue
		}
		object, err := c.Differ.Inspector.Cluster.Fetch(ctx, ref)
		if err != nil {
			subject.addf(Warning, "the delete hooks in %s are not checked: %v", ref, err)
		}
		if object == nil {
			continue
		}
		record, err := helm.ReadRecord(object.JSON)
		if err != nil {
			continue // the controller runs no hooks of a damaged record either
		}
		before, after, _ := record.DeleteHooks() // a fault shows when they are to run
		for _, hook := range append(before, after...) {
			subject.addf(Note, "removing Helm release %s would run %s, unless the component has options.skipHooks", record.Key(), hook)
		}
	}
}
