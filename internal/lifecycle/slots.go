package lifecycle

import (
	"context"
	"sync/atomic"
	"time"

	"mizzen.dev/mizzen/internal/process/fair"
)

// slotTimeout is how long a call waits for a slot. Its Application then says so in status, and tries again later.
const slotTimeout = time.Second

// slots bound the calls that one extension has at once. Those that hang for one flow leave room for others.
type slots struct {
	*fair.Semaphore
	// down is set while the last call to end has had no answer.
	down atomic.Bool
}

func newSlots(count int) *slots { return &slots{Semaphore: fair.NewSemaphoreWithRoom(count)} }

func (s *slots) take(ctx context.Context) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, slotTimeout)
	defer cancel()
	return s.Acquire(ctx, fair.FlowOf(ctx))
}
