package diff

import (
	"errors"
	"maps"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// place works out what the steps deliver. For a user who may not read the members, those that are named are taken to exist.
func (j *job) place(snapshot *v1beta1.Snapshot, plan *workflow.Plan) *placement.Steps {
	fleet := j.Inspector.Cluster.Fleet()
	members := policy.Fleet{Members: cluster.ForTopology(fleet.Members)}
	if _, err := fleet.Members(); err != nil {
		members = placement.NamedFleet(snapshot)
	}
	members.DeprecatedSpec = !j.Gates.NoDeprecatedSelector
	steps := placement.New(snapshot, plan, members)
	j.deliveries = steps.All()
	inspect.Probe(fleet, j.deliveries.Clusters())
	return steps
}

// isUnreachable reports whether err only says that a member cannot be asked from here. Each such member is reported once.
func (j *job) isUnreachable(err error) bool {
	down, is := errors.AsType[*cluster.UnreachableError](err)
	if is {
		j.unreachable[down.Cluster] = down.Cause
	}
	return is
}

func (j *job) reportUnreachable() {
	for _, name := range slices.Sorted(maps.Keys(j.unreachable)) {
		j.unknownf("the objects in cluster %s are not compared, since it cannot be reached from here: %v", name, j.unreachable[name])
	}
}
