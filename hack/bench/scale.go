package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const (
	scaleCount = 10000
	syncPoll   = 100 * time.Millisecond
	// few Applications are enough to give each shard its watches and an evaluator.
	few = 30
)

var sizeEstimate = regexp.MustCompile(`(?m)^apiserver_resource_size_estimate_bytes\{.*resource="([^"]+)".*\} (\S+)$`)

// scale grows one replica of Mizzen, restarts it, and then shares its Applications between shards. Growing is most of its
// time and is done once, so a run of this workload is one restart.
func scale(ctx context.Context, o options) (tables []table, err error) {
	o.scale, o.count = cmp.Or(o.scale, scaleCount), cmp.Or(o.count, instantCount)
	if o.scale < 4*o.count {
		return nil, fmt.Errorf("-scale must be at least four times -applications, which is %d", o.count)
	}
	err = withEnvironment(ctx, o.assets, o.mizzen(), func(ctx context.Context, r *environment) (err error) {
		tables, err = r.measureScale(ctx, o)
		return err
	})
	return tables, err
}

func (r *environment) measureScale(ctx context.Context, o options) ([]table, error) {
	c, baseBytes, err := r.warmUp(ctx, few)
	if err != nil {
		return nil, err
	}
	c.stop()
	// Shards on one machine share the binary's pages, so each needs a baseline that was taken beside the others.
	baseShards, err := r.share(ctx, o.shards)
	if err != nil {
		return nil, err
	}
	growth, err := r.grow(ctx, o)
	if err != nil {
		return nil, err
	}
	tables := []table{growth}
	var heldBytes int64
	for run := range o.runs {
		var restart table
		restart, heldBytes, err = r.editAfterRestart(ctx, o.scale, 2+run)
		if err != nil {
			return nil, err
		}
		restart.add("Memory per further Application", measured(float64(heldBytes-baseBytes)/float64(o.scale), size))
		tables = mergeRun(tables, []table{restart})
	}
	shards, err := r.share(ctx, o.shards)
	if err != nil {
		return nil, err
	}
	shares := table{title: "With shards", columns: []string{"Shard", "Applications", "Memory", "Beyond its own baseline", "Of what one replica needs for them all"}}
	for i, s := range shards {
		grown := float64(s.bytes - baseShards[i].bytes)
		shares.add(s.id, measured(float64(s.applications), number), measured(float64(s.bytes), size), measured(grown, size),
			measured(grown/float64(heldBytes-baseBytes), percent))
	}
	if len(shards) > 0 {
		tables = append(tables, shares)
	}
	stored, err := r.storedBytes(ctx, few+o.scale)
	return append(tables, stored), err
}

// grow adds Applications batch by batch.
func (r *environment) grow(ctx context.Context, o options) (table, error) {
	t := table{title: "One replica as it grows", columns: []string{"Applications", "Created per second", "CPU for each", "Requests for each", "Peak memory"}}
	c, _, err := r.timeRestart(ctx, few)
	if err != nil {
		return t, err
	}
	defer c.stop()
	for from := 0; from < o.scale; from += o.count {
		to := min(from+o.count, o.scale)
		spent, err := r.timeRollout(ctx, c, names("shop", from, to), 1)
		if err != nil {
			return t, err
		}
		t.add(strconv.Itoa(to), measured(spent.perSecond, number), measured(spent.cpu.Seconds(), duration), measured(spent.requests, number),
			measured(float64(c.peak.Load()), size))
	}
	return t, nil
}

// storedBytes gives the API server's estimate of the current versions in etcd, which it renews each minute.
func (r *environment) storedBytes(ctx context.Context, count int) (table, error) {
	t := table{title: "In etcd", columns: []string{"Resource", "Stored for each Application"}}
	metrics, err := r.kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	for _, match := range sizeEstimate.FindAllStringSubmatch(string(metrics), -1) {
		if total, _ := strconv.ParseFloat(match[2], 64); total/float64(count) >= 200 {
			t.add(match[1], measured(total/float64(count), size))
		}
	}
	return t, err
}

// editAfterRestart also returns the memory of a controller that has been through all Applications.
func (r *environment) editAfterRestart(ctx context.Context, count, version int) (t table, heldBytes int64, err error) {
	t = table{title: fmt.Sprintf("A restart with %d Applications", count), columns: []string{"Measure", "Mizzen"}}
	start := time.Now()
	c, err := r.startController()
	if err != nil {
		return t, 0, err
	}
	defer c.stop()
	if err := c.await(ctx, syncPoll, func(p progress) bool { return p.started }); err != nil {
		return t, 0, err
	}
	t.add("Until the caches have synced", measured(time.Since(start).Seconds(), duration))
	edit, err := r.rollOut(ctx, names("shop", count-1, count), version)
	if err == nil {
		err = c.awaitIdle(ctx, few+count)
	}
	if err != nil {
		return t, 0, err
	}
	heldBytes = c.memory()
	t.add("An edit made then, until running", measured(edit.Seconds(), duration))
	t.add("Until the controller is idle", measured(time.Since(start).Seconds(), duration))
	t.add("CPU per Application", measured(c.cpu().Seconds()/float64(count), duration))
	t.add("Peak memory", measured(float64(c.peak.Load()), size))
	t.add("Memory when idle", measured(float64(heldBytes), size))
	c.profile(ctx, "heap", "heap?gc=1")
	return t, heldBytes, nil
}
