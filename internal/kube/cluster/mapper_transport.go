package cluster

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/transport"
)

var errNoDryRun = errors.New("the dry run was not sent, because the API of this kind might carry it out")

// Wrapper returns a transport wrapper for requests that were addressed by m, to the API server at host.
//
// It invalidates a group whose requests look misaddressed, so that their retry has the right address. It also stops a dry run
// of a resource that IsUnwatchable. No caller should send one, and that must hold however the callers change.
func (m *Mapper) Wrapper(host string) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper {
		return &mappedTransport{next: cmp.Or(next, http.DefaultTransport), mapper: m, prefix: pathPrefixOf(host)}
	}
}

type mappedTransport struct {
	next   http.RoundTripper
	mapper *Mapper
	prefix pathPrefix
}

func (t *mappedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.checkDryRun(req); err != nil {
		if req.Body != nil {
			defer req.Body.Close()
		}
		return nil, err
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil && mayBeMisaddressed(resp) {
		if info := t.prefix.describe(req); info.IsResourceRequest {
			t.mapper.Invalidate(info.APIGroup)
		}
	}
	return resp, err
}

func (t *mappedTransport) checkDryRun(req *http.Request) error {
	if !req.URL.Query().Has("dryRun") {
		return nil
	}
	info := t.prefix.describe(req)
	unwatchable, err := t.mapper.IsUnwatchable(schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource})
	if unwatchable {
		return errNoDryRun
	}
	return err
}

// mayBeMisaddressed reports whether an answer is one that the server gives for a path which it does not serve. That is a 404 in
// plain text, where a missing object gets a Status. But authorization comes first, so whoever lacks a wildcard role gets a 403.
func mayBeMisaddressed(resp *http.Response) bool {
	isText := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/")
	return resp.StatusCode == http.StatusForbidden || resp.StatusCode == http.StatusNotFound && isText
}

// WrappedRoundTripper lets client-go reach the transport's connections.
func (t *mappedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
