package steps

import (
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// WithCharts is WithoutIO, except that it renders Helm charts. That reads and downloads, and installs nothing.
func WithCharts(next cueeval.Evaluator, o Options) cueeval.Evaluator {
	e := &evaluator{next: next, options: o}
	e.outside = map[name]function{{"helm", "render"}: renderChart(o.Charts)}
	return cueeval.Transport(e.serve)
}
