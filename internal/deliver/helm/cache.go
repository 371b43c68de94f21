package helm

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"mizzen.dev/mizzen/internal/process/panics"
)

// entryOverhead is charged for every entry, so that many tiny ones are bounded too.
const entryOverhead = 1 << 10

type digest [sha256.Size]byte

// digestOf hashes values that are sure to encode.
func digestOf(parts ...any) digest {
	encoded, _ := json.Marshal(parts)
	return sha256.Sum256(encoded)
}

// cacheable is a kind of download.
type cacheable interface{ size() int }

// retention says how a download is kept.
type retention struct {
	// room is how many bytes the whole cache may take.
	room int
	// lifetime is how long the one who asks would use it. Once that is over for all who have asked, the next sweep drops it.
	lifetime, sweepInterval time.Duration
}

// cache holds what has been downloaded, and the downloads that are under way. The zero value is ready for use.
type cache[T cacheable] struct {
	mu      sync.Mutex
	entries map[digest]*cached[T]
	// sweepIsDue is true while there are entries, so an empty cache has no timer.
	sweepIsDue bool
}

// cached is one download. Once done is closed, only used and lifetime change, under the cache's mutex.
type cached[T cacheable] struct {
	done  chan struct{}
	value T
	err   error
	// arrived is zero until done is closed, and used until someone has been given the outcome.
	arrived, used time.Time
	lifetime      time.Duration
}

// find returns the download that is under way, or else one that has ended and is usable. If there is neither, it starts one.
func (c *cache[T]) find(key digest, keep retention, isUsable func(*cached[T]) bool, fetch func() (T, error)) (entry *cached[T], started bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry = c.entries[key]
	if entry != nil && (entry.arrived.IsZero() || isUsable(entry)) {
		entry.lifetime = max(entry.lifetime, keep.lifetime)
		return entry, false
	}
	if c.entries == nil {
		c.entries = map[digest]*cached[T]{}
	}
	entry = &cached[T]{done: make(chan struct{}), lifetime: keep.lifetime}
	c.entries[key] = entry
	c.sweepAfter(keep.sweepInterval)
	go func() {
		defer close(entry.done)
		var value T
		var err error
		if panicked := panics.Catch(func() { value, err = fetch() }); panicked != nil {
			err = panicked
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.evict(keep.room - value.size())
		entry.value, entry.err, entry.arrived = value, err, time.Now()
	}()
	return entry, true
}

// take reports whether a download has ended, and then counts it as used.
func (c *cache[T]) take(entry *cached[T]) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.arrived.IsZero() {
		return false
	}
	entry.used = time.Now()
	return true
}

// evict drops the entries that have gone unused the longest, until the others take at most that many bytes.
func (c *cache[T]) evict(bytes int) {
	for {
		total, oldest, oldestAt := 0, digest{}, time.Time{}
		for key, entry := range c.entries {
			total += entry.value.size() + entryOverhead
			at := entry.used
			if at.IsZero() {
				at = entry.arrived
			}
			if !at.IsZero() && (oldestAt.IsZero() || at.Before(oldestAt)) {
				oldest, oldestAt = key, at
			}
		}
		if total <= bytes || oldestAt.IsZero() {
			return
		}
		delete(c.entries, oldest)
	}
}

// sweepAfter drops the expired entries after that long, and again for as long as any are left. The caller holds the mutex.
func (c *cache[T]) sweepAfter(interval time.Duration) {
	if c.sweepIsDue || len(c.entries) == 0 {
		return
	}
	c.sweepIsDue = true
	time.AfterFunc(interval, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		maps.DeleteFunc(c.entries, func(_ digest, entry *cached[T]) bool {
			return !entry.arrived.IsZero() && !entry.awaitsPickUp() && time.Since(entry.arrived) > entry.lifetime
		})
		c.sweepIsDue = false
		c.sweepAfter(interval)
	})
}

// awaitsPickUp reports whether a download has just ended, and whoever started it has not come back for it.
func (e *cached[T]) awaitsPickUp() bool { return e.used.IsZero() && time.Since(e.arrived) < pickUpTime }

func (c *cache[T]) bytes() (total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		total += entry.value.size()
	}
	return total
}
