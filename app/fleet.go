package app

import (
	"context"
	"fmt"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/process/certs"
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
	typed, err := kubernetes.NewForConfig(api.config)
	if err != nil {
		return nil, nil, fmt.Errorf("setting up the watch of cluster Secrets: %w", err)
	}
	hub, err := dynamic.NewForConfig(api.config)
	if err != nil {
		return nil, nil, fmt.Errorf("setting up the watch of the gateway's APIService: %w", err)
	}
	// Reconciles go on for a while after the stop signal, and need their members until then.
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	if s.Clusters.GatewayTLSSecret != "" {
		rotator := newGatewayRotator(typed, hub, s.Clusters)
		options.Gateway.CA = rotator.Bundle
		go func() { _ = rotator.Start(ctx) }() // it logs its errors, and returns none
	}
	fleet := cluster.NewFleet(options)
	go fleet.Watch(ctx, typed.CoreV1().RESTClient(), hub)
	return fleet, stop, nil
}

// newGatewayRotator is for every shard, since each may need the CA.
func newGatewayRotator(typed kubernetes.Interface, hub dynamic.Interface, s config.Clusters) *certs.Rotator {
	target := certs.APIService{Name: cluster.GatewayAPIService, Client: hub, Service: namespacedName(s.GatewayService)}
	if server, err := cluster.ServerURL(s.GatewayURL); err == nil {
		target.Hosts = []string{server.Hostname()}
	}
	return certs.NewRotator(typed, certs.Options{Target: target, Secret: namespacedName(s.GatewayTLSSecret), SharedWithKubeVela: true})
}
