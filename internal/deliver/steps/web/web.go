// Package web makes the HTTP exchanges of templates and steps, each bounded in time and size.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/kube/egress"
)

// Client sends requests. It is a value, so a copy can be given another transport or time-out.
type Client struct {
	Transport *http.Transport
	// Timeout is for one whole exchange.
	Timeout time.Duration
	// ReplyBytes counts after decompression. ReplyFlag sets it, and is empty for --max-http-reply-bytes.
	ReplyBytes int64
	ReplyFlag  string
}

// Limits are what the controller's flags say of the requests that steps and templates spell out.
type Limits struct {
	// MaxTimeout is --max-workflow-http-timeout, or 0.
	MaxTimeout time.Duration
	// ReplyBytes and ReplyFlag are as in a Client.
	ReplyBytes int64
	ReplyFlag  string
	// NoSteps is the feature gate DisableWorkflowHTTP.
	NoSteps bool
}

// ErrDisabled is the answer to a request under Limits.NoSteps.
var ErrDisabled = redact.Safe("HTTP requests are turned off by the feature gate DisableWorkflowHTTP")

// Client returns one with a connection pool of its own, which trusts the system's authorities.
func (l Limits) Client(timeout time.Duration) Client {
	return Client{Transport: Transport(nil), Timeout: min(timeout, cmp.Or(l.MaxTimeout, timeout)), ReplyBytes: l.ReplyBytes, ReplyFlag: l.ReplyFlag}
}

// Transport returns a transport with a connection pool of its own. A nil config trusts the system's authorities.
func Transport(config *tls.Config) *http.Transport {
	transport := egress.NewTransport(config)
	transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: smallReplyBytes} // or a reply that waits for a slot takes 4 MiB
	return transport
}

// Via returns the client with another transport.
func (c Client) Via(transport *http.Transport) Client {
	c.Transport = transport
	return c
}

// Reply is what a server answered.
type Reply struct {
	StatusCode int         `json:"statusCode"`
	Body       string      `json:"body"`
	Header     http.Header `json:"header"`
	Trailer    http.Header `json:"trailer"`
}

// Do makes one exchange. No status code is an error.
func (c Client) Do(ctx context.Context, r Request) (Reply, error) {
	reply, err := c.Peek(ctx, r, c.ReplyBytes+1)
	if int64(len(reply.Body)) > c.ReplyBytes {
		tooLong := TooLong(c.ReplyBytes)
		tooLong.Flag = cmp.Or(c.ReplyFlag, tooLong.Flag)
		return Reply{}, tooLong
	}
	return reply, err
}

// TooLong is the error for a reply of more than replyBytes.
func TooLong(replyBytes int64) *cueeval.LimitError {
	return &cueeval.LimitError{Limit: cueeval.BytesText(replyBytes) + " in an HTTP reply", Flag: "--max-http-reply-bytes"}
}

// Peek is Do, but reads only the first bytes of the reply.
func (c Client) Peek(ctx context.Context, r Request, bytes int64) (Reply, error) {
	ctx, cancel := Bounded(ctx, c.Timeout)
	defer cancel()
	req, err := r.build(ctx)
	if err != nil {
		return Reply{}, err
	}
	response, err := (&http.Client{Transport: egress.Guard(c.Transport), CheckRedirect: r.checkRedirect}).Do(req)
	if err != nil {
		return Reply{}, failedExchange(req, err)
	}
	defer response.Body.Close()
	body, err := readReply(ctx, io.LimitReader(response.Body, bytes), req.URL.Host)
	if err != nil {
		return Reply{}, failedExchange(req, err)
	}
	reply := Reply{StatusCode: response.StatusCode, Body: body, Header: response.Header, Trailer: http.Header{}}
	for name, all := range response.Trailer {
		if all != nil { // it is nil if announced and never sent
			reply.Trailer[name] = all
		}
	}
	return reply, nil
}

// Bounded returns the context for one exchange with a server. It ends well before its parent,
// or a reconcile would have no time left to record the failure.
func Bounded(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if deadline, has := ctx.Deadline(); has {
		timeout = min(timeout, (time.Until(deadline) / 4 * 3).Round(time.Millisecond))
	}
	return context.WithTimeoutCause(ctx, timeout, redact.Safe("no whole reply within "+timeout.String()))
}

// failedExchange names only the host, since paths and queries often hold tokens.
func failedExchange(req *http.Request, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("%s to %s: %w", req.Method, req.URL.Host, Explain(req.Context(), err))
}

// Explain gives the failure of an exchange under ctx its cause, or a summary for when the details are withheld.
func Explain(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if _, is := errors.AsType[*egress.RefusedError](err); is {
		return redact.WithSummary(err, "the server is not among the allowed hosts (--allowed-hosts)")
	}
	if _, is := errors.AsType[*egress.MetadataError](err); is {
		return redact.WithSummary(err, "the server has a link-local or metadata address, which is always refused")
	}
	if denied, is := errors.AsType[*egress.DeniedError](err); is {
		return redact.WithSummary(err, redact.Safe("the server is denied by "+denied.Source))
	}
	if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return redact.WithSummary(err, "the server's certificate is not trusted")
	}
	if _, is := errors.AsType[net.Error](err); is {
		return redact.WithSummary(err, "the connection to the server failed")
	}
	return err
}
