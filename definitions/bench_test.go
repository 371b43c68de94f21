//go:build unix

package definitions_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/render"
)

// cpuTime counts the garbage collector's work too, and none of the machine's other load.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// newAndRepeated measures work on inputs that all differ, and on one whose answer is remembered.
func newAndRepeated[Input any](b *testing.B, input func(i int) Input, work func(Input) error) {
	next := 0
	for name, step := range map[string]int{"new": 1, "repeated": 0} {
		b.Run(name, func(b *testing.B) {
			must(b, work(input(next))) // compiles the templates
			inputs := make([]Input, b.N)
			for i := range inputs {
				next += step
				inputs[i] = input(next)
			}
			b.ReportAllocs()
			b.ResetTimer()
			start := cpuTime(b)
			for _, in := range inputs {
				must(b, work(in))
			}
			b.ReportMetric((cpuTime(b)-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

func BenchmarkRenderShop(b *testing.B) {
	shop, defs := read(b, shared(b, "bench/shop.yaml")), typed(b, builtIn(b))
	renderer := render.New(cueeval.NewInProcess(), render.Options{})
	newAndRepeated(b, func(i int) *v1beta1.Application {
		return applications(b, bytes.ReplaceAll(shop, []byte("NAME"), fmt.Appendf(nil, "shop%d", i)))[0]
	}, func(app *v1beta1.Application) error {
		for _, component := range app.Spec.Components {
			if _, err := renderer.Component(b.Context(), input(defs, app, component)); err != nil {
				return err
			}
		}
		return nil
	})
}

func BenchmarkDeploymentHealth(b *testing.B) {
	defs, checker := typed(b, builtIn(b)), health.New(cueeval.NewInProcess())
	bulk := `[` + strings.Repeat(`{"name":"filler","value":"as large as a real Deployment"},`, 20) + `{}]`
	newAndRepeated(b, func(i int) health.Input {
		return healthInput(defs, "webservice", fmt.Sprintf(`{"metadata":{"generation":%d,"ownerReferences":%s},"spec":{"replicas":2,"template":%[2]s},
			"status":{"observedGeneration":%[1]d,"replicas":2,"updatedReplicas":2,"readyReplicas":1}}`, i, bulk))
	}, func(in health.Input) error {
		_, err := checker.Component(b.Context(), in)
		return err
	})
}

func BenchmarkChartHealth(b *testing.B) {
	defs := typed(b, builtIn(b))
	for name, size := range map[string]int{"85kB": 85_000, "8.5MB": 8_500_000} {
		b.Run(name, func(b *testing.B) {
			checker, chart := health.New(cueeval.NewInProcess()), largeChart(defs, size)
			newAndRepeated(b, func(i int) health.Input {
				in := chart
				in.Objects = slices.Clone(chart.Objects)
				in.Objects[1].JSON = bytes.Replace(in.Objects[1].JSON, []byte("web"), fmt.Append(nil, "web-", i), 1)
				return in
			}, func(in health.Input) error {
				_, err := checker.Component(b.Context(), in)
				return err
			})
		})
	}
}
