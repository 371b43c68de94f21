package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"
)

const dialTimeout = 30 * time.Second

// Network is how servers are found and reached. Tests replace it, so that they never connect to an address that must be refused.
type Network struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// Dial must call the dialer's ControlContext with each address before it connects to that address.
	Dial  func(ctx context.Context, dialer *net.Dialer, network, address string) (net.Conn, error)
	Proxy func(*http.Request) (*url.URL, error)
}

type networkKey struct{}

// WithNetwork returns a context whose connections are made through n.
func WithNetwork(ctx context.Context, n Network) context.Context {
	return context.WithValue(ctx, networkKey{}, n)
}

func networkOf(ctx context.Context) Network {
	if n, replaced := ctx.Value(networkKey{}).(Network); replaced {
		return n
	}
	return Network{Lookup: net.DefaultResolver.LookupNetIP, Dial: connect, Proxy: http.ProxyFromEnvironment}
}

func connect(ctx context.Context, dialer *net.Dialer, network, address string) (net.Conn, error) {
	return dialer.DialContext(ctx, network, address)
}

// deniedAtDialKey holds the deny list of the HTTP request that a connection is made for.
type deniedAtDialKey struct{}

// Dial connects to a server, but never to a link-local or metadata address. It checks the very address that it is about to
// connect to, so a name cannot resolve to one address for the check and to another for the connection.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	denied, _ := ctx.Value(deniedAtDialKey{}).(DenyList)
	dialer := &net.Dialer{Timeout: dialTimeout, ControlContext: func(_ context.Context, _, resolved string, _ syscall.RawConn) error {
		remote, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return checkResolved(host, remote.Addr(), denied)
	}}
	conn, err := networkOf(ctx).Dial(ctx, dialer, network, address)
	// Inside a net.Error, a refusal would look like an outage.
	if refusal, refused := errors.AsType[*MetadataError](err); refused {
		return nil, refusal
	}
	if refusal, refused := errors.AsType[*DeniedError](err); refused {
		return nil, refusal
	}
	return conn, err
}

func checkResolved(host string, address netip.Addr, denied DenyList) error {
	if isMetadata(address) {
		return &MetadataError{Host: host}
	}
	return denied.checkAddress(host, address)
}

// NewTransport returns a transport that connects with Dial, and has a connection pool of its own. It belongs behind Guard.
// A nil config trusts the system's authorities.
func NewTransport(config *tls.Config) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.DialContext, transport.Proxy = config, Dial, chooseProxy
	return transport
}

// DefaultTransport is a guarded transport for those who need no TLS settings of their own.
var DefaultTransport = Guard(NewTransport(nil))

func chooseProxy(req *http.Request) (*url.URL, error) { return networkOf(req.Context()).Proxy(req) }
