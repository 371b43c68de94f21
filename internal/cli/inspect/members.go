package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

// Reachability is what the command line finds of a cluster. The controller has another way there, and may find otherwise.
type Reachability string

// The reachabilities.
const (
	Reachable   Reachability = "reachable"
	Unreachable Reachability = "unreachable"
	// Missing means that the cluster has no Secret, and has not been abandoned either.
	Missing   Reachability = "missing"
	Abandoned Reachability = "abandoned"
)

// Member is a cluster as it is seen from here.
type Member struct {
	Name    string       `json:"name"`
	State   Reachability `json:"state"`
	Version string       `json:"version,omitempty"`
	Cause   string       `json:"cause,omitempty"`
}

// ClustersOf returns the sorted names of the clusters that status mentions.
func ClustersOf(app *v1beta1.Application) []string {
	names := sets.New[string]()
	for _, service := range app.Status.Services {
		names.Insert(cmp.Or(service.Cluster, oam.LocalCluster))
	}
	for _, applied := range app.Status.AppliedResources {
		names.Insert(cmp.Or(applied.Cluster, oam.LocalCluster))
	}
	return sets.List(names)
}

// MembersAmong drops the hub cluster and repeats, and sorts the rest.
func MembersAmong(names []string) []string {
	return sets.List(sets.New(names...).Delete("", oam.LocalCluster))
}

// Probe asks the members all at once, so that those that are down cost one wait together.
func Probe(fleet *cluster.Fleet, names []string) []Member {
	names = MembersAmong(names)
	members := make([]Member, len(names))
	var probes sync.WaitGroup
	for n, name := range names {
		probes.Go(func() { members[n] = probe(fleet, name) })
	}
	probes.Wait()
	return members
}

func probe(fleet *cluster.Fleet, name string) Member {
	connection, err := fleet.Connect(name)
	down, isDown := errors.AsType[*cluster.UnreachableError](err)
	switch {
	case err == nil:
		return Member{Name: name, State: Reachable, Version: connection.Version().GitVersion}
	case isDown:
		return Member{Name: name, State: Unreachable, Cause: down.Cause.Error()}
	case fleet.IsAbandoned(name):
		return Member{Name: name, State: Abandoned}
	}
	return Member{Name: name, State: Missing, Cause: err.Error()}
}

// addMembers reads the cluster Secrets only for an Application that is on a member.
func (i *Inspector) addMembers(ctx context.Context, s *Status) {
	names := slices.Clone(s.Clusters)
	for _, object := range s.Objects {
		names = append(names, object.Cluster)
	}
	if len(MembersAmong(names)) == 0 {
		return
	}
	fleet, err := i.Fleet(ctx)
	if err != nil {
		s.Warnings = append(s.Warnings, "member clusters are shown as the controller reports them, and are not probed: "+err.Error())
		return
	}
	s.Members = Probe(fleet, names)
}
