package cluster

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/version"
)

// Probe asks a cluster for its version once, as a Fleet would. The cluster need not be a member yet.
func Probe(ctx context.Context, r Registration, options FleetOptions) (version.Info, error) {
	options.ProbeTimeout = cmp.Or(options.ProbeTimeout, defaultProbeTimeout)
	m := newMember(ctx, r, options, func() {})
	defer m.stop()
	connection, err := m.probe(ctx)
	if err != nil {
		return version.Info{}, err
	}
	defer connection.shutDown(nil)
	return connection.Version(), nil
}
