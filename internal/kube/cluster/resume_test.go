package cluster

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// revisionServer answers a list of one item with its revision or its code, and any other request with 200. Without either, it is down.
type revisionServer struct {
	revision string
	code     int
	asked    []string
}

func (s *revisionServer) RoundTrip(req *http.Request) (*http.Response, error) {
	s.asked = append(s.asked, req.URL.RawQuery)
	if s.revision == "" && s.code == 0 {
		return nil, errors.New("connection refused")
	}
	resp := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"metadata":{"resourceVersion":"` + s.revision + `"},"items":[]}`))}
	if s.code != 0 && req.URL.Query().Get("limit") == "1" {
		resp.StatusCode = s.code
	}
	return resp, nil
}

func TestNoWatchResumesAtAVersionThatWasUndone(t *testing.T) {
	const resume, relist, check = "resourceVersion=100&watch=true", "resourceVersion=100&sendInitialEvents=true&watch=true", "limit=1"
	const named = "fieldSelector=metadata.name%3Dweb&"
	for name, tc := range map[string]struct {
		server      revisionServer
		path, query string
		// code is 0 for an error.
		code        int
		asked       string
		interrupted bool
	}{
		"the server is further on":         {server: revisionServer{revision: "1000"}, query: resume, code: 200, asked: check + " " + resume},
		"the server is at that version":    {server: revisionServer{revision: "100"}, query: resume, code: 200, asked: check + " " + resume},
		"the server has gone back":         {server: revisionServer{revision: "99"}, query: resume, code: 410, asked: check, interrupted: true},
		"a list from that version":         {server: revisionServer{revision: "99"}, query: "resourceVersion=100", code: 410, asked: check, interrupted: true},
		"a streamed list":                  {server: revisionServer{revision: "99"}, query: relist, code: 410, asked: check, interrupted: true},
		"no watch resumes after an outage": {query: resume, code: 410, asked: check, interrupted: true},
		"a list in an outage fails":        {query: relist, asked: check, interrupted: true},
		"so does a first watch":            {query: "watch=true", asked: "watch=true", interrupted: true},
		"a busy server is asked again":     {server: revisionServer{code: 429}, query: resume, code: 429, asked: check},
		"who may not list may still watch": {server: revisionServer{code: 403}, query: resume, code: 200, asked: check + " " + resume},
		"a right to one name is enough":    {server: revisionServer{revision: "99"}, query: named + resume, code: 410, asked: named + check, interrupted: true},
		"versions that have no order":      {server: revisionServer{revision: "abc"}, query: resume, code: 200, asked: check + " " + resume},
		"a first list costs nothing more":  {server: revisionServer{revision: "99"}, query: "resourceVersion=0", code: 200, asked: "resourceVersion=0"},
		"nor does a read of one object":    {server: revisionServer{revision: "99"}, path: "/web", query: "resourceVersion=100", code: 200, asked: "resourceVersion=100"},
	} {
		t.Run(name, func(t *testing.T) {
			const host = "https://gateway.invalid/clusters/eu"
			var guard ResumeGuard
			req := httptest.NewRequestWithContext(t.Context(), http.MethodGet, host+"/api/v1/namespaces/shop/services"+tc.path+"?"+tc.query, nil)
			var code int
			if resp, err := guard.Wrapper(host)(&tc.server).RoundTrip(req); err == nil {
				defer resp.Body.Close()
				code = resp.StatusCode
			}
			asked, interrupted := strings.Join(tc.server.asked, " "), guard.Interruptions() > 0
			if code != tc.code || asked != tc.asked || interrupted != tc.interrupted {
				t.Errorf("got %d after %q, interrupted: %t; want %d after %q, %t", code, asked, interrupted, tc.code, tc.asked, tc.interrupted)
			}
		})
	}
}
