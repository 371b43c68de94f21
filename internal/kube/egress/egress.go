// Package egress limits the servers that templates, steps and charts may reach. Link-local and metadata addresses are always
// refused. A list of allowed hosts, and deny lists, can narrow the rest.
//
// The limit travels with the context of the work, as its identity does, so that it also binds a download that goes on in the background.
package egress

import (
	"context"
	"fmt"
	"net"
	"net/netip"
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

// isName also takes underscores, as Go's resolver does.
func isName(name string) bool {
	return len(validation.IsDNS1123Subdomain(strings.ReplaceAll(name, "_", "x"))) == 0
}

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
	return isName(canonical(host)) && r.matchesName(canonical(host))
}

func (r rule) matchesName(name string) bool {
	if suffix, wild := strings.CutPrefix(r.name, "*"); wild {
		return strings.HasSuffix(name, suffix)
	}
	return name != "" && name == r.name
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
