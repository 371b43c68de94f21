package shard

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// The reasons for a move, as the annotation and the metric give them.
const (
	MoveUnassigned = "unassigned"
	MoveDead       = "dead"
	MoveRebalance  = "rebalance"
	MoveByHand     = "by-hand"
)

var moves = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "mizzen_shard_moves_total", Help: "Applications that this process has moved to another shard.",
}, []string{"reason"})

// ReportMove counts, logs and announces a move that has ended.
func ReportMove(ctx context.Context, events record.EventRecorder, app client.Object, from, to, reason string) {
	moves.WithLabelValues(reason).Inc()
	log.FromContext(ctx).Info("Moved", "from", from, "to", to, "reason", reason)
	because := map[string]string{
		MoveUnassigned: "it had none",
		MoveDead:       "shard " + from + " is dead",
		MoveRebalance:  "it is in that shard's share, and was in " + from,
		MoveByHand:     "its label was changed from " + from,
	}
	events.Eventf(app, corev1.EventTypeNormal, "Moved", "Moved to shard %s: %s", to, because[reason])
}
