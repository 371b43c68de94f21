package cluster

import "mizzen.dev/mizzen/internal/plan/policy"

// ForTopology returns the members as a topology policy chooses among them. It calls list only when its result is called.
func ForTopology(list func() ([]Registration, error)) func() ([]policy.Cluster, error) {
	return func() (members []policy.Cluster, _ error) {
		registered, err := list()
		for _, member := range registered {
			members = append(members, policy.Cluster{Name: member.Name, Labels: member.Labels})
		}
		return members, err
	}
}
