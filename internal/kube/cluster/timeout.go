package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/client-go/transport"
)

// Timeouts bound single requests, which rest.Config.Timeout cannot do without also cutting watches.
type Timeouts struct {
	// Read bounds the reading of one object. Zero means no limit.
	Read time.Duration
	// List bounds how long a list may deliver nothing, so that the cache of a large cluster can always fill.
	// Zero means Read.
	List time.Duration
	// Write bounds a create, update, patch or delete. Zero means Read.
	Write time.Duration
	// Flag, if set, is what errors name in place of the controller's flags.
	Flag string
}

// Wrapper returns a transport wrapper for the API server at host. Time spent in the rate limiter is not counted.
func (t Timeouts) Wrapper(host string) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper {
		return &timeoutTransport{next: next, timeouts: t, prefix: pathPrefixOf(host)}
	}
}

// timeLimit is the limit on one request, and the error once it is past.
type timeLimit struct {
	length time.Duration
	flag   string
	// renewable limits start again whenever data arrives.
	renewable bool
}

func (l *timeLimit) Error() string {
	return fmt.Sprintf("the API server did not answer within %s (%s)", l.length, l.flag)
}

func (l *timeLimit) Unwrap() error { return context.DeadlineExceeded }

// Timeout marks the error as net/url and net.Error expect.
func (l *timeLimit) Timeout() bool { return true }

type timeoutTransport struct {
	next     http.RoundTripper
	timeouts Timeouts
	prefix   pathPrefix
}

func (t *timeoutTransport) limitFor(req *http.Request) *timeLimit {
	read := t.timeouts.Read
	switch {
	case isStream(req):
		return &timeLimit{}
	case req.Method != http.MethodGet:
		return &timeLimit{length: cmp.Or(t.timeouts.Write, read), flag: "--controller-client-mutating-request-timeout"}
	case t.prefix.describe(req).Verb == "list":
		return &timeLimit{length: cmp.Or(t.timeouts.List, read), flag: "--controller-client-long-running-request-timeout", renewable: true}
	default:
		return &timeLimit{length: read, flag: "--controller-client-request-timeout"}
	}
}

func (t *timeoutTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	limit := t.limitFor(req)
	limit.flag = cmp.Or(t.timeouts.Flag, limit.flag)
	if limit.length <= 0 {
		return t.next.RoundTrip(req)
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	body := &timedBody{ctx: ctx, cancel: cancel, limit: limit, timer: time.AfterFunc(limit.length, func() { cancel(limit) })}
	resp, err := t.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		defer body.release()
		return nil, body.explain(err)
	}
	body.ReadCloser, resp.Body = resp.Body, body
	return resp, nil
}

// WrappedRoundTripper lets client-go reach the transport's connections.
func (t *timeoutTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

// timedBody keeps the limit running until the answer has been read.
type timedBody struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	limit  *timeLimit
	timer  *time.Timer
}

func (b *timedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 && b.limit.renewable {
		b.timer.Reset(b.limit.length)
	}
	return n, b.explain(err)
}

func (b *timedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *timedBody) release() {
	b.timer.Stop()
	b.cancel(nil)
}

// explain replaces the bare "context canceled" that running out of time can surface as.
func (b *timedBody) explain(err error) error {
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, b.limit) && errors.Is(context.Cause(b.ctx), b.limit) {
		return b.limit
	}
	return err
}
