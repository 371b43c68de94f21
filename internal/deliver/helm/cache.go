package helm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/process/panics"
)

const (
	defaultImmutableTTL = 24 * time.Hour
	defaultMutableTTL   = 5 * time.Minute

	cacheBytes = 64 << 20
	// entryOverhead is charged for every entry, so that many tiny ones are bounded too.
	entryOverhead = 1 << 10
	// foregroundWait is how long a caller waits for a download before it leaves it to the background.
	foregroundWait = time.Second
	// pickUpTime is how long the outcome of a download is kept for whoever started it, whatever the cache options say.
	pickUpTime = time.Minute
)

// CacheOptions say how long a downloaded chart is used.
type CacheOptions struct {
	Key          string `json:"key"`
	TTL          string `json:"ttl"`
	ImmutableTTL string `json:"immutableTTL"`
	MutableTTL   string `json:"mutableTTL"`
}

func (o CacheOptions) lifetime(at location) (time.Duration, error) {
	switch {
	case o.TTL != "":
		return duration("options.cache.ttl", o.TTL, 0)
	case isExact(at.version) && !strings.Contains(at.version, "-"):
		return duration("options.cache.immutableTTL", o.ImmutableTTL, defaultImmutableTTL)
	default:
		return duration("options.cache.mutableTTL", o.MutableTTL, defaultMutableTTL)
	}
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

type digest [sha256.Size]byte

// digestOf hashes values that are sure to encode.
func digestOf(parts ...any) digest {
	encoded, _ := json.Marshal(parts)
	return sha256.Sum256(encoded)
}

// cache holds archives, and the downloads that are under way. The zero value is ready for use.
type cache struct {
	mu      sync.Mutex
	entries map[digest]*cached
}

// cached is guarded by the cache's mutex.
type cached struct {
	done    chan struct{}
	archive []byte
	err     error
	// arrived is zero until done is closed, and used until someone has been given the outcome.
	arrived, used time.Time
}

// get returns a *cueeval.SlowError while a download goes on in the background.
func (c *cache) get(ctx context.Context, d download, options CacheOptions) ([]byte, error) {
	lifetime, err := options.lifetime(d.location)
	if err != nil {
		return nil, err
	}
	// With the credentials in the key, nobody is given what only another may fetch.
	key := digestOf(options.Key, d.url.String(), d.name, d.version, d.credentials)
	entry, started := c.find(key, lifetime, func() ([]byte, error) { return d.archive(context.WithoutCancel(ctx)) })
	if started {
		select {
		case <-entry.done:
		case <-ctx.Done():
		case <-time.After(foregroundWait):
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.arrived.IsZero() {
		err = &cueeval.SlowError{Done: entry.done}
	} else {
		entry.used, err = time.Now(), entry.err
	}
	if err != nil {
		return nil, fmt.Errorf("downloading the chart %s: %w", d.location, err)
	}
	return entry.archive, nil
}

func (c *cache) find(key digest, lifetime time.Duration, fetch func() ([]byte, error)) (entry *cached, started bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry = c.entries[key]
	if entry != nil {
		age := time.Since(entry.arrived)
		isDownloading := entry.arrived.IsZero()
		awaitsPickUp := entry.used.IsZero() && age < pickUpTime
		isFresh := entry.err == nil && age < lifetime
		if isDownloading || awaitsPickUp || isFresh {
			return entry, false
		}
	}
	if c.entries == nil {
		c.entries = map[digest]*cached{}
	}
	entry = &cached{done: make(chan struct{})}
	c.entries[key] = entry
	go func() {
		defer close(entry.done)
		var archive []byte
		var err error
		if panicked := panics.Catch(func() { archive, err = fetch() }); panicked != nil {
			err = panicked
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.makeRoom(len(archive))
		entry.archive, entry.err, entry.arrived = archive, err, time.Now()
	}()
	return entry, true
}

// makeRoom drops the entries that have gone unused the longest.
func (c *cache) makeRoom(bytes int) {
	for {
		total, oldest, oldestAt := bytes, digest{}, time.Time{}
		for key, entry := range c.entries {
			total += len(entry.archive) + entryOverhead
			at := entry.used
			if at.IsZero() {
				at = entry.arrived
			}
			if !at.IsZero() && (oldestAt.IsZero() || at.Before(oldestAt)) {
				oldest, oldestAt = key, at
			}
		}
		if total <= cacheBytes || oldestAt.IsZero() {
			return
		}
		delete(c.entries, oldest)
	}
}
