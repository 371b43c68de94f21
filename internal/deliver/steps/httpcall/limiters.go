package httpcall

import (
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
)

const maxLimiters = 4096

type rateLimit struct {
	Limit  int    `json:"limit"`
	Period string `json:"period"`
}

// limiters holds the token buckets. All Applications share them, since their purpose is to protect the server.
type limiters struct {
	mu      sync.Mutex
	buckets *lru.Cache
}

// bucketKey includes the rate, or two steps with different rates would keep refilling each other's bucket.
type bucketKey struct {
	method, address string
	limit           int
	period          time.Duration
}

func newLimiters() *limiters { return &limiters{buckets: lru.New(maxLimiters)} }

// admit takes a token for the request, or fails.
func (l *limiters) admit(r web.Request, wanted rateLimit, now time.Time) error {
	period, err := positiveDuration("request.ratelimiter.period", wanted.Period)
	if err != nil {
		return err
	}
	if wanted.Limit < 1 {
		return redact.Safe("request.ratelimiter.limit must be at least 1")
	}
	address, _, _ := strings.Cut(r.URL, "?")
	key := bucketKey{r.Method, address, wanted.Limit, period}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, found := l.buckets.Get(key)
	if !found {
		bucket = rate.NewLimiter(rate.Every(period), wanted.Limit)
		l.buckets.Add(key, bucket)
	}
	if !bucket.(*rate.Limiter).AllowN(now, 1) {
		return redact.Safe("the request was not sent, since it exceeds request.ratelimiter")
	}
	return nil
}
