package main

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/config"
)

// shardLoad is what one shard holds when idle.
type shardLoad struct {
	id           string
	applications int
	bytes        int64
}

// share has the scheduler assign the Applications, and then measures each shard from a fresh start.
func (r *environment) share(ctx context.Context, count int) ([]shardLoad, error) {
	if count == 0 {
		return nil, nil
	}
	ids := append([]string{config.MasterShard}, names("shard", 1, count)...)
	if _, err := r.runShards(ctx, ids); err != nil {
		return nil, err
	}
	return r.runShards(ctx, ids)
}

func (r *environment) runShards(ctx context.Context, ids []string) (loads []shardLoad, err error) {
	shards := make([]*controller, len(ids))
	for i := len(ids) - 1; i >= 0; i-- { // the master last, so that it finds the others
		shards[i], err = r.startController("--enable-sharding", "--shard-id="+ids[i], "--enable-leader-election")
		if err != nil {
			return nil, err
		}
		defer shards[i].stop()
	}
	for deadline := time.Now().Add(waitTimeout); loads == nil; time.Sleep(2 * time.Second) {
		loads, err = r.sharesOf(ctx, ids)
		if err != nil || time.Now().After(deadline) {
			return nil, errors.Join(errors.New("the Applications were not all assigned"), err)
		}
	}
	for i, c := range shards {
		if err := c.awaitIdle(ctx, loads[i].applications); err != nil {
			return nil, err
		}
	}
	for i, c := range shards {
		loads[i].bytes = c.memory()
	}
	return loads, nil
}

// sharesOf returns nil while any Application has no shard.
func (r *environment) sharesOf(ctx context.Context, ids []string) (loads []shardLoad, _ error) {
	apps := metadata.NewForConfigOrDie(r.cluster.Config).Resource(applications)
	unassigned, err := apps.List(ctx, metav1.ListOptions{LabelSelector: "!" + oam.LabelShard, Limit: 1})
	if err != nil || len(unassigned.Items) > 0 {
		return nil, err
	}
	for _, id := range ids {
		own, err := apps.List(ctx, metav1.ListOptions{LabelSelector: oam.LabelShard + "=" + id})
		if err != nil {
			return nil, err
		}
		loads = append(loads, shardLoad{id: id, applications: len(own.Items)})
	}
	return loads, nil
}
