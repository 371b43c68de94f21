package app

import (
	"context"
	"fmt"

	"k8s.io/client-go/dynamic"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

// startFleet returns the member clusters, or nil if they are off. It waits for nothing, and a member that is dead stops nothing.
func startFleet(ctx context.Context, api *connection, s config.Settings) (_ *cluster.Fleet, stop func(), _ error) {
	if !s.Clusters.Enabled {
		return nil, func() {}, nil
	}
	options := cluster.FleetOptions{
		Namespace: s.Definitions.SystemNamespace,
		Gateway:   cluster.Gateway{URL: s.Clusters.GatewayURL, CAFile: s.Clusters.GatewayCAFile, Insecure: s.Clusters.GatewayInsecure, Credentials: api.credentials},
		UserAgent: api.config.UserAgent,
		QPS:       float32(s.Client.QPS), Burst: s.Client.Burst,
		Timeouts:     timeouts(s.Client),
		ProbeTimeout: s.Clusters.ProbeTimeout,
		Metrics:      api.requests,
		Wrap:         api.fence.Wrap,
	}
	if s.Clusters.DisableRemoteClient {
		options.Mapper = api.mapper
	}
	if options.Gateway.URL != "" && options.Gateway.Insecure {
		klog.Warning("The cluster gateway's certificate is not verified; set --cluster-gateway-ca-file")
	}
	core, err := corev1.NewForConfig(api.config)
	if err != nil {
		return nil, nil, fmt.Errorf("setting up the watch of cluster Secrets: %w", err)
	}
	hub, err := dynamic.NewForConfig(api.config)
	if err != nil {
		return nil, nil, fmt.Errorf("setting up the watch of the gateway's APIService: %w", err)
	}
	// Reconciles go on for a while after the stop signal, and need their members until then.
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	fleet := cluster.NewFleet(options)
	go fleet.Watch(ctx, core.RESTClient(), hub)
	return fleet, stop, nil
}
