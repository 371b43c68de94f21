package scheduler

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/internal/process/shard"
)

var (
	liveGauge    = prometheus.NewDesc("mizzen_shard_live", "1 if the shard renews its Lease, else 0.", []string{"shard"}, nil)
	waitingGauge = prometheus.NewDesc("mizzen_shard_waiting_applications", "Applications that are being moved, or are in no live shard.", nil, nil)
)

// gauges are worked out at each scrape. A standby gives none.
type gauges struct {
	*scheduler
	elected <-chan struct{}
}

// Describe implements prometheus.Collector.
func (gauges) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- liveGauge
	descriptions <- waitingGauge
}

// Collect implements prometheus.Collector.
func (g gauges) Collect(out chan<- prometheus.Metric) {
	select {
	case <-g.elected:
	default:
		return
	}
	view := g.leases.View()
	for id, status := range view.Shards {
		var live float64
		if status.State == shard.Live {
			live = 1
		}
		out <- prometheus.MustNewConstMetric(liveGauge, prometheus.GaugeValue, live, id)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	apps, err := g.list(ctx)
	if err != nil {
		klog.ErrorS(err, "Could not count Applications for the metrics")
		return
	}
	var waiting float64
	for i := range apps {
		assignment := shard.AssignmentOf(&apps[i])
		inTransit := assignment.Move != "" || assignment.Owner != "" && assignment.Owner != assignment.Shard
		if !g.options.Ignores(&apps[i]) && (inTransit || view.Shards[assignment.Shard].State != shard.Live) {
			waiting++
		}
	}
	out <- prometheus.MustNewConstMetric(waitingGauge, prometheus.GaugeValue, waiting)
}
