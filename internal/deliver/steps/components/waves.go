package components

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/waves"
)

func (p *part) cluster() string { return cmp.Or(p.Placement.Cluster, oam.LocalCluster) }

// advanceInWaves delivers to the clusters of the waves that have started, and then decides whether the next one does.
func (r *rollout) advanceInWaves(ctx context.Context, inWaves waves.Policy, fleet policy.Fleet, parallelism int) (call.Reply, error) {
	before, err := r.divide(inWaves, fleet)
	if err != nil {
		return call.Reply{}, finalUnlessListing(err)
	}
	reached := before.Reached()
	r.parts = slices.DeleteFunc(r.parts, func(p *part) bool { return !reached.Has(p.cluster()) }) // no part waits for one on another cluster
	_, _ = r.advance(ctx, parallelism)                                                            // each part keeps its own error
	resumed := r.Step.Phase == v1beta1.StepRunning && r.Step.Reason == v1beta1.StepReasonSuspend
	decision := inWaves.Advance(before, r.observe(), resumed, time.Now())
	if decision.Passes(before) {
		r.confirmHealth(ctx)
		decision = inWaves.Advance(before, r.observe(), resumed, time.Now())
	}
	r.Controller.RecordWaves(decision)
	switch {
	case decision.Phase == waves.Halted:
		return call.Reply{}, &render.InvalidError{Problem: decision.Message}
	case decision.Phase == waves.Held:
		return call.Reply{}, &apply.WaitingError{Message: decision.Message, ForWindow: true} // unlike a reply, this is not polled for
	case before.Phase == waves.Done:
		// A cluster that has come since is in no budget, and fails the step as it would without waves.
		if i := slices.IndexFunc(r.parts, func(p *part) bool { return p.err != nil && !slices.Contains(before.Failed, p.cluster()) }); i >= 0 {
			return call.Reply{}, r.parts[i].err
		}
	}
	return call.Reply{Waiting: decision.Message, Suspend: decision.Phase == waves.AwaitingApproval}, nil
}

func (r *rollout) divide(inWaves waves.Policy, fleet policy.Fleet) (waves.Progress, error) {
	members, err := fleet.Members()
	if err != nil {
		return waves.Progress{}, err
	}
	labelsOf := map[string]labels.Set{}
	for _, member := range members {
		labelsOf[member.Name] = member.Labels
	}
	clusters := make([]string, len(r.parts))
	for i, p := range r.parts {
		clusters[i] = p.cluster()
	}
	return inWaves.Divide(waves.Entry.In(&r.App.Status).Of(r.Step), clusters, labelsOf)
}

// observe sums up the parts by cluster. A part that only waits for another says least.
func (r *rollout) observe() map[string]waves.Observation {
	seen, ranks := map[string]waves.Observation{}, map[string]int{}
	for _, p := range r.parts {
		wait, isWait := errors.AsType[*apply.WaitingError](p.err)
		_, isJob := errors.AsType[*deliver.JobError](p.err)
		_, isInvalid := errors.AsType[*render.InvalidError](p.err)
		var rank int
		var own waves.Observation
		switch {
		case isJob, isInvalid:
			rank, own = 4, waves.Observation{Problem: p.err.Error(), Final: true}
		case isWait && wait.ForWindow:
			rank, own = 3, waves.Observation{Problem: wait.Message, Held: true}
		case p.err != nil:
			rank, own.Problem = 2, p.err.Error()
		case p.waitsFor == waitsForOthers:
			own.Problem = fmt.Sprintf("component %q waits for others", p.Component.Name)
		case p.waitsFor != "":
			rank, own.Problem = 1, fmt.Sprintf("component %q %s", p.Component.Name, p.waitsFor)
		default:
			rank = -1
		}
		if highest, found := ranks[p.cluster()]; !found || rank > highest {
			seen[p.cluster()], ranks[p.cluster()] = own, rank
		}
	}
	return seen
}

// confirmHealth asks the clusters themselves about the parts that their watches show as healthy.
func (r *rollout) confirmHealth(ctx context.Context) {
	healthy := slices.DeleteFunc(slices.Clone(r.parts), func(p *part) bool { return p.waitsFor != "" || p.err != nil })
	instances := make([]render.Instance, len(healthy))
	for i, p := range healthy {
		instances[i] = forHealth(deliver.Request{Instance: p.Instance, Sensitive: r.Sensitive})
	}
	for i, health := range r.Delivery.HealthFromServers(ctx, instances) {
		if !health.IsReady() {
			healthy[i].waitsFor = describeUnhealthy(health)
		}
	}
}
