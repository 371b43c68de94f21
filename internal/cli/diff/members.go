package diff

import (
	"errors"
	"maps"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/course"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// follow places the run's components. For a user who may not read the members, those that are named are taken to exist.
func (j *job) follow(snapshot *v1beta1.Snapshot, plan *workflow.Plan) course.Course {
	fleet := j.Inspector.Cluster.Fleet()
	choices := course.FleetOf(fleet.Members)
	if _, err := fleet.Members(); err != nil {
		choices = course.NamedFleet(snapshot)
	}
	choices.DeprecatedSpec = !j.Gates.NoDeprecatedSelector
	c := course.Of(snapshot, plan, choices)
	inspect.Probe(fleet, c.Clusters())
	return c
}

// isOutOfSight reports whether err only says that a member cannot be asked from here. Each such member is reported once.
func (j *job) isOutOfSight(err error) bool {
	down, is := errors.AsType[*cluster.UnreachableError](err)
	if is {
		j.unseen[down.Cluster] = down.Cause
	}
	return is
}

func (j *job) reportUnseen() {
	for _, name := range slices.Sorted(maps.Keys(j.unseen)) {
		j.unknownf("the objects in cluster %s are not compared, since it cannot be reached from here: %v", name, j.unseen[name])
	}
}
