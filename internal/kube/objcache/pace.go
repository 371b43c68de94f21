package objcache

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A reconcile looks at all of an Application's objects. If each of them woke it as it got ready, a release would cost the
// square of their number. So the events of a large Application are gathered, for longer the more objects it has.
const (
	maxUnpacedObjects = 50
	wakeGapPerObject  = 2 * time.Millisecond
	maxWakeGap        = 5 * time.Second
)

// pacer spaces out the wake-ups of large Applications. The first event after a quiet time is passed on at once.
type pacer struct {
	mu sync.Mutex
	of map[types.NamespacedName]*pace
}

type pace struct {
	gap      time.Duration
	lastWake time.Time
	// pending is set while it holds a wake-up.
	pending *time.Timer
}

// Pace says how many objects an Application has, which decides how often their events may wake it.
func (c *Cluster) Pace(app types.NamespacedName, objects int) { c.pacer.set(app, objects) }

func (p *pacer) set(app types.NamespacedName, objects int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if objects <= maxUnpacedObjects {
		if own := p.of[app]; own != nil && own.pending != nil && own.pending.Stop() {
			own.pending.Reset(0)
		}
		delete(p.of, app)
		return
	}
	if p.of == nil {
		p.of = map[types.NamespacedName]*pace{}
	}
	if p.of[app] == nil {
		p.of[app] = &pace{}
	}
	p.of[app].gap = min(time.Duration(objects)*wakeGapPerObject, maxWakeGap)
}

// paced returns a function that calls wake now or later. No call is lost, but one may stand for several.
func (p *pacer) paced(wake func(types.NamespacedName)) func(types.NamespacedName) {
	return func(app types.NamespacedName) {
		if deferred := p.deferWake(app, wake); !deferred {
			wake(app)
		}
	}
}

func (p *pacer) deferWake(app types.NamespacedName, wake func(types.NamespacedName)) (deferred bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	own := p.of[app]
	switch {
	case own == nil:
		return false
	case own.pending != nil:
		return true
	case time.Since(own.lastWake) >= own.gap:
		own.lastWake = time.Now()
		return false
	}
	own.pending = time.AfterFunc(own.gap-time.Since(own.lastWake), func() {
		p.mu.Lock()
		own.pending, own.lastWake = nil, time.Now()
		p.mu.Unlock()
		wake(app)
	})
	return true
}
