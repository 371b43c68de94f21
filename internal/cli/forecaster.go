package cli

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/cli/guard"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// These are the controller's defaults.
const (
	maxReferredObjects   = 10_000
	chartDownloadTimeout = 2 * time.Minute
)

// forecastParts is what a forecaster reads definitions from and evaluates with, and the rules that it follows.
type forecastParts struct {
	systemNamespace string
	definitions     client.Reader
	given           []client.Object
	evaluator       cueeval.Evaluator
	charts          cueeval.Transport
	rendering       render.Options
	applying        apply.Options
	reach           revision.Reach
	evaluating      steps.Options
	chartLimits     helm.Limits
	noPackages      bool
}

// forecastParts evaluates in this process. It does not know the controller's flags and gates, so nothing is forbidden.
func (w *workspace) forecastParts(systemNamespace string) forecastParts {
	return forecastParts{
		systemNamespace: systemNamespace, definitions: w.library.Installed(), given: w.library.Given(),
		evaluator: w.limits.Evaluator(cueeval.NewInProcess()),
		charts: func(ctx context.Context, req cueeval.Request) (answer cueeval.Answer, err error) {
			answer.Chart, err = guard.Run(ctx, w.limits, func() ([]byte, error) { return helm.Evaluate(req.Chart) })
			return answer, err
		},
		applying:    apply.Options{AllowCrossNamespace: true},
		reach:       revision.Reach{DeprecatedLabelSelector: true, LegacyTypeIdentifier: true},
		evaluating:  steps.Options{Limits: steps.DefaultLimits},
		chartLimits: helm.Limits{Download: chartDownloadTimeout, ArchiveBytes: 16 << 20, DecompressedBytes: 64 << 20},
	}
}

// forecaster puts together the controller's parts. Its renderer downloads charts, and offline does not.
func (c *cluster) forecaster(ctx context.Context, parts forecastParts) (_ *diff.Forecaster, offline cueeval.Evaluator, _ error) {
	inspector, err := c.inspector(parts.systemNamespace)
	if err != nil {
		return nil, nil, err
	}
	version, err := inspector.Cluster.Discovery().ServerVersion()
	if err != nil {
		return nil, nil, fmt.Errorf("reading the cluster's version: %w", err)
	}
	fleet, _ := inspector.Fleet(ctx) // a forecast that needs a member says why it has none
	inspector.Cluster.Reach(fleet)
	// Few templates import a Package, and one that does will say that it is missing.
	var list cuev1alpha1.PackageList
	if err := parts.definitions.List(ctx, &list); err != nil && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) {
		return nil, nil, fmt.Errorf("listing Packages: %w", err)
	}
	if !parts.noPackages {
		parts.evaluating.Packages = func(context.Context) ([]cuev1alpha1.Package, error) { return list.Items, nil }
	}
	parts.evaluating.Charts = &helm.Renderer{Cluster: inspector.Cluster, Limits: parts.chartLimits, Evaluators: parts.charts}
	parts.reach.NoURLs, offline = true, steps.Trial(parts.evaluator, parts.evaluating)
	return &diff.Forecaster{
		Inspector:      inspector,
		Catalog:        catalog.New(parts.definitions, parts.systemNamespace),
		Given:          parts.given,
		Copier:         catalog.Copier{Cluster: inspector.Cluster, MaxObjects: maxReferredObjects, Reach: parts.reach},
		Renderer:       render.New(steps.WithCharts(parts.evaluator, parts.evaluating), parts.rendering),
		Applier:        apply.New(inspector.Cluster, parts.applying),
		Health:         health.New(offline),
		ClusterVersion: *version,
	}, offline, nil
}
