package helm

import (
	"crypto/sha256"
	"encoding/json"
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

// cacheable is a kind of download. room is how many bytes of that kind are kept.
type cacheable interface {
	size() int
	room() int
}

// cache holds what has been downloaded, and the downloads that are under way. The zero value is ready for use.
type cache[T cacheable] struct {
	mu      sync.Mutex
	entries map[digest]*cached[T]
}

// cached is one download. Once done is closed, only used changes, under the cache's mutex.
type cached[T cacheable] struct {
	done  chan struct{}
	value T
	err   error
	// arrived is zero until done is closed, and used until someone has been given the outcome.
	arrived, used time.Time
}

// find returns the download that is under way, or else one that has ended and is usable. If there is neither, it starts one.
func (c *cache[T]) find(key digest, isUsable func(*cached[T]) bool, fetch func() (T, error)) (entry *cached[T], started bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry = c.entries[key]
	if entry != nil && (entry.arrived.IsZero() || isUsable(entry)) {
		return entry, false
	}
	if c.entries == nil {
		c.entries = map[digest]*cached[T]{}
	}
	entry = &cached[T]{done: make(chan struct{})}
	c.entries[key] = entry
	go func() {
		defer close(entry.done)
		var value T
		var err error
		if panicked := panics.Catch(func() { value, err = fetch() }); panicked != nil {
			err = panicked
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.evict(value.room() - value.size())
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
