package egress_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"mizzen.dev/mizzen/internal/kube/egress"
	"mizzen.dev/mizzen/test/fakenet"
	"mizzen.dev/mizzen/test/testenv"
)

func denying(ctx context.Context, lists ...egress.DenyList) context.Context {
	return egress.Denying(ctx, func(context.Context) (egress.DenyList, error) { return egress.JoinDenyLists(lists...), nil })
}

func get(ctx context.Context, transport http.RoundTripper, address string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: transport}).Do(req)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func isDenied(err error) bool {
	_, is := errors.AsType[*egress.DeniedError](err)
	return is
}

func TestADenyListNamesItsBadLinesAndKeepsTheOthers(t *testing.T) {
	list, err := egress.ParseDenyList("a test", "a.test:443\n*\nhttps://b.test\nc.test\n10.0.0.0/33")
	for _, line := range []string{"line 1", "line 2", "line 3", "line 5"} {
		if err == nil || !strings.Contains(err.Error(), line) {
			t.Errorf("the error should name %s, and is %v", line, err)
		}
	}
	ctx := denying((&fakenet.Network{}).Context(t.Context()), list)
	if err := get(ctx, egress.DefaultTransport, "http://c.test"); !isDenied(err) {
		t.Errorf("the valid entry gives %v", err)
	}
}

// All of these addresses exist only in the fake network.
func TestDeniedServersAreNeverDialled(t *testing.T) {
	list, err := egress.ParseDenyList("a test", "\ufeff# saved on Windows\r\nBlocked.Test.\r\n  *.corp.test # all of it\r\n\r\n198.51.100.0/24\r\n203.0.113.7\r\n")
	testenv.Must(t, err)
	proxy := &url.URL{Scheme: "http", Host: "proxy.test:3128"}
	for name, tc := range map[string]struct {
		url    string
		proxy  *url.URL
		denied bool
		dialed int
	}{
		"another server is reached":            {url: "http://public.test", dialed: 1},
		"a name":                               {url: "http://BLOCKED.test.:8080", denied: true},
		"a name below a wildcard":              {url: "http://a.b.corp.test", denied: true},
		"a name with an underscore":            {url: "http://billing_db.corp.test", denied: true},
		"a wildcard leaves the bare name":      {url: "http://corp.test", dialed: 1},
		"an address":                           {url: "http://203.0.113.7", denied: true},
		"an address within IPv6":               {url: "http://[64:ff9b::198.51.100.1]", denied: true},
		"a name that resolves into a network":  {url: "http://listed.test", denied: true},
		"a private address":                    {url: "http://private.test", denied: true},
		"a private IPv6 address":               {url: "http://[fd12::1]", denied: true},
		"loopback":                             {url: "http://own.test", denied: true},
		"after a redirect":                     {url: "http://public.test/?to=http://listed.test", denied: true, dialed: 1},
		"a proxy may have a private address":   {url: "http://public.test", proxy: proxy, dialed: 1},
		"behind a proxy":                       {url: "http://listed.test", proxy: proxy, denied: true},
		"behind a proxy, as one large integer": {url: "http://167772161", proxy: proxy, denied: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			network := &fakenet.Network{Proxy: tc.proxy, Names: map[string]string{
				"public.test": "192.0.2.1", "corp.test": "192.0.2.2", "listed.test": "198.51.100.9", "private.test": "172.31.0.1", "proxy.test": "10.0.0.1", "own.test": "127.0.0.1",
			}}
			network.Handler = func(w http.ResponseWriter, r *http.Request) {
				if to := r.FormValue("to"); to != "" {
					http.Redirect(w, r, to, http.StatusFound)
				}
			}
			err := get(denying(network.Context(t.Context()), list, egress.Private, egress.LoopbackUnless(nil)), egress.Guard(egress.NewTransport(nil)), tc.url)
			if isDenied(err) != tc.denied || (err != nil) != tc.denied || len(network.Dialed()) != tc.dialed {
				t.Errorf("got %v after connecting to %v; want denied to be %t after %d connections", err, network.Dialed(), tc.denied, tc.dialed)
			}
		})
	}
}

func TestAnOpenConnectionIsNoWayPastANewEntry(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	transport, address := egress.Guard(egress.NewTransport(nil)), strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	for _, allowed := range []string{"localhost", "127.0.0.1:80"} {
		hosts, err := egress.Parse([]string{"*", allowed})
		testenv.Must(t, err)
		testenv.Must(t, get(denying(t.Context(), egress.LoopbackUnless(hosts)), transport, address))
	}
	if err := get(denying(t.Context(), egress.LoopbackUnless(nil)), transport, address); !isDenied(err) || requests.Load() != 2 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}
