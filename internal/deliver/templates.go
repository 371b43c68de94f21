package deliver

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/lifecycle"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// ForTemplates is AsApplication for the rendering of templates, whose writes then meet the checks of delivered objects.
// component is empty for the template of a policy or a config.
func (d *Delivery) ForTemplates(ctx context.Context, component string) context.Context {
	return steps.WithWriteGuard(d.AsApplication(ctx), writeGuard{d, component})
}

// writeGuard implements steps.WriteGuard.
type writeGuard struct {
	delivery  *Delivery
	component string
}

func (g writeGuard) Check(ref live.Ref, before, after *live.Object) error {
	d := g.delivery
	treatment := d.Rules().For(policy.Subject{Group: ref.Group, Kind: ref.Kind, Name: ref.Name})
	return d.shared.Applier.CheckUntracked(d.owner(), ref, treatment, before, after)
}

func (g writeGuard) Review(ctx context.Context, cluster string, object *unstructured.Unstructured, sensitive bool) error {
	if !g.delivery.Gate.Reviews(ctx) {
		return nil
	}
	return g.delivery.Gate.Review(ctx, lifecycle.Resources{
		Cluster: cmp.Or(cluster, oam.LocalCluster), Component: g.component, Objects: []*unstructured.Unstructured{object},
	}, sensitive)
}

func (g writeGuard) RunHasFinished() bool {
	run := g.delivery.App.Status.Workflow
	return run != nil && run.Finished
}
