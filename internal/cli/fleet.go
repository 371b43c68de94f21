package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/internal/cli/members"
	fleets "mizzen.dev/mizzen/internal/kube/cluster"
)

// fleetOptions must be called only after client has succeeded.
func (c *cluster) fleetOptions(systemNamespace string) fleets.FleetOptions {
	options := fleets.FleetOptions{
		Namespace: systemNamespace, UserAgent: c.rest.UserAgent, ProbeTimeout: c.probeTimeout,
		Timeouts: fleets.Timeouts{Read: c.rest.Timeout, Flag: "--request-timeout"},
	}
	if c.writesNothing {
		options.Wrap = func(next http.RoundTripper) http.RoundTripper { return readOnly{next} }
	}
	return options
}

// loadFleet reads the cluster Secrets again, and keeps what is known of the members. If they cannot be read,
// the fleet that it returns with the error gives that error for every member.
func (c *cluster) loadFleet(ctx context.Context, systemNamespace string) (*fleets.Fleet, error) {
	reader, err := c.client()
	if err != nil {
		return nil, err
	}
	if c.fleet == nil {
		c.fleet = fleets.NewFleet(c.fleetOptions(systemNamespace))
		context.AfterFunc(ctx, c.fleet.Close)
	}
	_ = c.fleet.Load(ctx, reader) // without the records, an abandoned cluster is merely missing
	_, err = c.fleet.Members()
	return c.fleet, err
}

func (c *cluster) registry(cmd *cobra.Command, systemNamespace string) (*members.Registry, error) {
	typed, err := c.client()
	if err != nil {
		return nil, err
	}
	return &members.Registry{
		Client: typed, FleetOptions: c.fleetOptions(systemNamespace), Warn: func(format string, args ...any) { warn(cmd, format, args...) },
	}, nil
}
