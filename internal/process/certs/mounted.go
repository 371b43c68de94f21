package certs

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
)

const fileInterval = time.Second

// mountedBundle adds the folder's CAs to those that are published. Replicas see a changed Secret up to a minute apart, so the
// old CAs are removed only once nothing has changed for a long while.
func (r *Rotator) mountedBundle(_ context.Context, found registration) ([]byte, time.Duration, error) {
	mounted, err := readAuthorities(r.options.Dir)
	if err != nil {
		return nil, 0, err
	}
	held := published(found)
	if r.stableTimer.observe(string(mounted)+string(held), time.Now()) >= removeOldCAAfter {
		held = nil
	}
	bundle, err := union(held, mounted)
	return bundle, resyncInterval, err
}

// readAuthorities returns ca.crt or, where there is none, the served chain, which is then trusted directly.
func readAuthorities(dir string) ([]byte, error) {
	path := filepath.Join(dir, keyBundle)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		path = filepath.Join(dir, corev1.TLSCertKey)
		content, err = os.ReadFile(path)
	}
	if err == nil {
		_, err = cert.ParseCertsPEM(content)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the CA from %s: %w", path, err)
	}
	return content, nil
}

// union returns the certificates of the bundles, in order and once each. A placeholder counts as empty.
func union(bundles ...[]byte) ([]byte, error) {
	var all []*x509.Certificate
	for _, bundle := range bundles {
		parsed, _ := cert.ParseCertsPEM(bundle)
		for _, certificate := range parsed {
			if !slices.ContainsFunc(all, certificate.Equal) {
				all = append(all, certificate)
			}
		}
	}
	return cert.EncodeCertificates(all...)
}
