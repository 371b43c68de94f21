package cueeval

import (
	"container/list"
	"sync"
)

// entryOverhead is charged for every entry, so that many tiny ones are bounded too.
const entryOverhead = 256

// lru is a cache that is bounded by the sum of its entries' sizes, rather than by their number.
type lru[K comparable, V any] struct {
	mu      sync.Mutex
	free    int
	budget  int
	entries map[K]*list.Element
	recency list.List // of lruEntry, the most recently used first
}

type lruEntry[K comparable, V any] struct {
	key   K
	value V
	size  int
}

func newLRU[K comparable, V any](budget int) *lru[K, V] {
	return &lru[K, V]{free: budget, budget: budget, entries: map[K]*list.Element{}}
}

func (c *lru[K, V]) get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries[key]
	if !ok {
		return value, false
	}
	c.recency.MoveToFront(e)
	return e.Value.(lruEntry[K, V]).value, true
}

// add keeps the entry that is already there, if any: equal keys have equal values.
func (c *lru[K, V]) add(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	size += entryOverhead
	if _, ok := c.entries[key]; ok || size > c.budget {
		return
	}
	for c.free < size {
		oldest := c.recency.Remove(c.recency.Back()).(lruEntry[K, V])
		delete(c.entries, oldest.key)
		c.free += oldest.size
	}
	c.free -= size
	c.entries[key] = c.recency.PushFront(lruEntry[K, V]{key, value, size})
}
