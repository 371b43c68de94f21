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

var defaultChartLimits = helm.Limits{Download: chartDownloadTimeout, ArchiveBytes: 16 << 20, DecompressedBytes: 64 << 20}

// diffInputs says where a diff reads definitions, how it evaluates templates, and which rules it follows.
type diffInputs struct {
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

// diffInputs evaluates in this process. The controller's flags and feature gates are not known here, so everything is allowed.
func (w *workspace) diffInputs(systemNamespace string) diffInputs {
	return diffInputs{
		systemNamespace: systemNamespace, definitions: w.library.Installed(), given: w.library.Given(),
		evaluator:   w.limits.Evaluator(cueeval.NewInProcess()),
		charts:      w.chartEvaluator,
		applying:    apply.Options{AllowCrossNamespace: true},
		reach:       revision.Reach{DeprecatedLabelSelector: true, LegacyTypeIdentifier: true},
		evaluating:  steps.Options{Limits: steps.DefaultLimits},
		chartLimits: defaultChartLimits,
	}
}

// newDiffer builds a diff from the controller's own parts. Its renderer downloads charts, and the offline evaluator does not.
func (c *cluster) newDiffer(ctx context.Context, in diffInputs) (_ *diff.Differ, offline cueeval.Evaluator, _ error) {
	inspector, err := c.inspector(in.systemNamespace)
	if err != nil {
		return nil, nil, err
	}
	version, err := inspector.Cluster.Discovery().ServerVersion()
	if err != nil {
		return nil, nil, fmt.Errorf("reading the cluster's version: %w", err)
	}
	fleet, _ := inspector.Fleet(ctx) // a diff that needs a member says why it has none
	inspector.Cluster.Reach(fleet)
	// Few templates import a Package, and one that does will say that it is missing.
	var list cuev1alpha1.PackageList
	if err := in.definitions.List(ctx, &list); err != nil && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) {
		return nil, nil, fmt.Errorf("listing Packages: %w", err)
	}
	if !in.noPackages {
		in.evaluating.Packages = func(context.Context) ([]cuev1alpha1.Package, error) { return list.Items, nil }
	}
	in.evaluating.Charts = &helm.Renderer{Cluster: inspector.Cluster, Limits: in.chartLimits, Evaluators: in.charts}
	in.reach.NoURLs, offline = true, steps.WithoutIO(in.evaluator, in.evaluating)
	return &diff.Differ{
		Inspector:      inspector,
		Catalog:        catalog.New(in.definitions, in.systemNamespace),
		Given:          in.given,
		Copier:         catalog.Copier{Cluster: inspector.Cluster, MaxObjects: maxReferredObjects, Reach: in.reach},
		Renderer:       render.New(steps.WithCharts(in.evaluator, in.evaluating), in.rendering),
		Applier:        apply.New(inspector.Cluster, in.applying),
		Health:         health.New(offline),
		ClusterVersion: *version,
	}, offline, nil
}
