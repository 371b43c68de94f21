package egress

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// A cloud's metadata service hands the node's credentials to whoever asks, so no setting allows these servers.
const googleMetadataHost = "metadata.google.internal"

var metadataNetworks = []netip.Prefix{
	netip.MustParsePrefix("169.254.0.0/16"),
	netip.MustParsePrefix("fe80::/10"),
	netip.MustParsePrefix("fd00:ec2::254/128"),  // AWS
	netip.MustParsePrefix("fd00:ec2::23/128"),   // EKS Pod Identity
	netip.MustParsePrefix("fd20:ce::254/128"),   // Google Cloud
	netip.MustParsePrefix("100.100.100.200/32"), // Alibaba Cloud
	netip.MustParsePrefix("64:ff9b:1::/48"),     // Local NAT64, whose addresses do not show which IPv4 address they stand for
}

// nat64 has the IPv6 addresses that a gateway translates to the IPv4 address in their last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// MetadataError reports a server that has a link-local or metadata address.
type MetadataError struct{ Host string }

func (e *MetadataError) Error() string {
	return e.Host + " is, or resolves to, a link-local or metadata address, which is always refused"
}

// CheckHost fails with a *MetadataError if a host, as it is written, is a link-local or metadata address. It resolves nothing.
func CheckHost(host string) error {
	if name, address := identify(host); name == googleMetadataHost || isMetadata(address) {
		return &MetadataError{Host: host}
	}
	return nil
}

// identify returns the one spelling of a host. The address is valid if the host is one.
func identify(host string) (name string, address netip.Addr) {
	name = canonical(toASCII(host))
	address, err := netip.ParseAddr(name)
	if err != nil {
		address = parseLegacyIPv4(name)
	}
	return name, plain(address)
}

// plain returns the address that a packet for this one ends up at.
func plain(address netip.Addr) netip.Addr {
	address = address.WithZone("").Unmap() // no prefix contains an address that has a zone
	if nat64.Contains(address) {
		address, _ = netip.AddrFromSlice(address.AsSlice()[12:])
	}
	return address
}

func isMetadata(address netip.Addr) bool {
	return slices.ContainsFunc(metadataNetworks, func(network netip.Prefix) bool { return network.Contains(plain(address)) })
}

// toASCII spells a host as net/http sends it.
func toASCII(host string) string {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		return ascii
	}
	return host
}

// parseLegacyIPv4 reads the forms of inet_aton, which Go takes for names and a proxy may take for addresses: up to four numbers
// in decimal, octal or hexadecimal, of which the last fills the remaining bytes. It returns the zero address for anything else.
func parseLegacyIPv4(host string) netip.Addr {
	parts := strings.Split(host, ".")
	if len(parts) > 4 {
		return netip.Addr{}
	}
	var value uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		number, err := strconv.ParseUint(part, 0, bits)
		if err != nil {
			return netip.Addr{}
		}
		value = value<<bits | number
	}
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(value))))
}
