package egress_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mizzen.dev/mizzen/internal/kube/egress"
)

// Check connects to nothing, so these names and addresses are only text.
func TestWhatAnEntryAllows(t *testing.T) {
	for _, tc := range []struct {
		entry, host, port string
		allowed           bool
	}{
		{"charts.test", "Charts.Test.", "443", true},
		{"charts.test", "my.charts.test", "443", false},
		{"*.charts.test", "a.b.charts.test", "80", true},
		{"*.charts.test", "charts.test", "80", false},
		{"*.charts.test", "mycharts.test", "80", false},
		{"charts.test:8443", "charts.test", "8443", true},
		{"charts.test:8443", "charts.test", "443", false},
		{"127.0.0.0/8", "127.0.0.2", "80", true},
		{"127.0.0.0/8", "::ffff:127.0.0.2", "80", true},
		{"127.0.0.0/8", "localhost", "80", false},
		{"127.0.0.0/8", "", "80", false},
		{"*.0.0.1", "127.0.0.1", "80", false},
		{"[::1]:80", "::1", "80", true},
		{"*:443", "any.test", "443", true},
		{"*:443", "any.test", "80", false},
	} {
		hosts, err := egress.Parse([]string{tc.entry})
		if err != nil {
			t.Fatal(err)
		}
		if err := egress.Check(egress.Within(t.Context(), hosts), tc.host, tc.port); (err == nil) != tc.allowed {
			t.Errorf("under %s, %s port %s gives %v", tc.entry, tc.host, tc.port, err)
		}
	}
}

func TestBadEntriesAreNamed(t *testing.T) {
	for _, entry := range []string{"", "https://charts.test", "charts.test/path", "a.*.test", "*charts.test", "charts.test:0", "charts.test:http"} {
		if _, err := egress.Parse([]string{entry}); err == nil || !strings.Contains(err.Error(), `"`+entry+`"`) {
			t.Errorf("%q gives %v", entry, err)
		}
	}
}

func TestNeitherARedirectNorAHostHeaderLeadsElsewhere(t *testing.T) {
	var reached atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusFound))
	allowed := httptest.NewServer(mux)
	defer allowed.Close()
	hosts, err := egress.Parse([]string{allowed.Listener.Addr().String()})
	if err != nil {
		t.Fatal(err)
	}
	isRefused := func(hosts *egress.Hosts, address, hostHeader string) bool {
		req, _ := http.NewRequestWithContext(egress.Within(t.Context(), hosts), http.MethodGet, address, nil)
		req.Host = hostHeader
		response, err := (&http.Client{Transport: egress.Guard(http.DefaultTransport)}).Do(req)
		if err == nil {
			_ = response.Body.Close()
		}
		_, refused := errors.AsType[*egress.RefusedError](err)
		return refused
	}
	if isRefused(hosts, allowed.URL, "") || !isRefused(hosts, allowed.URL+"/away", "") || !isRefused(hosts, allowed.URL, other.Listener.Addr().String()) {
		t.Error("only the plain request should pass")
	}
	if isRefused(nil, allowed.URL+"/away", "") || reached.Load() != 1 {
		t.Errorf("the other server was reached %d times, want once, without a limit", reached.Load())
	}
}
