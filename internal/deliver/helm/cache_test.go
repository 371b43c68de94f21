package helm

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"mizzen.dev/mizzen/internal/process/panics"
)

func put(c *cache[archive], key byte, bytes int, keep retention) {
	entry, _ := c.find(digest{key}, keep, func(*cached[archive]) bool { return true }, func() (archive, error) { return archive{data: make([]byte, bytes)}, nil })
	<-entry.done
	c.take(entry)
}

func keysOf(c *cache[archive]) (keys []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.entries {
		keys = append(keys, key[0])
	}
	slices.Sort(keys)
	return keys
}

func TestAFullCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c := &cache[archive]{}
	for i := range byte(5) {
		put(c, i, 1<<20, retention{room: 4 << 20, sweepInterval: time.Hour})
	}
	if got := keysOf(c); !slices.Equal(got, []byte{2, 3, 4}) {
		t.Errorf("the cache holds %v, want the 3 newest", got)
	}
}

func TestASweepDropsWhatNobodyWouldUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cache[archive]{}
		lasting := func(lifetime time.Duration) retention {
			return retention{room: 1 << 20, lifetime: lifetime, sweepInterval: time.Minute}
		}
		put(c, 0, 1, lasting(time.Second))
		put(c, 1, 1, lasting(time.Second))
		put(c, 1, 1, lasting(time.Hour))
		for _, tc := range []struct {
			after time.Duration
			want  []byte
		}{{59 * time.Second, []byte{0, 1}}, {2 * time.Second, []byte{1}}, {time.Hour, nil}} {
			time.Sleep(tc.after)
			if got := keysOf(c); !slices.Equal(got, tc.want) {
				t.Errorf("after a further %s the cache holds %v, want %v", tc.after, got, tc.want)
			}
		}
	})
}

func TestAPanicInADownloadIsItsError(t *testing.T) {
	entry, _ := new(cache[archive]).find(digest{}, retention{sweepInterval: time.Hour}, nil, func() (archive, error) { panic("a fault") })
	<-entry.done
	if !errors.Is(entry.err, panics.ErrPanicked) {
		t.Errorf("the download ended with %v", entry.err)
	}
}
