package cli

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/apply"
	"mizzen.dev/mizzen/internal/catalog"
	"mizzen.dev/mizzen/internal/cli/forecast"
	"mizzen.dev/mizzen/internal/cueeval"
	"mizzen.dev/mizzen/internal/render"
	"mizzen.dev/mizzen/internal/revision"
	"mizzen.dev/mizzen/internal/steps"
)

// maxReferredObjects is the default of the controller's --max-rendered-objects.
const maxReferredObjects = 10_000

// forecaster puts together the controller's parts. Its flags and gates cannot be seen from here, so nothing is forbidden.
func (c *cluster) forecaster(ctx context.Context, w *workspace, systemNamespace string) (*forecast.Forecaster, error) {
	inspector, err := c.inspector(systemNamespace)
	if err != nil {
		return nil, err
	}
	typed, err := c.client()
	if err != nil {
		return nil, err
	}
	version, err := inspector.Cluster.Discovery().ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's version: %w", err)
	}
	// Few templates import a Package, and one that does will say that it is missing.
	var list cuev1alpha1.PackageList
	if err := w.library.Installed().List(ctx, &list); err != nil && !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing Packages: %w", err)
	}
	packages := make([]*cuev1alpha1.Package, len(list.Items))
	for i := range list.Items {
		packages[i] = &list.Items[i]
	}
	return &forecast.Forecaster{
		Inspector: inspector,
		Catalog:   catalog.New(w.library.Installed(), systemNamespace),
		Given:     w.library.Given(),
		Copier: catalog.Copier{
			Reader: typed, Mapper: typed.RESTMapper(), MaxObjects: maxReferredObjects,
			Reach: revision.Reach{NoURLs: true, DeprecatedLabelSelector: true, LegacyTypeIdentifier: true},
		},
		Renderer:       render.New(w.limits.Evaluator(steps.Offline(cueeval.NewInProcess(), packages...)), render.Options{}),
		Applier:        apply.New(inspector.Cluster, apply.Options{AllowCrossNamespace: true}),
		ClusterVersion: *version,
	}, nil
}
