// Package fakenet is a resolver and a dialer for tests of addresses that must be refused. Whatever the address,
// a connection is only a pipe to a handler in the same process.
package fakenet

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"testing"

	"mizzen.dev/mizzen/internal/kube/egress"
)

// Network notes each address that it is allowed to connect to.
type Network struct {
	// Names maps a name to the one address that it resolves to.
	Names map[string]string
	// Proxy, if set, is the proxy of every request.
	Proxy *url.URL
	// Handler answers one plain HTTP request on each connection.
	Handler http.HandlerFunc

	mu     sync.Mutex
	dialed []string
}

// Context returns a context under which package egress uses this network.
func (n *Network) Context(ctx context.Context) context.Context {
	return egress.WithNetwork(ctx, egress.Network{Lookup: n.lookup, Dial: n.dial, Proxy: func(*http.Request) (*url.URL, error) { return n.Proxy, nil }})
}

// Dialed returns the addresses of the connections so far, without their ports.
func (n *Network) Dialed() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dialed)
}

func (n *Network) lookup(_ context.Context, _, host string) ([]netip.Addr, error) {
	text, known := n.Names[host]
	if !known {
		text = host
	}
	address, err := netip.ParseAddr(text)
	if err != nil {
		return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
	}
	return []netip.Addr{address}, nil
}

func (n *Network) dial(ctx context.Context, dialer *net.Dialer, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := n.lookup(ctx, network, host)
	if err == nil {
		err = dialer.ControlContext(ctx, network, net.JoinHostPort(addresses[0].String(), port), nil)
	}
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dialed = append(n.dialed, addresses[0].String())
	client, server := net.Pipe()
	go n.serve(server)
	return client, nil
}

func (n *Network) serve(conn net.Conn) {
	defer conn.Close()
	req, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil || n.Handler == nil {
		return
	}
	recorder := httptest.NewRecorder()
	n.Handler(recorder, req)
	response := recorder.Result()
	defer response.Body.Close()
	response.Close = true
	_ = response.Write(conn) // the client reports what it misses
}

// AsMetadata returns a context in which localhost seems to have a metadata address, and the host and port of a loopback server
// that fails the test if anyone connects. Code that bypasses package egress reaches that server, and nothing else.
func AsMetadata(t testing.TB) (ctx context.Context, server string) {
	t.Helper()
	loopback := httptest.NewUnstartedServer(http.NotFoundHandler())
	loopback.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			t.Error("a connection was made without a check of its address")
			_ = conn.Close() // the test has failed already
		}
	}
	loopback.Start()
	t.Cleanup(loopback.Close)
	network := &Network{Names: map[string]string{"localhost": "169.254.169.254"}}
	return network.Context(t.Context()), fmt.Sprintf("localhost:%d", loopback.Listener.Addr().(*net.TCPAddr).Port)
}

// RequireRefused fails the test unless err is the refusal of a metadata address.
func RequireRefused(t testing.TB, what string, err error) {
	t.Helper()
	if _, refused := errors.AsType[*egress.MetadataError](err); !refused {
		t.Errorf("%s: got %v, want the refusal of a metadata address", what, err)
	}
}
