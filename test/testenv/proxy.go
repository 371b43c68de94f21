package testenv

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// Proxy sits in front of the API server. It records every request, and can disturb chosen ones.
type Proxy struct {
	// Config reaches the API server through the proxy.
	Config *rest.Config

	forward *httputil.ReverseProxy

	mu       sync.Mutex
	requests Requests
	// open cancels the requests that have not ended, by their index.
	open  map[int]context.CancelFunc
	rules []*Rule
}

// NewProxy starts a proxy on loopback that lasts as long as the test. It acts with the credentials of upstream.
func NewProxy(t testing.TB, upstream *rest.Config) *Proxy {
	t.Helper()
	target, err := url.Parse(upstream.Host)
	Must(t, err)
	transport, err := rest.TransportFor(upstream)
	Must(t, err)
	quiet := log.New(io.Discard, "", 0) // clients that hang up are routine
	p := &Proxy{open: map[int]context.CancelFunc{}, forward: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()
	p.Config = &rest.Config{Host: server.URL, BearerToken: cmp.Or(upstream.BearerToken, rand.Text()), QPS: upstream.QPS, Burst: upstream.Burst}
	p.Config.CertData, p.Config.KeyData = upstream.CertData, upstream.KeyData // before Kubernetes 1.28, a manager reads from these who it is
	p.Config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	t.Cleanup(func() {
		_ = server.Config.Close() // Close alone would wait for watches
		server.Close()
	})
	return p
}

// Requests returns all that have arrived.
func (p *Proxy) Requests() Requests {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Record returns a function that lists the requests which arrive from now on.
func (p *Proxy) Record() func() Requests {
	start := len(p.Requests())
	return func() Requests { return p.Requests()[start:] }
}

// Open returns the requests that have not ended, watches included.
func (p *Proxy) Open() Requests {
	p.mu.Lock()
	defer p.mu.Unlock()
	var open Requests
	for i := range p.open {
		open = append(open, p.requests[i])
	}
	return open
}

// Disconnect breaks off the open requests that match, such as watches.
func (p *Proxy) Disconnect(match Match) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, cancel := range p.open {
		if match(p.requests[i]) {
			cancel()
		}
	}
}

func (p *Proxy) serve(w http.ResponseWriter, in *http.Request) {
	if in.Header.Get("Authorization") != "Bearer "+p.Config.BearerToken {
		Refuse(w, http.StatusUnauthorized)
		return
	}
	r, err := describe(in)
	if err != nil {
		Refuse(w, http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithCancel(in.Context())
	defer cancel()
	in = in.WithContext(ctx)

	p.mu.Lock()
	index := len(p.requests)
	p.requests, p.open[index] = append(p.requests, r), cancel
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open, index)
	}()

	w = &answer{ResponseWriter: w, proxy: p, index: index, request: r, gone: ctx.Done()}
	for _, rule := range p.rulesFor(r, false) {
		rule.hits.Add(1)
		if !rule.act(w, in, r) {
			return
		}
	}
	p.forward.ServeHTTP(w, in)
}

// answer records the status code, and holds the body back while a Stall rule matches.
type answer struct {
	http.ResponseWriter
	proxy   *Proxy
	index   int
	request Request
	gone    <-chan struct{}
}

func (a *answer) WriteHeader(code int) {
	a.proxy.mu.Lock()
	a.proxy.requests[a.index].Code = code
	a.proxy.mu.Unlock()
	a.ResponseWriter.WriteHeader(code)
}

func (a *answer) Write(data []byte) (int, error) {
	for _, rule := range a.proxy.rulesFor(a.request, true) {
		rule.hits.Add(1)
		if !rule.waitLifted(a.gone) {
			return 0, context.Canceled
		}
	}
	return a.ResponseWriter.Write(data)
}

// Unwrap lets the reverse proxy flush.
func (a *answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }
