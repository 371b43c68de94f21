package fair

import (
	"context"
	"slices"
	"sync"
	"time"
)

// headStart is how long a key that was served lets new ones go first.
const headStart = time.Second

// Semaphore bounds how many do something at once. Each caller names its keys, such as its flow and the server that it calls. A free
// slot goes to the caller whose keys hold the fewest, and among equals to the one whose first key has gone longest without.
type Semaphore struct {
	size      int
	keepsRoom bool

	mu      sync.Mutex
	held    int
	shares  map[key]*share
	waiters []*claim
}

type key struct {
	position int
	name     string
}

// share is the state of one key, for as long as a caller holds or wants a slot under it.
type share struct {
	key          key
	held, claims int
	served       time.Time
}

type claim struct {
	shares  []*share
	since   time.Time
	granted chan struct{}
}

func (c *claim) held() (sum int) {
	for _, s := range c.shares {
		sum += s.held
	}
	return sum
}

// NewSemaphore is for slots that are soon given back. One key may have them all.
func NewSemaphore(size int) *Semaphore { return &Semaphore{size: size, shares: map[key]*share{}} }

// NewSemaphoreWithRoom is for calls that may hang. A caller gets a slot only while its keys together hold fewer than are left, so
// those that hang always leave room for other keys. One whose first key holds none may also have one of the first three quarters:
// a server that hangs for a few flows may well answer it.
func NewSemaphoreWithRoom(size int) *Semaphore {
	s := NewSemaphore(size)
	s.keepsRoom = true
	return s
}

// Acquire waits for a slot. release must be called once.
func (s *Semaphore) Acquire(ctx context.Context, first string, more ...string) (release func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := s.claim(append([]string{first}, more...))
	select {
	case <-c.granted:
		return func() { s.withdraw(c) }, nil
	case <-ctx.Done():
		s.withdraw(c)
		return nil, ctx.Err()
	}
}

// IsStarving reports whether a caller whose keys hold no slot has waited that long.
func (s *Semaphore) IsStarving(after time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.waiters, func(c *claim) bool { return c.held() == 0 && time.Since(c.since) >= after })
}

func (s *Semaphore) claim(names []string) *claim {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &claim{since: time.Now(), granted: make(chan struct{})}
	for position, name := range names {
		k := key{position, name}
		if s.shares[k] == nil {
			s.shares[k] = &share{key: k, served: c.since.Add(-headStart)}
		}
		s.shares[k].claims++
		c.shares = append(c.shares, s.shares[k])
	}
	if s.admits(c) { // None of those who wait is admitted, or it would not wait.
		s.grant(c)
	} else {
		s.waiters = append(s.waiters, c)
	}
	return c
}

func (s *Semaphore) admits(c *claim) bool {
	if s.keepsRoom {
		left := s.size - s.held
		return c.held() < left || c.shares[0].held == 0 && left > s.size/4
	}
	return s.held < s.size
}

func (s *Semaphore) grant(c *claim) {
	s.held++
	for _, share := range c.shares {
		share.held++
		share.served = time.Now()
	}
	close(c.granted)
}

// withdraw gives back a claim's slot, or ends its wait.
func (s *Semaphore) withdraw(c *claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := 1
	if at := slices.Index(s.waiters, c); at >= 0 {
		s.waiters, held = slices.Delete(s.waiters, at, at+1), 0
	}
	s.held -= held
	for _, share := range c.shares {
		share.held -= held
		share.claims--
		if share.claims == 0 {
			delete(s.shares, share.key)
		}
	}
	for at := s.next(); at >= 0; at = s.next() {
		s.grant(s.waiters[at])
		s.waiters = slices.Delete(s.waiters, at, at+1)
	}
}

// next returns the index of the waiter whose turn it is, or -1.
func (s *Semaphore) next() int {
	best := -1
	for at, c := range s.waiters {
		if s.admits(c) && (best < 0 || c.goesBefore(s.waiters[best])) {
			best = at
		}
	}
	return best
}

func (c *claim) goesBefore(other *claim) bool {
	if c.held() != other.held() {
		return c.held() < other.held()
	}
	return c.shares[0].served.Before(other.shares[0].served)
}
