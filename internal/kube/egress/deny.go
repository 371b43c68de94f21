package egress

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// DenyList has servers that no HTTP request may reach, whatever the allowed hosts are. Unlike those, its networks also match what
// a name resolves to. The zero value denies none.
type DenyList struct{ rules []denial }

type denial struct {
	rule
	// source says where the entry comes from, to follow "it is denied by".
	source string
}

// Private denies the addresses of RFC 1918, and their IPv6 equivalent.
var Private = mustDeny("the feature gate BlockPrivateHTTPAddresses", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")

var loopback = mustDeny("default, as the controller's own pod", "127.0.0.0/8", "::1", "0.0.0.0/8", "::")

// LoopbackUnless denies the addresses of the controller's own pod, unless allowed has localhost or a loopback address among its entries.
func LoopbackUnless(allowed *Hosts) DenyList {
	namesLoopback := allowed != nil && slices.ContainsFunc(allowed.rules, func(r rule) bool { return r.name == "localhost" || r.network.Addr().IsLoopback() })
	if namesLoopback {
		return DenyList{}
	}
	return loopback
}

func mustDeny(source string, entries ...string) DenyList {
	list, err := ParseDenyList(source, strings.Join(entries, "\n"))
	if err != nil {
		panic(err)
	}
	return list
}

// ParseDenyList reads one entry on each line: NAME, *.NAME, ADDRESS or ADDRESS/BITS. A # starts a comment. With an error, it still
// returns the entries that are valid.
func ParseDenyList(source, text string) (list DenyList, err error) {
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		entry, _, _ := strings.Cut(line, "#")
		entry = strings.TrimSpace(entry)
		switch r, ok := parseRule(entry); {
		case entry == "":
		case ok && r.port == "" && r.name != "*":
			list.rules = append(list.rules, denial{r, source})
		default:
			err = errors.Join(err, fmt.Errorf("line %d: %q is not a host such as example.com, *.example.com, 10.1.2.3 or 10.1.0.0/16", i+1, entry))
		}
	}
	return list, err
}

// JoinDenyLists returns the list that denies what any of them does.
func JoinDenyLists(lists ...DenyList) (all DenyList) {
	for _, list := range lists {
		all.rules = append(all.rules, list.rules...)
	}
	return all
}

// DeniedError reports a server that is on a deny list.
type DeniedError struct{ Host, Source string }

func (e *DeniedError) Error() string { return e.Host + " is denied by " + e.Source }

// Check fails if a host, as it is written, is on the list. It resolves nothing, but knows that localhost is loopback.
func (l DenyList) Check(host string) error {
	if canonical(host) == "localhost" {
		return l.checkAddress(host, netip.IPv6Loopback())
	}
	return l.check(host, host)
}

// check takes the host as it was written, and resolved as that or as an address that it resolves to.
func (l DenyList) check(host, resolved string) error {
	name, address := identify(resolved)
	for _, r := range l.rules {
		if address.IsValid() && r.network.Contains(address) || !address.IsValid() && r.matchesName(name) {
			return &DeniedError{Host: host, Source: r.source}
		}
	}
	return nil
}

func (l DenyList) checkAddress(host string, address netip.Addr) error {
	return l.check(host, address.String())
}

// DenyLists gives today's list. It fails if that is not known, and the request then does too.
type DenyLists func(context.Context) (DenyList, error)

type denyListsKey struct{}

// Denying returns a context under which no HTTP request reaches the servers of lists. Mail is not affected, since its relay usually has a private address.
func Denying(ctx context.Context, lists DenyLists) context.Context {
	if lists == nil {
		return ctx
	}
	return context.WithValue(ctx, denyListsKey{}, lists)
}

func denyListOf(ctx context.Context) (DenyList, error) {
	if lists, has := ctx.Value(denyListsKey{}).(DenyLists); has {
		return lists(ctx)
	}
	return DenyList{}, nil
}
