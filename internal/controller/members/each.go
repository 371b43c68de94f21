package members

import (
	"context"
	"sync"
	"time"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// signal tells a goroutine that something has changed. Several notifications before the next wait count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (b signal) notify() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// wait returns at the next notification or at the timeout, which may be nil. It reports false once ctx has ended.
func (b signal) wait(ctx context.Context, timeout <-chan time.Time) bool {
	select {
	case <-b:
	case <-timeout:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// forEach runs work for each member, from when it joins until it leaves or ctx ends. changes is notified when that member
// changes. forEach does not wait for work to return, since work may be blocked on the first probe of a dead member.
func forEach(ctx context.Context, fleet *cluster.Fleet, work func(ctx context.Context, name string, changes signal)) {
	type worker struct {
		stop    context.CancelFunc
		changes signal
	}
	var mu sync.Mutex
	workers, changed := map[string]worker{}, newSignal()
	fleet.OnChange(func(name string) {
		mu.Lock()
		defer mu.Unlock()
		workers[name].changes.notify()
		changed.notify()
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
				w = worker{stop, newSignal()}
				go work(own, member.Name, w.changes)
			}
			workers[member.Name] = w
		}
		mu.Unlock()
		for _, w := range former {
			w.stop()
		}
	}
}
