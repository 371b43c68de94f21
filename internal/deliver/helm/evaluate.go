package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

// evaluate has an evaluator run the job, as often as its lookups take.
func evaluate(ctx context.Context, evaluators cueeval.Transport, j *job, find finder) (outcome, error) {
	out, err := evaluateInRounds(ctx, evaluators, j, find)
	if err != nil {
		return out, fmt.Errorf("rendering the chart: %w", err)
	}
	return out, nil
}

func evaluateInRounds(ctx context.Context, evaluators cueeval.Transport, j *job, find finder) (outcome, error) {
	for range mostRounds {
		encoded, err := json.Marshal(j)
		if err != nil {
			return outcome{}, err
		}
		answer, err := evaluators(ctx, cueeval.Request{Chart: encoded})
		var out outcome
		if err == nil {
			err = json.Unmarshal(answer.Chart, &out)
		}
		if err == nil && out.Failure != "" {
			err = errors.New(out.Failure)
		}
		if err != nil || len(out.Lookups) == 0 {
			return out, err
		}
		if err := j.answer(ctx, find, out.Lookups); err != nil {
			return out, err
		}
	}
	return outcome{}, fmt.Errorf("it still makes new lookups after %d rounds", mostRounds)
}

func (r *Renderer) describeCluster(name string, j *job) error {
	api, err := r.Cluster.DiscoveryOf(name)
	if err != nil {
		return err
	}
	version, err := api.ServerVersion()
	if err != nil {
		return fmt.Errorf("reading the cluster's version: %w", err)
	}
	_, lists, err := api.ServerGroupsAndResources()
	served := sets.New[string]()
	if failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err); partial {
		for groupVersion, cause := range failed { // an API that is down is not absent
			if cluster.IsUnreachable(cause) {
				return fmt.Errorf("reading the cluster's APIs: %w", cause)
			}
			served.Insert(groupVersion.String())
		}
	} else if err != nil {
		return fmt.Errorf("reading the cluster's APIs: %w", err)
	}
	for _, list := range lists {
		served.Insert(list.GroupVersion)
		for _, resource := range list.APIResources {
			served.Insert(list.GroupVersion + "/" + resource.Kind)
		}
	}
	j.KubeVersion, j.APIVersions = version.GitVersion, sets.List(served)
	return nil
}
