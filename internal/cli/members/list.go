package members

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Cluster is one row of mizzen cluster list.
type Cluster struct {
	inspect.Member
	Alias          string `json:"alias,omitempty"`
	Endpoint       string `json:"endpoint,omitempty"`
	CredentialType string `json:"credentialType,omitempty"`
	// Labels leaves out the reserved ones.
	Labels map[string]string `json:"labels,omitempty"`
	// Applications are those with objects there, as namespace/name. It is null if the trackers cannot be listed.
	Applications []string `json:"applications"`
	// Records names the ConfigMaps that list what was abandoned.
	Records []string `json:"records,omitempty"`
}

// List returns the hub cluster, which the caller has already probed, and then by name the members and the clusters that only
// trackers or records mention. The selector sees the same labels as a topology policy does.
func (r *Registry) List(ctx context.Context, local Cluster, selector labels.Selector) ([]Cluster, error) {
	registered, err := r.Registrations(ctx)
	if err != nil {
		return nil, err
	}
	chosen := func(name string, own labels.Set) bool {
		return selector.Matches(labels.Merge(own, labels.Set{reservedPrefix + "control-plane": strconv.FormatBool(name == oam.LocalCluster)}))
	}
	listed, isRegistered := map[string]*Cluster{}, map[string]bool{oam.LocalCluster: true}
	if chosen(oam.LocalCluster, nil) {
		listed[oam.LocalCluster] = &local
	}
	var probes sync.WaitGroup
	for _, member := range registered {
		isRegistered[member.Name] = true
		if chosen(member.Name, member.Labels) {
			c := clusterOf(member)
			listed[c.Name] = c
			probes.Go(func() { r.probe(ctx, member, c) })
		}
	}
	u, usageErr := r.usage(ctx)
	records, recordsErr := r.records(ctx)
	probes.Wait()
	if err := errors.Join(usageErr, recordsErr); err != nil {
		r.Warn("the list is incomplete: %v", err)
	}
	u = cmp.Or(u, &usage{})
	for _, t := range u.unreadable {
		r.Warn("the list is incomplete: %s", t)
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(u.byCluster)), slices.Collect(maps.Keys(records))) {
		hasObjects := u.byCluster[name] != nil || slices.ContainsFunc(records[name], isActive)
		if hasObjects && !isRegistered[name] && selector.Empty() {
			listed[name] = formerMember(name, records[name])
		}
	}
	all := []Cluster{}
	for name, c := range listed {
		if c.State != inspect.Abandoned && usageErr == nil {
			c.Applications = append([]string{}, u.byCluster[name].applications()...)
		}
		all = append(all, *c)
	}
	slices.SortFunc(all, func(a, b Cluster) int { return cmp.Compare(live.ClusterName(a.Name), live.ClusterName(b.Name)) })
	return all, nil
}

func clusterOf(member cluster.Registration) *Cluster {
	c := &Cluster{Member: inspect.Member{Name: member.Name}, Alias: member.Alias, CredentialType: member.CredentialType, Labels: maps.Clone(member.Labels)}
	c.Endpoint, _ = endpointOf("", member.Endpoint) // the probe says what is wrong with it
	maps.DeleteFunc(c.Labels, func(key, _ string) bool { return strings.HasPrefix(key, reservedPrefix) })
	if member.Version != nil {
		c.Version = member.Version.GitVersion
	}
	return c
}

func (r *Registry) probe(ctx context.Context, member cluster.Registration, c *Cluster) {
	if answer, err := cluster.Probe(ctx, member, r.FleetOptions); err != nil {
		c.State, c.Cause = inspect.Unreachable, err.Error()
	} else {
		c.State, c.Version = inspect.Reachable, answer.GitVersion
	}
}

func formerMember(name string, parts []*corev1.ConfigMap) *Cluster {
	if !slices.ContainsFunc(parts, isActive) {
		return &Cluster{Member: inspect.Member{Name: name, State: inspect.Missing, Cause: "it has no Secret: join it, or detach it with --abandon"}}
	}
	return &Cluster{
		Member:   inspect.Member{Name: name, State: inspect.Abandoned, Cause: "what is left is in ConfigMap " + strings.Join(namesOf(parts), ", ")},
		Endpoint: parts[0].Data[keyEndpoint], Applications: objectsIn(parts).applications(), Records: namesOf(parts),
	}
}
