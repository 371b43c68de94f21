package placement

import (
	"encoding/json"
	"errors"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// ErrNeedsFleet is why a step cannot be followed with NamedFleet.
var ErrNeedsFleet = errors.New("it chooses among the member clusters")

// NamedFleet takes it that every cluster which a topology names exists. Which clusters have a label it cannot say.
func NamedFleet(snapshot *v1beta1.Snapshot) policy.Fleet {
	return policy.Fleet{DeprecatedSpec: true, OnlyNamed: true, Members: func() (members []policy.Cluster, _ error) {
		for _, p := range policy.All(snapshot) {
			var topology struct{ Clusters []string }
			var selectors struct{ ClusterLabelSelector, ClusterSelector map[string]string }
			if p.Type != policy.TypeTopology || p.Properties == nil {
				continue
			}
			// A fault in the properties is reported where they are read for placing.
			_, _ = json.Unmarshal(p.Properties.Raw, &topology), json.Unmarshal(p.Properties.Raw, &selectors)
			if topology.Clusters == nil && (selectors.ClusterLabelSelector != nil || selectors.ClusterSelector != nil) {
				return nil, ErrNeedsFleet
			}
			for _, name := range topology.Clusters {
				if name != oam.LocalCluster {
					members = append(members, policy.Cluster{Name: name})
				}
			}
		}
		return members, nil
	}}
}

func (s *Steps) memberNames() (names []string, _ error) {
	if s.fleet.OnlyNamed {
		return nil, ErrNeedsFleet
	}
	if s.fleet.Members == nil {
		return nil, nil
	}
	members, err := s.fleet.Members()
	for _, member := range members {
		names = append(names, member.Name)
	}
	return names, err
}
