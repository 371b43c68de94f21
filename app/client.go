package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/controller/definition"
	"mizzen.dev/mizzen/internal/controller/scheduler"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/process/fair"
	"mizzen.dev/mizzen/internal/process/shard"
	"mizzen.dev/mizzen/internal/process/version"
)

// connection holds what is needed to reach the hub cluster's API server.
type connection struct {
	config *rest.Config
	// leaseConfig is outside the rate limit: a busy leader that queued its renewals would lose the Lease.
	leaseConfig *rest.Config
	// credentials has no wrapper and no rate limit.
	credentials *rest.Config
	mapper      meta.RESTMapper
	requests    *cluster.RequestMetrics
	// fence blocks writes, also to member clusters, once the Lease may be lost. Only writes to the Lease itself bypass it.
	fence *shard.Fence
	// resumes sees every watch of the hub cluster.
	resumes *cluster.ResumeGuard
}

// connect sends no request.
func connect(s config.Client) (*connection, error) {
	shared, err := loadKubeconfig(s.Kubeconfig)
	if err != nil {
		return nil, err
	}
	shared.UserAgent = "mizzen/" + version.Version
	credentials, lease := rest.CopyConfig(shared), rest.CopyConfig(shared)
	lease.QPS = -1
	// The API server is near, and would compress each event of a watch that began with a list.
	shared.DisableCompression = true

	// Given only QPS and Burst, client-go would make one bucket for each kind.
	shared.QPS, shared.Burst = float32(s.QPS), s.Burst
	shared.RateLimiter = fair.AsWork(flowcontrol.NewTokenBucketRateLimiter(shared.QPS, shared.Burst))
	fence := shard.NewFence()
	shared.Wrap(fence.Wrap)
	shared.Wrap(cluster.BoundRequests(shared.Host))
	shared.Wrap(timeouts(s).Wrapper(shared.Host))
	resumes := &cluster.ResumeGuard{}
	shared.Wrap(resumes.Wrapper(shared.Host))
	lease.Wrap(resumes.Wrapper(shared.Host))

	// The mapper gets a transport without the metrics, since they ask it for kinds.
	mapper, err := newMapper(shared)
	if err != nil {
		return nil, err
	}
	requests := cluster.NewRequestMetrics(controllerOf)
	if err := metrics.Registry.Register(requests); err != nil {
		return nil, fmt.Errorf("registering the request metrics: %w", err)
	}
	shared.Wrap(requests.Wrapper(oam.LocalCluster, shared.Host, mapper))
	shared.Wrap(cluster.Impersonate)

	klog.InfoS("Using the API server", "host", shared.Host, "qps", s.QPS, "burst", s.Burst)
	return &connection{config: shared, leaseConfig: lease, credentials: credentials, mapper: mapper, requests: requests, fence: fence, resumes: resumes}, nil
}

func timeouts(s config.Client) cluster.Timeouts {
	return cluster.Timeouts{Read: s.RequestTimeout, List: s.LongRunningTimeout, Write: s.MutatingTimeout}
}

func newMapper(cfg *rest.Config) (meta.RESTMapper, error) {
	httpClient, err := rest.HTTPClientFor(cfg)
	if err != nil {
		return nil, fmt.Errorf("setting up the client for %s: %w", cfg.Host, err)
	}
	return cluster.NewMapperByGroup(cfg, httpClient)
}

func (c *connection) provideMapper(*rest.Config, *http.Client) (meta.RESTMapper, error) {
	return c.mapper, nil
}

// controllerOf names the sender of a request.
func controllerOf(ctx context.Context) string {
	if definition.Sent(ctx) {
		return definition.Name
	}
	if scheduler.Sent(ctx) {
		return scheduler.Name
	}
	if name := external.ControllerFrom(ctx); name != "" {
		return name
	}
	if controller.ReconcileIDFromContext(ctx) != "" {
		return "application"
	}
	return "manager"
}

// loadKubeconfig never falls back from a kubeconfig that the user named, since the next source may point at another cluster.
func loadKubeconfig(path string) (*rest.Config, error) {
	if path == "" && os.Getenv(clientcmd.RecommendedConfigPathEnvVar) == "" && inPod() {
		cfg, err := rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("reading the pod's service account: %w", err)
		}
		return cfg, nil
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = path, nil
	files := strings.Join(rules.GetLoadingPrecedence(), ", ")
	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig (--kubeconfig or KUBECONFIG): %w", err)
	}
	cfg, err := clientcmd.NewNonInteractiveClientConfig(*loaded, "", &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("no cluster is selected there; set --kubeconfig or KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", files, err)
	}
	return cfg, nil
}

func inPod() bool { return os.Getenv("KUBERNETES_SERVICE_HOST") != "" }
