package cluster

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/client-go/transport"

	"mizzen.dev/mizzen/internal/process/fair"
)

// mostInFlight is how many requests one API server has from this process at once. A request that hangs in a webhook keeps its
// seat there, and the priority level that most users share has 49 seats.
const mostInFlight = 48

// BoundRequests returns a transport wrapper for the API server at host. Requests that hang, for one flow or one resource, leave
// room for others.
func BoundRequests(host string) transport.WrapperFunc {
	slots := fair.NewSemaphoreWithRoom(mostInFlight)
	return func(next http.RoundTripper) http.RoundTripper {
		return &boundedTransport{next: next, slots: slots, prefix: pathPrefixOf(host)}
	}
}

type boundedTransport struct {
	next   http.RoundTripper
	slots  *fair.Semaphore
	prefix pathPrefix
}

// notSentError is that of a request which has run out of time while it waited for a slot.
type notSentError struct {
	resource string
	cause    error
}

func (e *notSentError) Error() string {
	return "it was not sent, since the API server has not answered earlier requests; a webhook for " + e.resource + " may hang"
}

func (e *notSentError) Unwrap() error { return e.cause }

// Timeout marks the error as net/url and net.Error expect.
func (e *notSentError) Timeout() bool { return true }

func (t *boundedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	info := t.prefix.describe(req)
	// Status is how anyone learns that the rest hangs.
	if isStream(req) || !info.IsResourceRequest || info.Subresource == "status" {
		return t.next.RoundTrip(req)
	}
	release, err := t.slots.Acquire(req.Context(), fair.FlowOf(req.Context()), info.Resource+"."+info.APIGroup)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close() // as a RoundTripper must, and there is an error already
		}
		if cause := context.Cause(req.Context()); errors.Is(cause, context.DeadlineExceeded) {
			err = &notSentError{resource: info.Resource, cause: cause}
		}
		return nil, err
	}
	defer release()
	return t.next.RoundTrip(req)
}

// WrappedRoundTripper lets client-go reach the transport's connections.
func (t *boundedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
