package policy

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
)

const labelControlPlane = "cluster.core.oam.dev/control-plane"

// Cluster is a place to deliver to.
type Cluster struct {
	Name   string
	Labels map[string]string
}

// Fleet is what topology policies choose from. Its zero value has only the hub cluster.
type Fleet struct {
	// Members lists the other clusters. It is called only if a policy needs them.
	Members func() ([]Cluster, error)
	// DeprecatedSpec is the feature gate DeprecatedPolicySpec.
	DeprecatedSpec bool
	// TrustNames takes clusters that a policy names without asking whether they are members.
	TrustNames bool
	// OnlyNamed is true if Members gives only the clusters that policies name, since the real ones cannot be read.
	OnlyNamed bool
	// Hint ends the error about a cluster that is not found.
	Hint string
}

type topology struct {
	Clusters             []string          `json:"clusters"`
	ClusterLabelSelector map[string]string `json:"clusterLabelSelector"`
	ClusterSelector      map[string]string `json:"clusterSelector"`
	AllowEmpty           bool              `json:"allowEmpty"`
	Namespace            string            `json:"namespace"`
}

// Placements returns the union of the topology policies among policies, or the hub cluster if there is none.
func (f Fleet) Placements(policies []v1beta1.ApplicationPolicy) ([]render.Placement, error) {
	if !slices.ContainsFunc(policies, func(policy v1beta1.ApplicationPolicy) bool { return policy.Type == TypeTopology }) {
		return []render.Placement{{Cluster: oam.LocalCluster}}, nil
	}
	var placements []render.Placement
	seen := sets.New[render.Placement]()
	err := eachOfType(policies, TypeTopology, func(t topology) error {
		clusters, err := f.choose(t)
		for _, cluster := range clusters {
			if placement := (render.Placement{Cluster: cluster, Namespace: t.Namespace}); !seen.Has(placement) {
				seen.Insert(placement)
				placements = append(placements, placement)
			}
		}
		return err
	})
	return placements, err
}

func (f Fleet) choose(t topology) ([]string, error) {
	if t.ClusterLabelSelector == nil && f.DeprecatedSpec {
		t.ClusterLabelSelector = t.ClusterSelector
	}
	switch {
	case t.Clusters != nil:
		return t.Clusters, f.checkExist(t.Clusters)
	case t.ClusterLabelSelector == nil:
		return []string{oam.LocalCluster}, nil
	}
	all, err := f.clusters()
	if err != nil {
		return nil, err
	}
	var chosen []string
	for _, cluster := range all {
		own := labels.Merge(cluster.Labels, labels.Set{labelControlPlane: fmt.Sprint(cluster.Name == oam.LocalCluster)})
		if labels.SelectorFromValidatedSet(t.ClusterLabelSelector).Matches(own) {
			chosen = append(chosen, cluster.Name)
		}
	}
	if len(chosen) == 0 && !t.AllowEmpty {
		return nil, fmt.Errorf("no cluster has the labels %s; set allowEmpty if that is in order%s", labels.Set(t.ClusterLabelSelector), f.Hint)
	}
	return chosen, nil
}

func (f Fleet) checkExist(names []string) error {
	if f.TrustNames || !slices.ContainsFunc(names, func(name string) bool { return name != oam.LocalCluster }) {
		return nil
	}
	all, err := f.clusters()
	if err != nil {
		return err
	}
	known := sets.New[string]()
	for _, cluster := range all {
		known.Insert(cluster.Name)
	}
	for _, name := range names {
		if !known.Has(name) {
			return fmt.Errorf("there is no cluster %q%s", name, f.Hint)
		}
	}
	return nil
}

func (f Fleet) clusters() ([]Cluster, error) {
	all := []Cluster{{Name: oam.LocalCluster}}
	if f.Members == nil {
		return all, nil
	}
	members, err := f.Members()
	return append(all, members...), err
}

// TrustingNames returns the fleet with TrustNames set.
func (f Fleet) TrustingNames() Fleet {
	f.TrustNames = true
	return f
}
