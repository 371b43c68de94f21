package main

import (
	"context"
	"fmt"
	"strings"

	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
)

const (
	// maxClusters keeps a typo from filling the machine's memory.
	maxClusters = 10
	// stagedClusters is what the staged rollout needs: the hub cluster, staging and production.
	stagedClusters = 3
)

// member is a cluster beside the hub cluster.
type member struct {
	name, stage string
	*localcluster.Cluster
}

// startMembers starts all clusters but the hub cluster, and joins them as a user would.
func startMembers(ctx context.Context, group *procgroup.Group, local *localcluster.Cluster, dir *folder, opts options) (members []member, err error) {
	for n := range opts.clusters - 1 {
		m := member{name: "production", stage: "production"}
		if n == 0 {
			m = member{name: "staging", stage: "staging"}
		} else if n > 1 {
			m.name = fmt.Sprintf("production-%d", n)
		}
		fmt.Println("Starting and joining the member cluster", m.name)
		m.Cluster, err = startCluster(ctx, group, m.name, dir, opts.assets)
		if err != nil {
			return nil, err
		}
		join := local.Command(opts.cli, "cluster", "join", m.Kubeconfig, "--name", m.name, "--labels", "stage="+m.stage, "--probe-timeout=30s")
		if out, err := group.Adopt(join).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("joining %s: %w\n%s", m.name, err, out)
		}
		members = append(members, m)
	}
	return members, nil
}

// kubeconfigs is a value for KUBECONFIG. The first file's context is the current one.
func kubeconfigs(local *localcluster.Cluster, members []member) string {
	paths := []string{local.Kubeconfig}
	for _, m := range members {
		paths = append(paths, m.Kubeconfig)
	}
	return strings.Join(paths, ":")
}

// nextSteps are the commands to try.
func nextSteps(opts options) string {
	switch {
	case opts.isStaged():
		return `  mizzen cluster list
  mizzen status shop                                      # the first wave is done, and the second waits for approval
  mizzen workflow resume shop && mizzen status shop --wait
  kubectl --context mizzen-production get deployment shop`
	case opts.clusters > 1:
		return `  mizzen cluster list
  kubectl --context mizzen-staging get nodes`
	}
	return `  kubectl get applications
  mizzen status hello`
}
