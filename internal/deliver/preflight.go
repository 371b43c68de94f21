package deliver

import (
	"cmp"
	"context"
	"errors"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/limits"
	"mizzen.dev/mizzen/internal/plan/render"
)

// Preflight renders the policies, and instances that the run is sure to deliver as given, so that a mistake or a passed limit
// is found before anything is applied. Such a failure is a *render.InvalidError. Templates that call out are left until their turn.
// keep says that no component is ever applied in another form, so that the objects can be used.
func (d *Delivery) Preflight(ctx context.Context, instances []render.Instance, keep bool) error {
	var size limits.Size
	count := func(name string, result render.Result, err error) error {
		if errors.Is(err, render.ErrNeedsCall) {
			return nil
		}
		err = cmp.Or(err, size.Add(result.Objects...))
		if err != nil {
			return err
		}
		return d.shared.checkSize(size, name)
	}
	for _, instance := range instances {
		d.shared.Cluster.Fleet().Expect(instance.Placement.Cluster)
	}
	ready, trial := map[string]render.Result{}, d.shared.TrialRenderer
	for _, instance := range instances {
		result, err := d.renderer.component(ctx, trial, Request{Instance: instance}, false)
		if cluster.IsUnreachable(err) || cluster.IsUnknown(err) {
			continue // its step will say so; the steps before it need not wait
		}
		if err == nil && keep {
			ready[instance.Component.Name] = result
		}
		if err := count(instance.Component.Name, result, err); err != nil {
			return err
		}
		if d.Target.HasStage(instance.Component, v1beta1.StagePostDispatch) {
			// Only a fault in a property is sure to last until the workload has a status.
			_, err := d.renderer.component(ctx, trial, Request{Instance: instance}, true)
			if invalid, is := errors.AsType[*render.InvalidError](err); is && invalid.Field != "" {
				return err
			}
		}
	}
	for _, policy := range d.Target.ObjectPolicies() {
		result, err := d.renderer.policy(ctx, trial, policy)
		if err := count(policy.Name, result, err); err != nil {
			return err
		}
	}
	d.renderer.ready = ready
	return nil
}
