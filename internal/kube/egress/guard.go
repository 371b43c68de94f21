package egress

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// lookupTimeout is short because a network that needs a proxy may not answer for outside names at all.
const lookupTimeout = time.Second

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Guard checks each request, and so each redirect, before next sees it.
func Guard(next http.RoundTripper) http.RoundTripper { return guard{next} }

type guard struct{ next http.RoundTripper }

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, err := admit(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close() // as a RoundTripper must
		}
		return nil, err
	}
	return g.next.RoundTrip(req.WithContext(ctx))
}

// admit checks all that is known of a request before it connects. The context that it returns has Dial check the rest.
func admit(req *http.Request) (context.Context, error) {
	ctx := req.Context()
	denied, err := denyListOf(ctx)
	if err != nil {
		return nil, err
	}
	for _, server := range serversOf(req) {
		host := server.Hostname()
		if err := cmp.Or(Check(ctx, host, cmp.Or(server.Port(), defaultPorts[req.URL.Scheme])), denied.check(host, host)); err != nil {
			return nil, err
		}
	}
	proxy, err := chooseProxy(req)
	switch {
	case err != nil:
		return nil, err
	case proxy != nil: // Its own address may well be on a deny list, as a private one.
		return ctx, checkBehindProxy(req, denied)
	case len(denied.rules) == 0:
		return ctx, nil
	}
	// A connection may be older than the entry that denies it. Once it is closed, the transport dials again.
	closeIfDenied := func(got httptrace.GotConnInfo) {
		if remote, err := netip.ParseAddrPort(got.Conn.RemoteAddr().String()); err == nil && denied.checkAddress("", remote.Addr()) != nil {
			_ = got.Conn.Close() // nothing has been sent
		}
	}
	return httptrace.WithClientTrace(context.WithValue(ctx, deniedAtDialKey{}, denied), &httptrace.ClientTrace{GotConn: closeIfDenied}), nil
}

// serversOf includes the one in the Host header, which a proxy, or a server that fronts many, goes by.
func serversOf(req *http.Request) []url.URL {
	return slices.Compact([]url.URL{{Host: req.URL.Host}, {Host: cmp.Or(req.Host, req.URL.Host)}})
}

// checkBehindProxy resolves the server's name, since Dial sees only the proxy's address. A name that only the proxy can resolve
// is left to the proxy.
func checkBehindProxy(req *http.Request, denied DenyList) error {
	ctx, cancel := context.WithTimeout(req.Context(), lookupTimeout)
	defer cancel()
	for _, server := range serversOf(req) {
		addresses, _ := networkOf(ctx).Lookup(ctx, "ip", toASCII(server.Hostname()))
		for _, address := range addresses {
			if err := checkResolved(server.Hostname(), address, denied); err != nil {
				return err
			}
		}
	}
	return nil
}
