package cluster

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// roundTrip sends one request and reads the whole answer.
func roundTrip(ctx context.Context, transport http.RoundTripper, method, url string) error {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return errors.Join(err, resp.Body.Close())
}

// slowServer answers after one pause, and then sends a byte after each further one.
type slowServer []time.Duration

func (s slowServer) RoundTrip(req *http.Request) (*http.Response, error) {
	body := &slowBody{ctx: req.Context(), pauses: s}
	if _, err := body.Read(make([]byte, 1)); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, nil
}

type slowBody struct {
	ctx    context.Context
	pauses []time.Duration
}

func (b *slowBody) Read([]byte) (int, error) {
	if len(b.pauses) == 0 {
		return 0, io.EOF
	}
	select {
	case <-b.ctx.Done():
		return 0, b.ctx.Err()
	case <-time.After(b.pauses[0]):
		b.pauses = b.pauses[1:]
		return 1, nil
	}
}

func TestTimeouts(t *testing.T) {
	const (
		s     = time.Second
		host  = "https://127.0.0.1/k8s/clusters/c-1"
		pods  = "/api/v1/namespaces/shop/pods"
		read  = "--controller-client-request-timeout"
		list  = "--controller-client-long-running-request-timeout"
		write = "--controller-client-mutating-request-timeout"
	)
	all, silent := Timeouts{Read: 10 * s, Write: 15 * s, List: 30 * s}, slowServer{time.Hour}
	for name, tc := range map[string]struct {
		timeouts Timeouts
		request  string
		server   slowServer
		took     time.Duration
		cutBy    string
	}{
		"a quick read passes":               {all, "GET " + pods + "/web", slowServer{4 * s, 5 * s}, 9 * s, ""},
		"a read is cut":                     {all, "GET " + pods + "/web", silent, 10 * s, read},
		"a read's body counts":              {all, "GET " + pods + "/web", slowServer{6 * s, 3 * s, 3 * s}, 10 * s, read},
		"discovery is a read":               {all, "GET /apis", silent, 10 * s, read},
		"a patch is cut":                    {all, "PATCH " + pods + "/web", silent, 15 * s, write},
		"a delete is cut":                   {all, "DELETE " + pods + "/web", silent, 15 * s, write},
		"a list is cut":                     {all, "GET " + pods, silent, 30 * s, list},
		"a list that keeps coming is not":   {all, "GET " + pods, slowServer{s, 20 * s, 20 * s, 20 * s}, 61 * s, ""},
		"a list that stalls midway is":      {all, "GET " + pods, slowServer{s, 4 * s, time.Hour}, 35 * s, list},
		"a watch is never cut":              {all, "GET " + pods + "?watch=true", slowServer{time.Hour, time.Hour}, 2 * time.Hour, ""},
		"nor is one on a path unknown here": {all, "GET /proxy" + pods + "?watch=true", silent, time.Hour, ""},
		"a write falls back to a read's":    {Timeouts{Read: s}, "POST " + pods, silent, s, write},
		"a list falls back to a read's":     {Timeouts{Read: s}, "GET " + pods, silent, s, list},
		"zero means no limit":               {Timeouts{}, "GET " + pods + "/web", silent, time.Hour, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				method, path, _ := strings.Cut(tc.request, " ")
				begin := time.Now()
				err := roundTrip(t.Context(), tc.timeouts.Wrapper(host)(tc.server), method, host+path)
				if took := time.Since(begin); took != tc.took {
					t.Errorf("took %s, want %s", took, tc.took)
				}
				if tc.cutBy == "" && err != nil {
					t.Errorf("failed: %v", err)
				}
				if tc.cutBy != "" && (!errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), tc.cutBy)) {
					t.Errorf("got %v, want a deadline that names %s", err, tc.cutBy)
				}
			})
		})
	}
}

func TestACallersCancellationIsNotBlamedOnAFlag(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := roundTrip(ctx, Timeouts{Read: time.Hour}.Wrapper("")(slowServer{time.Hour}), http.MethodGet, "https://127.0.0.1/apis")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestARequestThatWasNeverSentSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const url = "https://127.0.0.1/api/v1/namespaces/shop/services/web"
		bounded := BoundRequests("")(slowServer{time.Hour})
		for range mostInFlight {
			go func() { _ = roundTrip(t.Context(), bounded, http.MethodPatch, url) }()
		}
		synctest.Wait()
		err := roundTrip(t.Context(), Timeouts{Write: time.Second}.Wrapper("")(bounded), http.MethodPatch, url)
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "it was not sent") {
			t.Errorf("got %v", err)
		}
	})
}
