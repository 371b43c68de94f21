package app

import (
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// chartDownloadTimeout bounds the fetching of one chart, its repository's index included. No reconcile worker waits for it.
const chartDownloadTimeout = 2 * time.Minute

func newCharts(mgr ctrl.Manager, fleet *cluster.Fleet, evaluators cueeval.Transport, s config.Settings) (*helm.Renderer, error) {
	// It is never started, so each read asks the server under the Application's identity.
	objects, err := objcache.NewCluster(mgr.GetConfig(), mgr.GetHTTPClient(), mgr.GetRESTMapper())
	if err != nil {
		return nil, err
	}
	objects.Reach(fleet)
	charts := &helm.Renderer{Cluster: objects, Evaluators: evaluators, Limits: helm.Limits{
		Download: chartDownloadTimeout, ArchiveBytes: s.Limits.HTTPReplyBytes, DecompressedBytes: s.Limits.DecompressedBytes,
		Cache: helm.CacheSettings{
			Bytes: s.ChartCache.MaxBytes, SweepInterval: s.ChartCache.SweepInterval, ImmutableTTL: s.ChartCache.ImmutableTTL, MutableTTL: s.ChartCache.MutableTTL,
		},
	}}
	return charts, metrics.MeasureChartCache(charts.CachedBytes)
}
