package helm

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/process/fair"
)

const (
	defaultImmutableTTL = 24 * time.Hour
	defaultMutableTTL   = 5 * time.Minute

	archiveCacheBytes = 64 << 20
	// mostTransfers run at once. Each may hold an archive in memory.
	mostTransfers = 16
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

// lifetimes returns how long a chart is used, and the index that lists it. An index changes whatever the chart's version is.
func (o CacheOptions) lifetimes(at location) (chart, index time.Duration, err error) {
	if o.TTL != "" {
		chart, err = duration("options.cache.ttl", o.TTL, 0)
		return chart, chart, err
	}
	index, err = duration("options.cache.mutableTTL", o.MutableTTL, defaultMutableTTL)
	isImmutable := isExact(at.version) && !strings.Contains(at.version, "-")
	if err != nil || !isImmutable {
		return index, index, err
	}
	chart, err = duration("options.cache.immutableTTL", o.ImmutableTTL, defaultImmutableTTL)
	return chart, min(chart, index), err
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// archive is a downloaded chart.
type archive struct {
	data []byte
	// staleDigest says that the repository's index gives another digest for it.
	staleDigest bool
	// asOf is when the server was asked which archive it is. For a chart in a repository that is when the index was.
	asOf time.Time
}

func (a archive) size() int { return len(a.data) }
func (archive) room() int   { return archiveCacheBytes }

// downloader holds what the downloads of all Applications share. The zero value is ready for use.
//
// The key of each cached entry has the whole URL and the credentials, so nobody is given what only another may fetch.
type downloader struct {
	archives cache[archive]
	indexes  cache[index]

	makeSlots sync.Once
	slots     *fair.Semaphore
}

// awaitSlot waits until an Application of the namespace may transfer from the host.
func (s *downloader) awaitSlot(ctx context.Context, namespace, host string) (release func(), err error) {
	s.makeSlots.Do(func() { s.slots = fair.NewSemaphoreWithRoom(mostTransfers) })
	return s.slots.Acquire(ctx, namespace, host)
}

// get returns a *cueeval.SlowError while a download goes on in the background.
func (s *downloader) get(ctx context.Context, d download) (archive, error) {
	lifetime, indexLifetime, err := d.cache.lifetimes(d.location)
	if err != nil {
		return archive{}, err
	}
	d.shared, d.indexLifetime = s, indexLifetime
	isUsable := func(entry *cached[archive]) bool {
		awaitsPickUp := entry.used.IsZero() && time.Since(entry.arrived) < pickUpTime
		return awaitsPickUp || entry.err == nil && time.Since(entry.value.asOf) < lifetime
	}
	key := digestOf(d.cache.Key, d.url.String(), d.name, d.version, d.credentials)
	entry, started := s.archives.find(key, isUsable, func() (archive, error) { return inBackground(ctx, d, download.chart) })
	if started {
		select {
		case <-entry.done:
		case <-ctx.Done():
		case <-time.After(foregroundWait):
		}
	}
	err = &cueeval.SlowError{Done: entry.done}
	if s.archives.take(entry) {
		err = entry.err
	}
	if err != nil {
		return archive{}, fmt.Errorf("downloading the chart %s: %w", d.location, err)
	}
	return entry.value, nil
}

// index returns the index of a download's repository. It joins a download that is under way, and otherwise takes a cached index
// only if that was asked for since a given time.
func (s *downloader) index(ctx context.Context, d download, since time.Time) (index, error) {
	isUsable := func(entry *cached[index]) bool { return entry.err == nil && !entry.value.asOf.Before(since) }
	key := digestOf(d.cache.Key, d.root().String(), d.credentials)
	entry, _ := s.indexes.find(key, isUsable, func() (index, error) { return inBackground(ctx, d, download.index) })
	select {
	case <-entry.done:
		s.indexes.take(entry)
		return entry.value, entry.err
	case <-ctx.Done():
		return index{}, ctx.Err()
	}
}
