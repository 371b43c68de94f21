package steps

import (
	cuev1alpha1 "mizzen.dev/mizzen/api/cue/v1alpha1"
	"mizzen.dev/mizzen/internal/cueeval"
	"mizzen.dev/mizzen/internal/helm"
)

// WithCharts is Offline, except that it renders Helm charts. That reads and downloads, and installs nothing.
func WithCharts(next cueeval.Evaluator, charts *helm.Renderer, packages ...*cuev1alpha1.Package) cueeval.Evaluator {
	e := &evaluator{next: next, options: Options{Packages: Fixed(packages...), Limits: offlineLimits}}
	e.outside = map[name]function{{"helm", "render"}: renderChart(charts)}
	return cueeval.Transport(e.serve)
}
