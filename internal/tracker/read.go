package tracker

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/live"
)

// Read returns an Application's trackers to a program that has no cache. The ledger is only for looking at.
func Read(ctx context.Context, reader client.Reader, cluster *live.Cluster, app *v1beta1.Application, limit int64) (*Ledger, error) {
	return (&Store{uncached: reader, cluster: cluster, limit: limit}).LoadFresh(ctx, app)
}
