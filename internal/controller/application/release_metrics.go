package application

import (
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/waves"
	"mizzen.dev/mizzen/internal/plan/window"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// releaseOf implements metrics.Phases.ReleaseOf.
func releaseOf(status *v1beta1.ApplicationStatus) metrics.Release {
	release := metrics.Release{Held: window.Entry.In(status).IsPaused()}
	for _, progress := range waves.Entry.In(status).UnderWay(status.Workflow) {
		release.InWaves = release.InWaves || progress.Phase != waves.Done
		release.HasFailedClusters = release.HasFailedClusters || len(progress.Failed) > 0
	}
	return release
}
