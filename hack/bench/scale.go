package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const (
	syncPoll = 100 * time.Millisecond
	// few Applications are enough to give each shard its watches and an evaluator.
	few = 30
)

var storedBytes = regexp.MustCompile(`(?m)^apiserver_resource_size_estimate_bytes\{.*resource="([^"]+)".*\} (\S+)$`)

// grow adds Applications batch by batch, then restarts with all of them, then shares them out. It prints as it goes.
func (r *environment) grow(ctx context.Context, o options) error {
	c, baseBytes, err := r.warmUp(ctx, few)
	if err != nil {
		return err
	}
	c.stop()
	// Shards on one machine share the binary's pages, so each needs a baseline that was taken beside the others.
	baseShards, err := r.share(ctx, o.shards)
	if err != nil {
		return err
	}
	c, _, err = r.timeRestart(ctx, few)
	if err != nil {
		return err
	}
	fmt.Print("| Applications | Created per second | CPU for each | Requests for each | Peak memory |\n|---|---|---|---|---|\n")
	for from := 0; from < o.scale; from += o.count {
		to := min(from+o.count, o.scale)
		spent, err := r.timeRollout(ctx, c, names("shop", from, to), 1)
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %.1f | %s | %.1f | %s |\n", to, spent.perSecond, duration(spent.cpu.Seconds()), spent.requests, size(float64(c.peak.Load())))
	}
	c.stop()
	heldBytes, err := r.editAfterRestart(ctx, o.scale)
	if err != nil {
		return err
	}
	fmt.Printf("Memory at rest: %s, or %s for each beyond the %s with %d.\n",
		size(float64(heldBytes)), size(float64(heldBytes-baseBytes)/float64(o.scale)), size(float64(baseBytes)), few)
	shards, err := r.share(ctx, o.shards)
	if err != nil {
		return err
	}
	if len(shards) > 0 {
		fmt.Print("\n| Shard | Applications | Memory | Beyond its own baseline | Of what one replica needs for them all |\n|---|---|---|---|---|\n")
	}
	for i, s := range shards {
		grown := float64(s.bytes - baseShards[i].bytes)
		fmt.Printf("| %s | %d | %s | %s | %.0f%% |\n", s.id, s.applications, size(float64(s.bytes)), size(grown), 100*grown/float64(heldBytes-baseBytes))
	}
	return r.printStored(ctx, few+o.scale)
}

// printStored gives the API server's estimate of the current versions in etcd, which it renews each minute.
func (r *environment) printStored(ctx context.Context, count int) error {
	metrics, err := r.kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return err
	}
	fmt.Print("\n| Resource | Stored for each Application |\n|---|---|\n")
	for _, match := range storedBytes.FindAllStringSubmatch(string(metrics), -1) {
		if total, _ := strconv.ParseFloat(match[2], 64); total/float64(count) >= 200 {
			fmt.Printf("| %s | %s |\n", match[1], size(total/float64(count)))
		}
	}
	return nil
}

// editAfterRestart returns the memory of a controller that has been through all Applications.
func (r *environment) editAfterRestart(ctx context.Context, count int) (int64, error) {
	start := time.Now()
	c, err := r.startController()
	if err != nil {
		return 0, err
	}
	defer c.stop()
	if err := c.await(ctx, syncPoll, func(p progress) bool { return p.started }); err != nil {
		return 0, err
	}
	synced := time.Since(start)
	edit, err := r.rollOut(ctx, names("shop", count-1, count), 2)
	if err == nil {
		err = c.awaitIdle(ctx, few+count)
	}
	if err != nil {
		return 0, err
	}
	fmt.Printf("\nAfter a restart the caches synced in %s, an edit made then was running %s later, and all was at rest after %s. The peak was %s.\n",
		duration(synced.Seconds()), duration(edit.Seconds()), duration(time.Since(start).Seconds()), size(float64(c.peak.Load())))
	held := c.memory()
	c.profile(ctx, "heap", "heap?gc=1")
	return held, nil
}
