package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/transport"
	"k8s.io/klog/v2"
)

const (
	acceptMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
	// maxVersionListBytes is more than one object can have.
	maxVersionListBytes = 4 << 20
)

// ResumeGuard keeps the watches of one API server from resuming at a resource version that a restore of etcd has undone.
// The server takes such a watch without an error, and sends nothing until its revision has caught up. The guard answers 410
// in its place, upon which every reflector lists again. The zero value is ready for use.
type ResumeGuard struct {
	interruptions atomic.Uint64
}

// Interruptions counts the times that a watch has found the server gone or restored. What was cached before the latest may be undone.
func (g *ResumeGuard) Interruptions() uint64 { return g.interruptions.Load() }

// Wrapper returns the transport wrapper for the server at host.
func (g *ResumeGuard) Wrapper(host string) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper {
		return &resumeTransport{guard: g, prefix: pathPrefixOf(host), next: next}
	}
}

type resumeTransport struct {
	guard  *ResumeGuard
	prefix pathPrefix
	next   http.RoundTripper
}

func (t *resumeTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet || req.URL.RawQuery == "" {
		return t.next.RoundTrip(req)
	}
	info, query := t.prefix.describe(req), req.URL.Query()
	since, isWatch := query.Get("resourceVersion"), info.Verb == "watch"
	switch hasVersion := since != "" && since != "0"; {
	case isWatch && !hasVersion:
		return t.send(req)
	case !hasVersion, !isWatch && info.Verb != "list":
		return t.next.RoundTrip(req)
	}
	resp, err := t.sendUnlessUndone(req, since, info.Name != "")
	// By the time that the server is back, its revision may have passed this one again, and nothing would show the restore.
	// A list costs little more, since a server that has restarted can resume few watches anyway.
	if isResumption := isWatch && !query.Has("sendInitialEvents"); isResumption && err != nil && req.Context().Err() == nil {
		return expired(req, fmt.Sprintf("the watch cannot be resumed: %v", err))
	}
	return resp, err
}

// sendUnlessUndone first asks for the current version of the same collection. Kinds can be stored in different places.
func (t *resumeTransport) sendUnlessUndone(req *http.Request, since string, byName bool) (*http.Response, error) {
	ask, query := req.Clone(req.Context()), url.Values{"limit": {"1"}}
	if byName { // the right to list may be for this name alone
		query.Set("fieldSelector", req.URL.Query().Get("fieldSelector"))
	}
	ask.URL.RawQuery = query.Encode()
	ask.Header.Set("Accept", acceptMetadata)
	resp, err := t.send(ask)
	if err != nil || resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError {
		return resp, err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxVersionListBytes))
	_ = resp.Body.Close() // it has been read
	if err != nil {
		return nil, err
	}
	var list metav1.List
	if resp.StatusCode != http.StatusOK || json.Unmarshal(body, &list) != nil || !IsNewer(since, list.ResourceVersion) {
		return t.send(req)
	}
	t.guard.interruptions.Add(1)
	klog.InfoS("The API server is at an earlier revision than a watch, as after a restore of etcd; listing again",
		"host", req.URL.Host, "path", req.URL.Path, "watched", since, "current", list.ResourceVersion)
	return expired(req, fmt.Sprintf("resource version %s is ahead of the server's, which is %s", since, list.ResourceVersion))
}

func (t *resumeTransport) send(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if hasFailed := err != nil || resp.StatusCode >= http.StatusInternalServerError; hasFailed && req.Context().Err() == nil {
		t.guard.interruptions.Add(1)
	}
	return resp, err
}

// WrappedRoundTripper lets client-go reach the transport's connections.
func (t *resumeTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func expired(req *http.Request, message string) (*http.Response, error) {
	status := apierrors.NewResourceExpired(message).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	body, err := json.Marshal(status)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: http.StatusGone, Status: http.StatusText(http.StatusGone), Request: req,
		Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}, nil
}

// IsNewer reports whether resource version a is known to come after b.
func IsNewer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}
