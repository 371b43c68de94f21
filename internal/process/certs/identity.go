package certs

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// clockSkew is how far behind ours an API server's clock may be.
const clockSkew = time.Hour

// identity is a serving certificate, its key and its CA, in PEM. The CA's key signs once and is never stored.
type identity struct{ certificate, key, authority []byte }

func (id identity) exists() bool { return len(id.certificate) > 0 }

// check reports whether a client that trusts the bundle would accept the identity for each host, and until when.
func (id identity) check(bundle []byte, hosts []string, now time.Time) (expiry time.Time, usable bool) {
	pair, err := tls.X509KeyPair(id.certificate, id.key)
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(id.authority) || !bytes.Contains(bundle, id.authority) {
		return time.Time{}, false
	}
	// A replica whose clock is behind must not replace what the others have just made.
	if now.Before(pair.Leaf.NotBefore) {
		now = pair.Leaf.NotBefore
	}
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now})
	return pair.Leaf.NotAfter, err == nil && !slices.ContainsFunc(hosts, func(host string) bool { return pair.Leaf.VerifyHostname(host) != nil })
}

func newIdentity(hosts []string, now time.Time) (id identity, err error) {
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Mizzen webhook CA"}, NotBefore: now.Add(-clockSkew), NotAfter: now.Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Mizzen webhook"}, NotBefore: authority.NotBefore, NotAfter: authority.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		} else {
			leaf.DNSNames = append(leaf.DNSNames, host)
		}
	}
	authorityKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return id, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return id, err
	}
	id.authority, err = sign(authority, authorityKey, authority, authorityKey)
	if err != nil {
		return id, err
	}
	id.certificate, err = sign(leaf, key, authority, authorityKey)
	if err != nil {
		return id, err
	}
	id.key, err = keyutil.MarshalPrivateKeyToPEM(key)
	return id, err
}

func sign(subject *x509.Certificate, key *ecdsa.PrivateKey, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) ([]byte, error) {
	der, err := x509.CreateCertificate(rand.Reader, subject, issuer, key.Public(), issuerKey)
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}), err
}
