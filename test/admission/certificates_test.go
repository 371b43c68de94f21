package admission

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func (s *site) bundle(t *testing.T) []byte {
	t.Helper()
	_, validating := s.configurations()
	testenv.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(validating), validating))
	return validating.Webhooks[0].ClientConfig.CABundle
}

func (s *site) setBundles(t *testing.T, bundle []byte) {
	t.Helper()
	mutating, validating := s.configurations()
	env.Update(t, mutating, func() {
		for i := range mutating.Webhooks {
			mutating.Webhooks[i].ClientConfig.CABundle = bundle
		}
	})
	env.Update(t, validating, func() {
		for i := range validating.Webhooks {
			validating.Webhooks[i].ClientConfig.CABundle = bundle
		}
	})
}

// handshake opens a new connection, which the API server seldom does, and returns the certificate.
func handshake(address string, bundle []byte) (*x509.Certificate, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	conn, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots})
	if err != nil {
		return nil, err
	}
	return conn.ConnectionState().PeerCertificates[0], conn.Close()
}

func (s *site) waitTrusted(t *testing.T, addresses ...string) (certificate *x509.Certificate) {
	t.Helper()
	for _, address := range addresses {
		testenv.Eventually(t, "the bundle to vouch for "+address, func() (err error) {
			certificate, err = handshake(address, s.bundle(t))
			return err
		})
	}
	s.waitServed(t)
	return certificate
}

func TestAnOwnCertificate(t *testing.T) {
	t.Parallel()
	s, proxy := newSite(t), testenv.NewProxy(t, env.Config)
	addresses := []string{s.address, testenv.FreeAddr(t)}
	secret := &corev1.Secret{ObjectMeta: s.meta("certificate")}

	// Both replicas find no Secret, and race to create it.
	racing := proxy.Hold(t, func(r testenv.Request) bool { return r.Resource == "secrets" && r.IsWrite() })
	first := env.LaunchManager(t, proxy.Config, s.flags(addresses[0], s.ownCertificate()...)...)
	second := env.LaunchManager(t, proxy.Config, s.flags(addresses[1], s.ownCertificate()...)...)
	racing.WaitHits(t, 2)
	racing.Lift()
	first.WaitReady(t)
	second.WaitReady(t)
	original := s.waitTrusted(t, addresses...)
	if count := bytes.Count(s.bundle(t), []byte("BEGIN")); count != 1 {
		t.Errorf("the replicas made %d CAs", count)
	}

	t.Run("placeholders are repaired (6910)", func(t *testing.T) {
		s.setBundles(t, []byte("\n"))
		if !s.waitTrusted(t, addresses...).Equal(original) {
			t.Error("the certificate changed")
		}
	})
	t.Run("no request fails during a rotation", func(t *testing.T) {
		bundle := s.bundle(t)
		env.Update(t, secret, func() { secret.Annotations = map[string]string{oam.AnnotationRenewCertificate: "now"} })
		testenv.Eventually(t, "both replicas to serve a new certificate", func() (pending error) {
			s.create(t, app(components(web)), client.DryRunAll).is(t, expectation{})
			for _, address := range addresses {
				certificate, err := handshake(address, bundle) // as an API server that is a moment behind
				testenv.Must(t, err)
				if certificate.Equal(original) {
					pending = errors.New(address + " serves the old one")
				}
			}
			bundle = s.bundle(t)
			return pending
		})
	})
	t.Run("a deleted Secret is made anew, and the old CAs go", func(t *testing.T) {
		old := s.bundle(t)
		testenv.Must(t, env.Client.Delete(t.Context(), secret))
		_, validating := s.configurations()
		env.WaitFor(t, validating, "a new bundle", func() bool { return !bytes.Contains(validating.Webhooks[0].ClientConfig.CABundle, old) })
		s.waitTrusted(t, addresses...)
	})
}

func TestAnotherProgramsSecretIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	secret := &corev1.Secret{ObjectMeta: s.meta("certificate"), Data: map[string][]byte{"password": []byte("x")}}
	testenv.Must(t, env.Client.Create(t.Context(), secret))
	m := env.LaunchManager(t, env.Config, s.flags(s.address, s.ownCertificate()...)...)
	m.WaitLog(t, "holds data that Mizzen did not write")
	if code, _, err := testenv.Get(t.Context(), "http://"+m.HealthAddr+"/readyz"); err != nil || code == http.StatusOK {
		t.Errorf("/readyz gives %d, %v", code, err)
	}
	env.WaitFor(t, secret, "the data to be as it was", func() bool { return len(secret.Data) == 1 })
}

// mount writes a new certificate into dir, and returns its chain.
func mount(t *testing.T, dir string) []byte {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "tls.crt"), chain, 0o600))
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	return chain
}

func TestAMountedCertificateHasItsBundlesKept(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	old := mount(t, dir)
	env.StartManager(t, env.Config, s.flags(s.address, "--webhook-cert-dir="+dir, "--webhook-configuration="+s.namespace)...)
	s.waitTrusted(t, s.address)
	s.setBundles(t, nil)
	s.waitTrusted(t, s.address)

	renewed := mount(t, dir)
	_, validating := s.configurations()
	env.WaitFor(t, validating, "the new CA beside the old", func() bool {
		bundle := validating.Webhooks[0].ClientConfig.CABundle
		return bytes.Contains(bundle, old) && bytes.Contains(bundle, renewed)
	})
	s.waitTrusted(t, s.address)
}

// The test plays cert-manager, or the Job of KubeVela's chart.
func TestInjectedBundlesAreNotTouched(t *testing.T) {
	t.Parallel()
	s, dir, proxy := newSite(t), t.TempDir(), testenv.NewProxy(t, env.Config)
	s.setBundles(t, mount(t, dir))
	env.StartManager(t, proxy.Config, s.flags(s.address, "--webhook-cert-dir="+dir)...)
	s.waitServed(t)
	s.setBundles(t, mount(t, dir))
	s.waitTrusted(t, s.address)
	if made := proxy.Requests().Filter(func(r testenv.Request) bool { return r.Resource == "validatingwebhookconfigurations" }); len(made) > 0 {
		t.Errorf("it asked:\n%s", made)
	}
}
