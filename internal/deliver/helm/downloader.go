package helm

import (
	"cmp"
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
	// mostTransfers run at once. Each may hold an archive in memory.
	mostTransfers = 16
	// foregroundWait is how long a caller waits for a download before it leaves it to the background.
	foregroundWait = time.Second
	// pickUpTime is how long the outcome of a download is kept for whoever started it, whatever the cache options say.
	pickUpTime = time.Minute
)

// CacheSettings are the flags --helm-cache-*. A value of 0 or less stands for that of DefaultCache.
type CacheSettings struct {
	Bytes                                   int64
	SweepInterval, ImmutableTTL, MutableTTL time.Duration
}

// DefaultCache has the defaults of those flags.
var DefaultCache = CacheSettings{Bytes: 256 << 20, SweepInterval: time.Minute, ImmutableTTL: 24 * time.Hour, MutableTTL: 5 * time.Minute}

func (s CacheSettings) withDefaults() CacheSettings {
	return CacheSettings{
		Bytes:         cmp.Or(max(s.Bytes, 0), DefaultCache.Bytes),
		SweepInterval: cmp.Or(max(s.SweepInterval, 0), DefaultCache.SweepInterval),
		ImmutableTTL:  cmp.Or(max(s.ImmutableTTL, 0), DefaultCache.ImmutableTTL),
		MutableTTL:    cmp.Or(max(s.MutableTTL, 0), DefaultCache.MutableTTL),
	}
}

// CacheOptions say how long a downloaded chart is used.
type CacheOptions struct {
	Key          string `json:"key"`
	TTL          string `json:"ttl"`
	ImmutableTTL string `json:"immutableTTL"`
	MutableTTL   string `json:"mutableTTL"`
}

// lifetimes returns how long a chart is used, and the index that lists it. An index changes whatever the chart's version is.
func (o CacheOptions) lifetimes(at location, usual CacheSettings) (chart, index time.Duration, err error) {
	if o.TTL != "" {
		chart, err = duration("options.cache.ttl", o.TTL, 0)
		return chart, chart, err
	}
	index, err = duration("options.cache.mutableTTL", o.MutableTTL, usual.MutableTTL)
	isImmutable := isExact(at.version) && !strings.Contains(at.version, "-")
	if err != nil || !isImmutable {
		return index, index, err
	}
	chart, err = duration("options.cache.immutableTTL", o.ImmutableTTL, usual.ImmutableTTL)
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
	d.limits.Cache = d.limits.Cache.withDefaults()
	lifetime, indexLifetime, err := d.cache.lifetimes(d.location, d.limits.Cache)
	if err != nil {
		return archive{}, err
	}
	d.shared, d.indexLifetime = s, indexLifetime
	isUsable := func(entry *cached[archive]) bool {
		return entry.awaitsPickUp() || entry.err == nil && time.Since(entry.value.asOf) < lifetime
	}
	key := digestOf(d.cache.Key, d.url.String(), d.name, d.version, d.credentials)
	keep := retention{room: int(d.limits.Cache.Bytes), lifetime: lifetime, sweepInterval: d.limits.Cache.SweepInterval}
	entry, started := s.archives.find(key, keep, isUsable, func() (archive, error) { return inBackground(ctx, d, download.chart) })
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
	keep := retention{room: indexCacheBytes, lifetime: d.indexLifetime, sweepInterval: d.limits.Cache.SweepInterval}
	entry, _ := s.indexes.find(key, keep, isUsable, func() (index, error) { return inBackground(ctx, d, download.index) })
	select {
	case <-entry.done:
		s.indexes.take(entry)
		return entry.value, entry.err
	case <-ctx.Done():
		return index{}, ctx.Err()
	}
}
