package cluster

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"mizzen.dev/mizzen/internal/process/fair"
)

// probeAfter is how long a request may go unanswered before the member is probed.
const probeAfter = time.Second

// memberTransport applies a member's rate limit, has the member probed when a request fails, and cancels all requests when it
// is down.
type memberTransport struct {
	next       http.RoundTripper
	connection *Connection
}

func (t *memberTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	m, broken := t.connection.member, t.connection.broken
	if broken.Err() != nil {
		return nil, context.Cause(broken)
	}
	Visit(req.Context(), m.name)
	ctx, cancel := context.WithCancel(req.Context())
	unhook := context.AfterFunc(broken, cancel)
	release := func() {
		unhook()
		cancel()
	}
	resp, err := t.send(req.WithContext(ctx))
	if err != nil {
		release()
		if broken.Err() != nil {
			err = context.Cause(broken)
		}
		return nil, err
	}
	resp.Body = &memberBody{ReadCloser: resp.Body, release: release, brokeOff: func() {
		if ctx.Err() == nil {
			m.requestProbe() // a watch is the first to notice
		}
	}}
	return resp, nil
}

func (t *memberTransport) send(req *http.Request) (*http.Response, error) {
	m := t.connection.member
	done, err := fair.Work(req.Context())
	if err != nil {
		return nil, err
	}
	done() // A member's rate limit concerns only those who use it, so waiting for that is no work.
	if err := m.limiter.Wait(req.Context()); err != nil {
		return nil, err
	}
	defer time.AfterFunc(probeAfter, m.requestProbe).Stop()
	resp, err := t.next.RoundTrip(req)
	if err != nil || resp.StatusCode == http.StatusUnauthorized || resp.StatusCode >= http.StatusBadGateway {
		m.requestProbe()
	}
	return resp, err
}

// WrappedRoundTripper lets client-go reach the transport's connections.
func (t *memberTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

type memberBody struct {
	io.ReadCloser
	release, brokeOff func()
}

func (b *memberBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.brokeOff()
	}
	return n, err
}

func (b *memberBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
