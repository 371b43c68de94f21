package egress_test

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"mizzen.dev/mizzen/internal/kube/egress"
	"mizzen.dev/mizzen/test/fakenet"
)

func isMetadataError(err error) bool {
	_, is := errors.AsType[*egress.MetadataError](err)
	return is
}

// Check connects to nothing, so these addresses are only text.
func TestNoSettingAllowsAMetadataAddress(t *testing.T) {
	everything, err := egress.Parse([]string{"*", "169.254.0.0/16", "metadata.google.internal"})
	if err != nil {
		t.Fatal(err)
	}
	for host, refused := range map[string]bool{
		"169.254.169.254": true, "169.254.0.1": true, "100.100.100.200": true, "fd00:ec2::254": true, "fe80::1": true, "FEBF::1": true,
		"fe80::1%eth0": true, "fd00:ec2::254%1": true, "::ffff:169.254.169.254": true, "::ffff:a9fe:a9fe%eth0": true, "64:ff9b::a9fe:a9fe": true,
		"metadata.google.internal": true, "Metadata.Google.Internal.": true, "169.254.169.254.": true, "１６９。２５４。１６９。２５４": true,
		"2852039166": true, "0xA9FEA9FE": true, "0251.0376.0251.0376": true, "169.254.43518": true,

		"169.253.0.1": false, "100.100.100.201": false, "10.0.0.1": false, "127.0.0.1": false, "::1": false, "fd00:ec2::253": false,
		"64:ff9b::c000:201": false, "169.254.example.test": false, "169.254.1.1.1": false, "425.254.0.1": false, "metadata.test": false, "": false,
	} {
		for _, hosts := range []*egress.Hosts{nil, everything} {
			if err := egress.Check(egress.Within(t.Context(), hosts), host, "80"); isMetadataError(err) != refused || (err != nil) != refused {
				t.Errorf("%q gives %v, want refused to be %t", host, err, refused)
			}
		}
	}
}

// A transport that ignored the fake network would reach no metadata address either: only the fake resolver knows of one.
func TestANameThatResolvesToAMetadataAddressIsRefused(t *testing.T) {
	const public, proxied = "192.0.2.1", "192.0.2.2"
	proxy := &url.URL{Scheme: "http", Host: "proxy.test:3128"}
	for name, tc := range map[string]struct {
		url, host string
		proxy     *url.URL
		refused   bool
		dialed    []string
	}{
		"another name is reached":              {url: "http://public.test", dialed: []string{public}},
		"IPv4":                                 {url: "http://v4.test", refused: true},
		"IPv4 within IPv6":                     {url: "https://mapped.test", refused: true},
		"IPv6 with a zone":                     {url: "http://zoned.test", refused: true},
		"Google's IPv6 server":                 {url: "http://google.test", refused: true},
		"EKS Pod Identity":                     {url: "http://eks.test", refused: true},
		"after a redirect":                     {url: "http://public.test/?to=http://v4.test", refused: true, dialed: []string{public}},
		"behind a proxy":                       {url: "http://v4.test", proxy: proxy, refused: true},
		"behind a proxy, with TLS":             {url: "https://zoned.test", proxy: proxy, refused: true},
		"behind a proxy, in the Host header":   {url: "http://public.test", host: "v4.test", proxy: proxy, refused: true},
		"behind a proxy, after a redirect":     {url: "http://public.test/?to=http://v4.test", proxy: proxy, refused: true, dialed: []string{proxied}},
		"a name that only the proxy can reach": {url: "http://unknown.test", proxy: proxy, dialed: []string{proxied}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			network := &fakenet.Network{Proxy: tc.proxy, Names: map[string]string{
				"public.test": public, "proxy.test": proxied, "v4.test": "169.254.169.254", "mapped.test": "::ffff:100.100.100.200", "zoned.test": "fe80::1%eth0",
				"google.test": "fd20:ce::254", "eks.test": "fd00:ec2::23",
			}}
			network.Handler = func(w http.ResponseWriter, r *http.Request) {
				if to := r.FormValue("to"); to != "" {
					http.Redirect(w, r, to, http.StatusFound)
				}
			}
			req, err := http.NewRequestWithContext(network.Context(t.Context()), http.MethodGet, tc.url, nil)
			if err != nil {
				t.Fatal(err)
			}
			req.Host = tc.host
			response, err := (&http.Client{Transport: egress.Guard(egress.NewTransport(nil))}).Do(req)
			if err == nil {
				_ = response.Body.Close()
			}
			if isMetadataError(err) != tc.refused || (err != nil) != tc.refused || !slices.Equal(network.Dialed(), tc.dialed) {
				t.Errorf("got %v after connecting to %v; want refused to be %t after %v", err, network.Dialed(), tc.refused, tc.dialed)
			}
			if _, outage := errors.AsType[*net.OpError](err); outage {
				t.Errorf("%v passes for an outage", err)
			}
		})
	}
}
