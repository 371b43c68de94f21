package app

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

// templates holds the two ways to evaluate a template.
type templates struct {
	// calling makes every call that a template asks for. dryRun makes only calls without I/O, and returns the first other call
	// unmade.
	calling, dryRun cueeval.Evaluator
	charts          *helm.Renderer
}

func newTemplates(ctx context.Context, mgr ctrl.Manager, fleet *cluster.Fleet, evaluators cueeval.Transport, s config.Settings) (t templates, err error) {
	evaluator := cueeval.Remember(evaluators, rememberedAnswerBytes)
	o := steps.Options{
		StrictSyntax: !s.Definitions.RewritesOldCUE(),
		Limits:       callLimits(s),
	}
	charts, err := newCharts(mgr, fleet, evaluators, s)
	if err != nil {
		return t, err
	}
	o.Charts = charts
	if s.Definitions.ExternalPackages {
		o.Packages, err = loadPackages(ctx, mgr, s.Definitions.WatchExternalPackages)
		if err != nil {
			return t, fmt.Errorf("loading Package objects: %w", err)
		}
		o.Packages = trustedPackages(o.Packages, s)
		o.PackagesChange = o.Packages != nil && s.Definitions.WatchExternalPackages
	}
	kube, web := &steps.Kube{Cluster: charts.Cluster}, steps.NewWeb(cmp.Or(s.HTTP.MaxTimeout, templateHTTPTimeout), httpLimits(s))
	return templates{calling: steps.Calling(evaluator, o, kube, web), dryRun: steps.WithoutIO(evaluator, o), charts: charts}, nil
}

func callLimits(s config.Settings) steps.Limits {
	return steps.Limits{Calls: s.Limits.EvaluationCalls, CPU: s.Limits.EvaluationCPU, MemoryBytes: s.Limits.EvaluationMemory}
}

// loadPackages returns nil if the cluster has no Packages for us. Most templates need none, so that stops nothing.
func loadPackages(ctx context.Context, mgr ctrl.Manager, watch bool) (steps.Packages, error) {
	var atStart cuev1alpha1.PackageList
	switch err := mgr.GetAPIReader().List(ctx, &atStart); {
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		klog.InfoS("Templates cannot import Package objects until a restart finds them readable", "reason", err)
		return nil, nil
	case err != nil:
		return nil, err
	case !watch:
		return func(context.Context) ([]cuev1alpha1.Package, error) { return atStart.Items, nil }, nil
	}
	// Asking now makes the informer one of those that a replica waits for before it is ready.
	_, err := mgr.GetCache().GetInformer(ctx, &cuev1alpha1.Package{})
	return func(ctx context.Context) ([]cuev1alpha1.Package, error) {
		var now cuev1alpha1.PackageList
		err := mgr.GetCache().List(ctx, &now, client.UnsafeDisableDeepCopy)
		return now.Items, err
	}, err
}
