package manager

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/util/cert"

	"mizzen.dev/mizzen/test/testenv"
)

func TestReadyOnlyOnceCachesAreSynced(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	held := s.Hold(t, on("resourcetrackers"))
	m := s.launch(t)
	held.WaitHits(t, 1)
	waitAnswer(t, m.HealthAddr, "/healthz", http.StatusOK)
	contains(t, waitAnswer(t, m.HealthAddr, "/readyz", http.StatusInternalServerError), "[-]caches")
	held.Lift()
	m.WaitReady(t)
}

func TestSIGTERMIsHeededWhileCachesCannotSync(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	refused := s.Fail(t, http.StatusForbidden, on("applications"))
	m := s.launch(t, s.electing()...)
	refused.WaitHits(t, 1)
	m.Stop(t)
	if asked := s.Requests().Filter(on("leases")); len(asked) > 0 {
		t.Errorf("it sought the Lease before it could work:\n%s", asked)
	}
}

// admission is where one manager's TLS server listens and finds its certificate.
type admission struct{ dir, address string }

func newAdmission(t *testing.T) admission {
	t.Helper()
	return admission{dir: t.TempDir(), address: testenv.FreeAddr(t)}
}

func (a admission) flags() []string {
	host, port, _ := net.SplitHostPort(a.address)
	return []string{"--use-webhook=true", "--webhook-host=" + host, "--webhook-port=" + port, "--webhook-cert-dir=" + a.dir}
}

// mount writes a new certificate, and returns a TLS configuration that trusts it alone.
func (a admission) mount(t *testing.T) *tls.Config {
	t.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(filepath.Join(a.dir, "tls.crt"), certificate, 0o600))
	testenv.Must(t, os.WriteFile(filepath.Join(a.dir, "tls.key"), key, 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	return &tls.Config{RootCAs: roots}
}

func (a admission) handshake(trust *tls.Config) error {
	conn, err := tls.Dial("tcp", a.address, trust)
	if err != nil {
		return err
	}
	return conn.Close()
}

func TestReadyOnlyOnceTheCertificateIsServed(t *testing.T) {
	t.Parallel()
	a := newAdmission(t)
	testenv.Must(t, os.WriteFile(filepath.Join(a.dir, "tls.crt"), nil, 0o600))
	m := newSite(t).launch(t, a.flags()...)
	m.WaitLog(t, "tls.crt is empty and tls.key is missing")
	waitAnswer(t, m.HealthAddr, "/healthz", http.StatusOK)
	contains(t, waitAnswer(t, m.HealthAddr, "/readyz", http.StatusInternalServerError), "[-]webhook")

	trust := a.mount(t)
	m.WaitReady(t)
	testenv.Must(t, a.handshake(trust))

	renewed := a.mount(t)
	testenv.Eventually(t, "the renewed certificate to be served", func() error { return a.handshake(renewed) })
}

func TestSIGTERMIsHeededWhileWaitingForTheCertificate(t *testing.T) {
	t.Parallel()
	m := newSite(t).launch(t, newAdmission(t).flags()...)
	m.WaitLog(t, "Waiting for the webhook certificate")
	m.Stop(t)
}
