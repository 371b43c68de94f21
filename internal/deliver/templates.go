package deliver

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// ForTemplates is AsApplication for the rendering of templates, whose writes then meet the checks of delivered objects.
// component is empty for the template of a policy or a config.
func (d *Delivery) ForTemplates(ctx context.Context, component string) context.Context {
	return steps.WithWriteGuard(d.Client.AsApplication(ctx), writeGuard{d, component})
}

// writeGuard implements steps.WriteGuard.
type writeGuard struct {
	d         *Delivery
	component string
}

func (g writeGuard) Check(ref live.Ref, before, after *live.Object) error {
	treatment := g.d.Target.Rules().For(policy.Subject{Group: ref.Group, Kind: ref.Kind, Name: ref.Name})
	return g.d.shared.Applier.CheckUntracked(g.d.Target.Owner(), ref, treatment, before, after)
}

func (g writeGuard) Review(ctx context.Context, cluster string, object *unstructured.Unstructured, sensitive bool) error {
	group := Group{
		Revision: g.d.Target.Revision, Cluster: cmp.Or(cluster, oam.LocalCluster), Component: g.component,
		Objects: []*unstructured.Unstructured{object}, Sensitive: sensitive, OfRelease: !g.RunHasFinished() && g.d.isRelease(),
	}
	for _, check := range g.d.setup.Checks {
		if err := check.Check(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

func (g writeGuard) RunHasFinished() bool { return g.d.Target.HasFinished() }
