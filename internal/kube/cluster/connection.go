package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

const (
	maxVersionBytes = 64 << 10
	dialKeepAlive   = 30 * time.Second
)

// Connection reaches a member for as long as the member answers and its credentials stay the same. Make clients from Config
// together with HTTP, since only HTTP has the credentials.
type Connection struct {
	Config *rest.Config
	HTTP   *http.Client
	Mapper meta.RESTMapper

	member *member
	access Access
	// bare is outside the rate limit, so that a busy member is not taken for a dead one.
	bare    http.RoundTripper
	version atomic.Pointer[version.Info]
	// closed ends when another connection takes over, and broken when the member goes down.
	closed, broken context.Context
	markClosed     context.CancelFunc
	markBroken     context.CancelCauseFunc
}

func newConnection(ctx context.Context, m *member, access Access) (*Connection, error) {
	o := m.options
	config, err := access.RESTConfig()
	if o.Gateway.URL != "" {
		ctx, cancel := context.WithTimeout(ctx, o.ProbeTimeout)
		defer cancel()
		config, err = o.Gateway.restConfig(ctx, m.name)
	}
	if err != nil {
		return nil, err
	}
	// With a dialler of its own the transport is not shared, so a new connection never inherits dead sockets.
	config.UserAgent, config.Dial = o.UserAgent, (&net.Dialer{KeepAlive: dialKeepAlive}).DialContext
	c := &Connection{member: m, access: access, Mapper: o.Mapper}
	c.bare, err = rest.TransportFor(config)
	if err != nil {
		return nil, fmt.Errorf("its credentials cannot be used: %w", err)
	}
	c.closed, c.markClosed = context.WithCancel(context.Background())
	c.broken, c.markBroken = context.WithCancelCause(context.Background())
	c.Config = &rest.Config{Host: config.Host, UserAgent: o.UserAgent, QPS: -1}

	timed := transport.Wrappers(o.Wrap, BoundRequests(config.Host), o.Timeouts.Wrapper(config.Host))(c.bare)
	if c.Mapper == nil { // on a transport without the metrics, since they ask it for kinds
		c.Mapper, err = NewMapperByGroup(c.Config, c.clientOn(timed))
		if err != nil {
			return nil, err
		}
	}
	if o.Metrics != nil {
		timed = o.Metrics.Wrapper(m.name, config.Host, c.Mapper)(timed)
	}
	c.HTTP = c.clientOn(impersonateOnMember(timed))
	c.HTTP.Transport = new(ResumeGuard).Wrapper(config.Host)(c.HTTP.Transport) // a short outage may escape the probes
	return c, nil
}

// clientOn follows no redirect, which would carry the credentials to another host.
func (c *Connection) clientOn(next http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     &memberTransport{next: next, connection: c},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Lifetime ends when the connection is no longer the member's. What was watched through it is then stale.
func (c *Connection) Lifetime() context.Context { return c.closed }

// Version returns what the member said at its latest probe.
func (c *Connection) Version() version.Info { return *c.version.Load() }

// shutDown ends the connection. The requests in flight are cancelled only if there is a cause.
func (c *Connection) shutDown(cause error) {
	c.markClosed()
	if cause != nil {
		c.markBroken(cause)
	}
	utilnet.CloseIdleConnectionsFor(c.bare)
}

func (c *Connection) probe(ctx context.Context) error {
	limit := c.member.options.ProbeTimeout
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	switch err := c.readVersion(ctx); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("it gave no answer within %s", limit)
	default:
		return c.withAdvice(stableError(err))
	}
}

// withAdvice adds what to do about a certificate that cannot be verified because no CA is configured.
func (c *Connection) withAdvice(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch gateway := c.member.options.Gateway; {
	case untrusted && gateway.URL != "" && gateway.CAFile == "" && gateway.CA == nil:
		return fmt.Errorf("%w; set --cluster-gateway-ca-file, or --cluster-gateway-insecure-skip-tls-verify", err)
	case untrusted && gateway.URL == "" && c.access.LacksCA:
		return fmt.Errorf(`%w; give its Secret the key %s, or %s: "true"`, err, KeyCA, KeyInsecure)
	default:
		return err
	}
}

func (c *Connection) readVersion(ctx context.Context) error {
	address, err := url.JoinPath(c.Config.Host, "version")
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	resp, err := c.bare.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized:
		return errors.New("it does not accept the credentials")
	case code == http.StatusTooManyRequests && c.version.Load() != nil:
		return nil // busy, but there
	case code != http.StatusOK:
		return fmt.Errorf("it answered %d %s when asked for its version", code, http.StatusText(code))
	}
	var info version.Info
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxVersionBytes)).Decode(&info); err != nil || info.GitVersion == "" {
		return errors.New("its answer is not that of a Kubernetes API server")
	}
	c.version.Store(&info)
	return nil
}

// stableError drops the ports, times and numbers that differ from one attempt to the next. With them, every probe would cause a
// status write.
func stableError(err error) error {
	if failure, is := errors.AsType[*net.DNSError](err); is {
		return fmt.Errorf("the name %s could not be resolved", failure.Name)
	}
	// A load balancer with nothing behind it closes each connection, and that shows at whichever step the client has reached.
	if isBrokenOff(err) {
		return errors.New("it broke off the connection")
	}
	if failure, is := errors.AsType[*net.OpError](err); is {
		return failure.Err
	}
	if failure, is := errors.AsType[x509.CertificateInvalidError](err); is && failure.Reason == x509.Expired {
		return errors.New("its certificate has expired or is not yet valid")
	}
	return err
}

func isBrokenOff(err error) bool {
	causes := []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE}
	hasCause := slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	return hasCause || utilnet.IsProbableEOF(err) || strings.Contains(err.Error(), "stream ID")
}
