package helm

import (
	"context"
	"sync"
)

// How many transfers run at once. Each may hold an archive in memory, so the total is bounded. The lower bounds keep a server
// that hangs, or one namespace with several such servers, from taking all the slots.
const (
	mostTransfers             = 16
	mostTransfersPerNamespace = 8
	mostTransfersPerHost      = 4
)

// slots bound the transfers. The zero value is ready for use.
type slots struct {
	mu                  sync.Mutex
	total               int
	byHost, byNamespace map[string]int
	// freed is closed when a transfer ends.
	freed chan struct{}
}

// acquire waits until an Application of the namespace may transfer from the host.
func (s *slots) acquire(ctx context.Context, namespace, host string) (release func(), err error) {
	for {
		freed := s.try(namespace, host)
		if freed == nil {
			return func() { s.release(namespace, host) }, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// try returns nil if it has taken a slot, and otherwise what to wait for.
func (s *slots) try(namespace, host string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.freed == nil {
		s.byHost, s.byNamespace, s.freed = map[string]int{}, map[string]int{}, make(chan struct{})
	}
	isFull := s.total == mostTransfers || s.byNamespace[namespace] == mostTransfersPerNamespace || s.byHost[host] == mostTransfersPerHost
	if isFull {
		return s.freed
	}
	s.total++
	s.byNamespace[namespace]++
	s.byHost[host]++
	return nil
}

func (s *slots) release(namespace, host string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total--
	decrement(s.byNamespace, namespace)
	decrement(s.byHost, host)
	close(s.freed)
	s.freed = make(chan struct{})
}

func decrement(counts map[string]int, key string) {
	counts[key]--
	if counts[key] == 0 {
		delete(counts, key)
	}
}
