package application

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/components"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// activeRun is the run that a reconcile works on, with what its steps deliver.
type activeRun struct {
	*scope
	identity *identity
	store    revisionStore
	delivery *deliver.Delivery
	trackers *tracker.Set
	// overtaken is set when status is of an earlier run than the cluster, and the spec cannot be followed to fix that.
	overtaken bool
	// unsupported is what the revision uses that Mizzen does not have. Only vela-core can have run it then.
	unsupported []support.Finding

	// plan and placements are nil without a revision. planErr says why the plan has no steps.
	plan       *workflow.Plan
	planErr    error
	placements *placement.Steps
	// fleet is the members that topologies choose from.
	fleet policy.Fleet
	// reinstallErr is why an instant rollback has not reached some of its clusters. It holds up none of the others.
	reinstallErr error
	// continued holds the steps that this reconcile has had go on for a cluster.
	continued sets.Set[continuation]
}

func (r *route) newRun(ctx context.Context, delivery *deliver.Delivery, trackers *tracker.Set, overtaken bool) *activeRun {
	run := &activeRun{scope: r.scope, identity: r.identity, store: r.store, delivery: delivery, trackers: trackers, overtaken: overtaken}
	run.continued = sets.New[continuation]()
	// A step that names a cluster which has left has still delivered to the others.
	run.fleet = components.FleetOf(ctx, r.deliverer.Cluster.Fleet(), r.options.DeprecatedPolicySpec).TrustingNames()
	if current := delivery.Target.Revision; current != nil {
		run.unsupported = r.options.Support.InSnapshot(r.app, current.Snapshot)
		run.plan, run.planErr = r.options.planOf(current.Snapshot)
		run.placements = placement.New(current.Snapshot, run.plan, run.fleet)
	}
	return run
}

// planOf returns a plan without steps, and why, if a run of the snapshot can only fail.
func (o *Options) planOf(snapshot *v1beta1.Snapshot) (*workflow.Plan, error) {
	defer metrics.Since(metrics.Plans, time.Now())
	plan, err := workflow.Build(snapshot)
	if overLimit := o.Limits.CheckWorkflow(snapshot, plan); overLimit != nil {
		plan, err = plan.Emptied(), overLimit
	}
	return plan.SuspendingOnFailure(o.SuspendOnFailure), err
}

func (a *activeRun) target() *revision.Target { return a.delivery.Target }

// hasUsableRevision reports whether the run's revision is at hand, is the one that the cluster has, and can be rendered.
func (a *activeRun) hasUsableRevision() bool {
	return a.target().Revision != nil && !a.overtaken && len(a.unsupported) == 0
}

// applied returns the instances that the run's steps are known to have applied.
func (a *activeRun) applied() []placement.Instance {
	members := sync.OnceValue(a.delivery.Inventory().Members)
	return a.placements.Applied(a.target().Workflow(), func(member string, named bool) bool {
		if named {
			return !a.deliverer.Cluster.Fleet().IsAbandoned(member)
		}
		return members().Has(member)
	})
}

// reproducible returns those of them that can be rendered again outside their step.
func (a *activeRun) reproducible() []render.Instance {
	return a.placements.Renderable(placement.WithoutInputs(a.applied()))
}

// isPredictable reports whether no step can have changed what another delivered in a way that only running it would tell.
func (a *activeRun) isPredictable() bool { return len(a.placements.All().Unknown) == 0 }

// earlierRun implements deliver.EarlierRun.
func (a *activeRun) earlierRun(ctx context.Context, name string) (*revision.Revision, []render.Instance) {
	history, _ := a.store.list(ctx)
	earlier, _ := history.Open(name) // without it, health goes by today's definitions
	if earlier == nil {
		return nil, nil
	}
	plan, _ := workflow.Build(earlier.Snapshot)
	steps := placement.New(earlier.Snapshot, plan, a.fleet)
	return earlier, steps.Renderable(steps.Applied(earlier.Object.Status.Workflow, func(string, bool) bool { return true }))
}

// propertyFindings compares the revision's properties with its definitions, once.
func (a *activeRun) propertyFindings() render.Findings {
	if ref := a.target().Revision.Ref; a.memory.properties.of != ref {
		a.memory.properties = checkedProperties{of: ref, Findings: a.placements.CheckProperties(a.deliverer.TrialRenderer)}
	}
	return a.memory.properties.Findings
}
