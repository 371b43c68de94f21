package components

import (
	"context"
	"errors"
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

type deployParams struct {
	policy.Deploy
	Parallelism int `json:"parallelism"`
}

// listError is a failure to list the clusters. Any other error of placing is the Application's own.
type listError struct{ error }

func (e listError) Unwrap() error { return e.error }

func finalUnlessListing(err error) error {
	if _, transient := errors.AsType[listError](err); err == nil || transient {
		return err
	}
	return &render.InvalidError{Problem: err.Error()}
}

// placer is the inputs of a step that delivers components as policies say.
type placer interface {
	Place(*v1beta1.Snapshot, policy.Fleet) ([]render.Instance, error)
}

// place returns what such a step delivers.
func place(snapshot *v1beta1.Snapshot, deploy placer, fleet policy.Fleet) ([]render.Instance, error) {
	instances, err := deploy.Place(snapshot, fleet)
	if err != nil {
		return nil, err
	}
	for i, instance := range instances {
		instances[i].Component, err = revision.ReferredBy(snapshot, instance.Component)
		if err != nil {
			return nil, err
		}
	}
	return instances, nil
}

func (o Options) deploy(ctx context.Context, c *call.Call, params deployParams) (reply call.Reply, err error) {
	if params.Parallelism < 1 {
		return reply, &render.InvalidError{Problem: fmt.Sprintf("parallelism is %d; use 1 or more", params.Parallelism)}
	}
	instances, err := place(c.Snapshot, params.Deploy, o.fleet(ctx, c))
	if err != nil {
		return reply, finalUnlessListing(err)
	}
	rollout := newRollout(c, instances)
	if err := rollout.order(); err != nil {
		return reply, &render.InvalidError{Problem: err.Error()}
	}
	switch inWaves, err := params.Waves(c.Snapshot); {
	case err != nil:
		return reply, &render.InvalidError{Problem: err.Error()}
	case inWaves != nil:
		return rollout.advanceInWaves(ctx, *inWaves, o.fleet(ctx, c), params.Parallelism)
	}
	reply.Waiting, err = rollout.advance(ctx, params.Parallelism)
	return reply, err
}

// deployComponents does not order the components, since each may have places of its own.
func (o Options) deployComponents(ctx context.Context, c *call.Call, params policy.DeployComponents) (reply call.Reply, err error) {
	instances, err := place(c.Snapshot, params, o.fleet(ctx, c))
	if err != nil {
		return reply, finalUnlessListing(err)
	}
	reply.Waiting, err = newRollout(c, instances).advance(ctx, 0)
	return reply, err
}

func moveState(ctx context.Context, c *call.Call, route operator.Route) (reply call.Reply, err error) {
	reply.Waiting, err = c.Controller.MoveState(ctx, route)
	return reply, err
}

func (o Options) fleet(ctx context.Context, c *call.Call) policy.Fleet {
	return FleetOf(ctx, c.Client.Cluster().Fleet(), o.DeprecatedPolicySpec)
}

// FleetOf returns the members as policies choose from them.
func FleetOf(ctx context.Context, fleet *cluster.Fleet, deprecatedSpec bool) policy.Fleet {
	return policy.Fleet{DeprecatedSpec: deprecatedSpec, Hint: hintOf(fleet), Members: cluster.ForTopology(func() ([]cluster.Registration, error) {
		cluster.Visit(ctx, cluster.AnyMember)
		members, err := fleet.Members()
		if err != nil {
			return nil, listError{err}
		}
		return members, nil
	})}
}

func hintOf(fleet *cluster.Fleet) string {
	if fleet == nil {
		return "; " + cluster.ErrDisabled.Error()
	}
	return ""
}

// placement is a place as templates spell it.
type placement struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
}

type placementList struct {
	Placements []placement `json:"placements"`
}

func (o Options) placements(ctx context.Context, c *call.Call, params policy.Deploy) (placementList, error) {
	result := placementList{[]placement{}}
	policies, err := policy.Named(c.Snapshot, params.Policies)
	if err != nil {
		return result, finalUnlessListing(err)
	}
	found, err := o.fleet(ctx, c).Placements(policies)
	for _, p := range found {
		result.Placements = append(result.Placements, placement{p.Cluster, p.Namespace})
	}
	return result, finalUnlessListing(err)
}

type clusterList struct {
	Clusters []string `json:"clusters"`
}

func (o Options) listClusters(ctx context.Context, c *call.Call, _ struct{}) (outputs[clusterList], error) {
	members, err := o.fleet(ctx, c).Members()
	names := []string{}
	for _, member := range members {
		names = append(names, member.Name)
	}
	return outputs[clusterList]{clusterList{names}}, err
}
