package rollback

import (
	"context"
	"sync"

	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// CheckMembers warns of clusters at which the revision's run would stop. They may be back by then, so nothing is refused.
func (p *Plan) CheckMembers(ctx context.Context, inspector *inspect.Inspector) {
	steps, err := workflow.Build(p.To.Snapshot)
	if err != nil {
		return // the run will say so
	}
	var unread error
	load := sync.OnceValue(func() (fleet *cluster.Fleet) {
		fleet, unread = inspector.Fleet(ctx)
		return fleet
	})
	c := placement.New(p.To.Snapshot, steps, policy.Fleet{
		DeprecatedSpec: true, Members: cluster.ForTopology(func() ([]cluster.Registration, error) { return load().Members() }),
	}).All()
	var members []inspect.Member
	if names := inspect.MembersAmong(c.Clusters()); len(names) > 0 {
		members = inspect.Probe(load(), names)
	}
	if unread != nil {
		p.warnf("the revision's member clusters were not checked: %v", unread)
		return
	}
	for _, step := range c.Unknown {
		if step.Err != nil {
			p.warnf("step %q cannot place its components in today's fleet: %v", step.Step, step.Err)
		}
	}
	for _, member := range members {
		if member.State != inspect.Reachable {
			p.warnf("the run cannot finish without cluster %s, which from here is %s: %s", member.Name, member.State, member.Cause)
		}
	}
}
