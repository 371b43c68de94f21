package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

const realisticCount = 100

// realistic is the headline workload: the chart's webhooks are on, Kubernetes' controllers run, and pods take a while to become ready.
func realistic(ctx context.Context, o options) ([]table, error) {
	count := cmp.Or(o.count, realisticCount)
	c, err := compare(ctx, o, setup{webhooks: true, pods: true, podsReadyAfter: o.lateAfter}, func(ctx context.Context, r *environment) (*results, error) {
		return r.measureRealistic(ctx, count)
	})
	if err != nil {
		return nil, err
	}
	title := fmt.Sprintf("%d Applications, with webhooks and with pods that are ready after %s", count, o.lateAfter)
	return []table{c.table(title, slices.Concat(costMeasures, []measure{
		{"All created, until running", func(r *results) float64 { return float64(count) / r.create.perSecond }, duration, false},
		{"All updated, until running", func(r *results) float64 { return float64(count) / r.update.perSecond }, duration, false},
		peakMemory,
	}))}, nil
}

func (r *environment) measureRealistic(ctx context.Context, count int) (*results, error) {
	c, err := r.startWarm(ctx, 1)
	if err != nil {
		return nil, err
	}
	defer c.stop()
	got, shops := &results{}, names("shop", 0, count)
	got.create, err = r.timeRollout(ctx, c, shops, 1)
	if err != nil {
		return nil, err
	}
	got.update, err = r.timeRollout(ctx, c, shops, 2)
	got.peakBytes = c.peak.Load()
	c.profile(ctx, "heap", "heap?gc=1")
	return got, err
}
