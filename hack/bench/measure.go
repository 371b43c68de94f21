package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"time"
)

// cost is what one phase took, for each Application.
type cost struct {
	perSecond        float64
	cpu              time.Duration
	requests, writes float64
}

type results struct {
	create, update, restart cost
	latencies
	peakBytes int64
	// sample is what was stored for one Application.
	sample sample
}

// startWarm returns a controller that has delivered a few Applications, and has nothing left to do.
func (r *environment) startWarm(ctx context.Context, count int) (*controller, error) {
	c, err := r.startController()
	if err != nil {
		return nil, err
	}
	if r.webhooks {
		err = r.awaitAdmission(ctx)
	}
	if err == nil {
		_, err = r.rollOut(ctx, names(warmPrefix, 0, count), 1)
	}
	if err == nil {
		err = c.awaitLowCPU(ctx)
	}
	if err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

// warmUp delivers a few Applications, and returns a controller that has been restarted with them, and the memory that it then has.
func (r *environment) warmUp(ctx context.Context, count int) (*controller, int64, error) {
	c, err := r.startWarm(ctx, count)
	if err != nil {
		return nil, 0, err
	}
	c.stop()
	c, _, err = r.timeRestart(ctx, count)
	if err != nil {
		return nil, 0, err
	}
	return c, c.memory(), nil
}

// timeRollout counts CPU and requests until the controller is idle, which is after the last Application runs.
func (r *environment) timeRollout(ctx context.Context, c *controller, names []string, version int) (cost, error) {
	if _, err := r.requests.take(); err != nil {
		return cost{}, err
	}
	phase := fmt.Sprint("version-", version)
	defer c.profileCPU(ctx, phase)()
	before, ownBefore := c.cpu(), c.ownCPU()
	took, err := r.rollOut(ctx, names, version)
	if err == nil {
		err = c.awaitIdle(ctx, 0)
	}
	if err != nil {
		return cost{}, err
	}
	all, own := c.cpu()-before, c.ownCPU()-ownBefore
	spent, err := r.costOf(phase, len(names), took, all)
	if err != nil {
		return cost{}, err
	}
	log.Printf("%s of that CPU was spent in child processes", percent(1-own.Seconds()/all.Seconds()))
	return spent, r.verify(ctx, names, version)
}

// timeRestart starts a controller, and counts all that it does until it has been through the Applications, start-up included.
func (r *environment) timeRestart(ctx context.Context, count int) (*controller, cost, error) {
	if _, err := r.requests.take(); err != nil {
		return nil, cost{}, err
	}
	start := time.Now()
	c, err := r.startController()
	if err == nil {
		err = c.awaitIdle(ctx, count)
	}
	if err != nil {
		return nil, cost{}, err
	}
	spent, err := r.costOf("restart", count, time.Since(start), c.cpu())
	return c, spent, err
}

func (r *environment) costOf(phase string, count int, took, cpu time.Duration) (cost, error) {
	requests, err := r.requests.take()
	n := float64(count)
	spent := cost{perSecond: n / took.Seconds(), cpu: cpu / time.Duration(count), requests: float64(requests.all) / n, writes: float64(requests.writes) / n}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(requests.byKind)) {
		if each := float64(requests.byKind[kind]) / n; each >= 0.05 && count > 1 {
			kinds = append(kinds, fmt.Sprintf("\n%16.2f %s", each, kind))
		}
	}
	log.Printf("%s of %d: %.1f s; for each, %s of CPU and %.2f requests%s",
		phase, count, took.Seconds(), spent.cpu.Round(100*time.Microsecond), spent.requests, strings.Join(kinds, ""))
	return spent, err
}
