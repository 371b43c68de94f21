package members

import (
	"context"
	"sync"
	"time"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// bell holds at most one piece of news.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// wait returns at the next news or the timeout, which may be nil. It reports false once ctx has ended.
func (b bell) wait(ctx context.Context, timeout <-chan time.Time) bool {
	select {
	case <-b:
	case <-timeout:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// forEach runs work for each member, from its joining until it leaves or ctx ends. news rings when that member changes.
// It does not wait for work to return, which may be held by a dead member's first probe.
func forEach(ctx context.Context, fleet *cluster.Fleet, work func(ctx context.Context, name string, news bell)) {
	type worker struct {
		stop context.CancelFunc
		news bell
	}
	var mu sync.Mutex
	workers, changed := map[string]worker{}, newBell()
	fleet.OnChange(func(name string) {
		mu.Lock()
		defer mu.Unlock()
		workers[name].news.ring()
		changed.ring()
	})
	for going := true; going; going = changed.wait(ctx, nil) {
		all, _ := fleet.Members() // after an error there are none, and each is announced once it is found
		mu.Lock()
		former := workers
		workers = make(map[string]worker, len(all))
		for _, member := range all {
			w, running := former[member.Name]
			delete(former, member.Name)
			if !running {
				own, stop := context.WithCancel(ctx)
				w = worker{stop, newBell()}
				go work(own, member.Name, w.news)
			}
			workers[member.Name] = w
		}
		mu.Unlock()
		for _, w := range former {
			w.stop()
		}
	}
}

func find(fleet *cluster.Fleet, name string) (cluster.Registration, bool) {
	all, _ := fleet.Members()
	for _, member := range all {
		if member.Name == name {
			return member, true
		}
	}
	return cluster.Registration{}, false
}
