package shard

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// ErrFenced is the answer to a write from a process that may no longer hold its Lease.
var ErrFenced = errors.New("not sent, because this process may have lost its Lease")

// Fence refuses writes once the Lease may have expired. Once shut it stays shut, since others may have acted meanwhile. It is
// open until the Lease is first taken: a standby runs no controller, but must write certificates and access reviews.
type Fence struct {
	shut     chan struct{}
	shutOnce sync.Once

	mu sync.Mutex
	// until is on the monotonic clock, and zero before the Lease is first taken.
	until time.Time
	timer *time.Timer
}

// NewFence returns an open fence.
func NewFence() *Fence { return &Fence{shut: make(chan struct{})} }

// Shut refuses all writes from now on.
func (f *Fence) Shut() { f.shutOnce.Do(func() { close(f.shut) }) }

// Done is closed once the fence is shut.
func (f *Fence) Done() <-chan struct{} { return f.shut }

// check reads the clock itself. When a paused process resumes, its timers fire no sooner than its writes.
func (f *Fence) check() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.until.IsZero() && !time.Now().Before(f.until) {
		f.Shut()
	}
	select {
	case <-f.shut:
		return ErrFenced
	default:
		return nil
	}
}

func (f *Fence) isArmed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.until.IsZero()
}

// extend moves the deadline, unless the old one has passed.
func (f *Fence) extend(until time.Time) {
	if f.check() != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.timer != nil {
		f.timer.Stop()
	}
	f.until, f.timer = until, time.AfterFunc(time.Until(until), f.Shut)
}

// Wrap puts the fence before a transport. It must be the innermost wrapper, so that no wait comes after it.
func (f *Fence) Wrap(next http.RoundTripper) http.RoundTripper { return fenced{fence: f, next: next} }

type fenced struct {
	fence *Fence
	next  http.RoundTripper
}

func (t fenced) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet || req.Method == http.MethodHead {
		return t.next.RoundTrip(req)
	}
	if err := t.fence.check(); err != nil {
		if req.Body != nil {
			_ = req.Body.Close() // as a RoundTripper must
		}
		return nil, err
	}
	if req.Body == nil || req.Body == http.NoBody {
		return t.next.RoundTrip(req)
	}
	// The transport may yet wait for a connection, or send again. A server acts on no request whose body breaks off.
	guarded := *req
	guarded.Body = fencedBody{req.Body, t.fence}
	if req.GetBody != nil {
		guarded.GetBody = func() (io.ReadCloser, error) {
			body, err := req.GetBody()
			return fencedBody{body, t.fence}, err
		}
	}
	return t.next.RoundTrip(&guarded)
}

// WrappedRoundTripper lets client-go reach the transport's connections.
func (t fenced) WrappedRoundTripper() http.RoundTripper { return t.next }

type fencedBody struct {
	io.ReadCloser
	fence *Fence
}

func (b fencedBody) Read(into []byte) (int, error) {
	if err := b.fence.check(); err != nil {
		return 0, err
	}
	return b.ReadCloser.Read(into)
}
