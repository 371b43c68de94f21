package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

const instantCount = 500

// instant is the workload without webhooks or pods, whose Deployments are ready at once. It shows rates, latencies and a restart.
func instant(ctx context.Context, o options) ([]table, error) {
	o.count = cmp.Or(o.count, instantCount)
	c, err := compare(ctx, o, setup{}, func(ctx context.Context, r *environment) (*results, error) { return r.measureInstant(ctx, o) })
	if err != nil {
		return nil, err
	}
	var limit float64
	err = withEnvironment(ctx, o.assets, subject{name: "the API server alone", chart: o.chart}, func(ctx context.Context, r *environment) (err error) {
		limit, err = r.replay(ctx, c.ours.sample, o.count)
		return err
	})
	alone := table{title: "The API server alone", columns: []string{"Measure", "Without a controller"}}
	alone.add("Applications created per second", measured(limit, number))
	return []table{c.table(fmt.Sprintf("%d Applications, without webhooks and with workloads that are ready at once", o.count), instantMeasures(o)), alone}, err
}

func instantMeasures(o options) []measure {
	return slices.Concat([]measure{
		{"Applications created per second", func(r *results) float64 { return r.create.perSecond }, number, true},
		{"Applications updated per second", func(r *results) float64 { return r.update.perSecond }, number, true},
	}, costMeasures, []measure{
		{"One Application, applied to running", func(r *results) float64 { return r.single.Seconds() }, duration, false},
		{fmt.Sprintf("Ready after %s, until status shows it", o.lateAfter), func(r *results) float64 { return r.late.Seconds() }, duration, false},
		{"A deleted object, until it is back", func(r *results) float64 { return cmp.Or(r.repair.Seconds(), math.NaN()) }, duration, false},
		{"Restart: CPU per Application", func(r *results) float64 { return r.restart.cpu.Seconds() }, duration, false},
		{"Restart: requests per Application", func(r *results) float64 { return r.restart.requests }, number, false},
		{"Restart: writes per Application", func(r *results) float64 { return r.restart.writes }, number, false},
		peakMemory,
	})
}

func (r *environment) measureInstant(ctx context.Context, o options) (*results, error) {
	var got results
	c, _, err := r.warmUp(ctx, 1)
	if err != nil {
		return nil, err
	}
	shops := names("shop", 0, o.count)
	got.create, err = r.timeRollout(ctx, c, shops, 1)
	if err != nil {
		return nil, err
	}
	got.sample, err = r.takeSample(ctx, shops[0])
	if err != nil {
		return nil, err
	}
	got.update, err = r.timeRollout(ctx, c, shops, 2)
	if err != nil {
		return nil, err
	}
	c.stop()
	got.peakBytes = c.peak.Load()

	c, got.restart, err = r.timeRestart(ctx, o.count+1)
	if err != nil {
		return nil, err
	}
	defer c.stop()
	got.peakBytes = max(got.peakBytes, c.memory(), c.peak.Load())
	c.profile(ctx, "heap", "heap?gc=1")
	got.latencies, err = r.timeLatencies(ctx, o.lateAfter)
	return &got, err
}
