package lifecycle

import (
	"context"
	"sync/atomic"
	"time"
)

// slotTimeout is how long all of an extension's calls may be stuck before further calls stop waiting for a slot.
const slotTimeout = time.Second

// slots keep an extension that hangs from holding every worker.
type slots struct {
	taken chan struct{}
	// moved is when a call last began or ended.
	moved atomic.Pointer[time.Time]
	// down is set while the last call to end has had no answer.
	down atomic.Bool
}

func newSlots(count int) *slots {
	s := &slots{taken: make(chan struct{}, count)}
	s.moved.Store(new(time.Now()))
	return s
}

func (s *slots) take(ctx context.Context) bool {
	select {
	case s.taken <- struct{}{}:
	default:
		select {
		case s.taken <- struct{}{}:
		case <-time.After(slotTimeout - time.Since(*s.moved.Load())):
			return false
		case <-ctx.Done():
			return false
		}
	}
	s.moved.Store(new(time.Now()))
	return true
}

func (s *slots) free() {
	s.moved.Store(new(time.Now()))
	<-s.taken
}
