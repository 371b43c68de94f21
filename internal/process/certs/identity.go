package certs

import (
	"bytes"
	"crypto"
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

// identity is a serving certificate, its key and its CA, in PEM.
type identity struct {
	certificate, key, authority []byte
	// authorityKey is empty unless the Secret is shared with KubeVela. Otherwise a CA signs once, and its key is never stored.
	authorityKey []byte
}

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

// signer is a CA with its key.
type signer struct {
	certificate *x509.Certificate
	key         crypto.PrivateKey
}

// signerAt returns the identity's CA, if its key is there and it can sign a certificate that is not due for renewal at once.
func (id identity) signerAt(now time.Time) (signer, bool) {
	pair, err := tls.X509KeyPair(id.authority, id.authorityKey)
	if err != nil {
		return signer{}, false
	}
	return signer{pair.Leaf, pair.PrivateKey}, pair.Leaf.IsCA && pair.Leaf.NotAfter.Sub(now) >= lifetime
}

// newIdentity makes a CA too.
func newIdentity(at rotationInput) (id identity, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return id, err
	}
	authority := signer{key: key, certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: "Mizzen CA"}, NotBefore: at.now.Add(-clockSkew), NotAfter: at.now.Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}}
	if at.keepsCAKey {
		authority.certificate.NotAfter = at.now.Add(keptCALifetime)
		id.authorityKey, err = keyutil.MarshalPrivateKeyToPEM(key)
		if err != nil {
			return id, err
		}
	}
	id.authority, err = authority.sign(authority.certificate, key)
	if err != nil {
		return id, err
	}
	return id.withNewCertificate(authority, at)
}

func (id identity) withNewCertificate(authority signer, at rotationInput) (identity, error) {
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Mizzen"}, NotBefore: at.now.Add(-clockSkew), NotAfter: at.now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range at.hosts {
		if ip := net.ParseIP(host); ip != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		} else {
			leaf.DNSNames = append(leaf.DNSNames, host)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return id, err
	}
	id.certificate, err = authority.sign(leaf, key)
	if err != nil {
		return id, err
	}
	id.key, err = keyutil.MarshalPrivateKeyToPEM(key)
	return id, err
}

func (s signer) sign(subject *x509.Certificate, key *ecdsa.PrivateKey) ([]byte, error) {
	der, err := x509.CreateCertificate(rand.Reader, subject, s.certificate, key.Public(), s.key)
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}), err
}
