package deliver

import (
	"cmp"
	"context"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/status"
)

// allowsStage reports whether the objects of a stage may be applied now, because all before it is healthy.
func (c *healthChecker) allowsStage(ctx context.Context, stage v1beta1.Stage, instance render.Instance) bool {
	target := c.d.Target
	switch {
	case stage == v1beta1.StagePreDispatch,
		stage == v1beta1.StageDefaultDispatch && (!target.HasStage(instance.Component, v1beta1.StagePreDispatch) || c.d.Inventory().HasStage(instance, stage)),
		stage == v1beta1.StagePostDispatch && !target.HasStage(instance.Component, stage):
		return true
	}
	h := c.d.Health(ctx, instance)
	return !h.Unknown && health.ReadyFor(stage, target.Definitions(), instance.Component, h.ComponentStatus)
}

// noteRefusal remembers that the server has refused the objects of an instance's PostDispatch traits.
func (c *healthChecker) noteRefusal(instance render.Instance, err error) {
	if c.refused == nil {
		c.refused = map[inventory.InstanceID]string{}
	}
	id := c.d.Inventory().Instances().IDOf(instance)
	c.refused[id] = "Not applied: " + err.Error()
	delete(c.checked, id)
}

// markRefused shows a refusal of this reconcile, or one that status has, and leaves those traits out of the instance's health.
func (c *healthChecker) markRefused(in *inventory.Instances, instance render.Instance, s *v1beta1.ComponentStatus) {
	const stage = v1beta1.StagePostDispatch
	target, traits := c.d.Target, instance.Component.Traits
	if !target.HasStage(instance.Component, stage) || c.d.Inventory().HasStage(instance, stage) || len(s.Traits) != len(traits) {
		return
	}
	id := in.IDOf(instance)
	message := cmp.Or(c.refused[id], status.RefusalIn(in.LastHealth(id)))
	if message == "" {
		return
	}
	s.Healthy = s.WorkloadHealthy
	for i, trait := range traits {
		if render.StageOf(target.Definitions(), trait.Type) != stage {
			s.Healthy = s.Healthy && s.Traits[i].Healthy
			continue
		}
		if s.Message == s.Traits[i].Message {
			s.Message = ""
		}
		s.Traits[i] = v1beta1.TraitStatus{Type: s.Traits[i].Type, Pending: true, Message: message, Details: map[string]string{status.DetailRefused: "true"}}
	}
}
