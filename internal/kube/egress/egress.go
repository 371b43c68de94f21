// Package egress limits the servers that templates, steps and charts may reach. Link-local and metadata addresses are always
// refused, and a list of allowed hosts can narrow the rest.
//
// The limit travels with the context of the work, as its identity does, so that it also binds a download that goes on in the background.
package egress

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Hosts is a list of allowed servers. An empty one allows none.
type Hosts struct{ rules []rule }

// rule has a name, which may start with *, or else a network. An empty port means any.
type rule struct {
	name, port string
	network    netip.Prefix
}

// Parse reads entries of the forms NAME, *.NAME, ADDRESS and *, each with an optional port, and ADDRESS/BITS.
func Parse(entries []string) (*Hosts, error) {
	hosts := &Hosts{}
	for _, entry := range entries {
		r, ok := parseRule(strings.TrimSpace(entry))
		if !ok {
			return nil, fmt.Errorf("%q is not a host such as example.com, *.example.com, example.com:8443 or 10.1.0.0/16", entry)
		}
		hosts.rules = append(hosts.rules, r)
	}
	return hosts, nil
}

func parseRule(entry string) (r rule, ok bool) {
	if network, err := netip.ParsePrefix(entry); err == nil {
		return rule{network: network}, true
	}
	if host, port, err := net.SplitHostPort(entry); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return r, false
		}
		entry, r.port = host, strconv.FormatUint(number, 10)
	}
	if address, err := netip.ParseAddr(entry); err == nil {
		r.network = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return r, true
	}
	r.name = canonical(entry)
	return r, r.name == "*" || isName(strings.TrimPrefix(r.name, "*."))
}

func canonical(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

func isName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// allows resolves nothing: a name is matched by names alone, and an address by networks.
func (r rule) allows(host, port string) bool {
	if r.port != "" && r.port != port {
		return false
	}
	if r.name == "*" {
		return true
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return r.network.Contains(address.Unmap())
	}
	name := canonical(host)
	if suffix, wild := strings.CutPrefix(r.name, "*"); wild {
		return isName(name) && strings.HasSuffix(name, suffix)
	}
	return isName(name) && name == r.name
}

type hostsKey struct{}

// Within returns a context under which only those hosts are reached. Nil sets no limit.
func Within(ctx context.Context, hosts *Hosts) context.Context {
	if hosts == nil {
		return ctx
	}
	return context.WithValue(ctx, hostsKey{}, hosts)
}

// RefusedError reports a server that is not on the list.
type RefusedError struct{ Server string }

func (e *RefusedError) Error() string {
	return e.Server + " is not among the allowed hosts (--allowed-hosts)"
}

// Check fails with a *RefusedError or a *MetadataError unless work under ctx may connect to the server. Dial checks what a name resolves to.
func Check(ctx context.Context, host, port string) error {
	if err := CheckHost(host); err != nil {
		return err
	}
	hosts, limited := ctx.Value(hostsKey{}).(*Hosts)
	if !limited || slices.ContainsFunc(hosts.rules, func(r rule) bool { return r.allows(host, port) }) {
		return nil
	}
	return &RefusedError{Server: net.JoinHostPort(host, port)}
}

// Guard checks each request, and so each redirect, before next sees it.
func Guard(next http.RoundTripper) http.RoundTripper { return guard{next} }

type guard struct{ next http.RoundTripper }

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// serversOf includes the one in the Host header, which a proxy, or a server that fronts many, goes by.
func serversOf(req *http.Request) []url.URL {
	return slices.Compact([]url.URL{{Host: req.URL.Host}, {Host: cmp.Or(req.Host, req.URL.Host)}})
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	for _, server := range serversOf(req) {
		if err := Check(req.Context(), server.Hostname(), cmp.Or(server.Port(), defaultPorts[req.URL.Scheme])); err != nil {
			if req.Body != nil {
				_ = req.Body.Close() // as a RoundTripper must
			}
			return nil, err
		}
	}
	return g.next.RoundTrip(req)
}
