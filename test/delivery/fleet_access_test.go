package delivery_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

func serverVersion(s *scene, config *rest.Config) *version.Info {
	s.Helper()
	info, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersion()
	s.must(err)
	return info
}

func TestAccessToMembers(t *testing.T) {
	s := newScene(t, withMembers)

	s.run("credentials change without a restart", func(s *scene) {
		a := s.join("a", nil)
		app := s.deliverApp(everywhere(s.app("app", note("note", "x")), a))
		before := readOn(a, s.configMap("note"))

		env.Update(s, a.secret, func() { a.secret.Data[cluster.KeyToken] = []byte("revoked") })
		s.waitMessage(app, a.name, "does not accept the credentials")
		env.Update(s, a.secret, func() {
			a.secret.Labels[cluster.LabelCredentialType] = cluster.CredentialCertificate
			a.secret.Data = map[string][]byte{
				cluster.KeyEndpoint: []byte(a.Config.Host), cluster.KeyCA: a.Config.CAData,
				cluster.KeyCertificate: a.Config.CertData, cluster.KeyPrivateKey: a.Config.KeyData,
			}
		})
		s.waitRunning(app)
		s.equal("the object", before, readOn(a, s.configMap("note")))
		a.requireRecreated(s.configMap("note"))

		next := testenv.NewProxy(s, a.Config)
		env.Update(s, a.secret, func() {
			a.secret.Labels[cluster.LabelCredentialType], a.secret.Data = cluster.CredentialToken, accessThrough(next)
		})
		testenv.Eventually(s, "a watch with the new credentials", func() error { return atLeast(float64(len(next.Open().Filter(watchesOf("configmaps")))), 1) })
		a.requireRecreated(s.configMap("note"))
		s.requireNone("watch with the first credentials", a.proxy.Open())
	})

	s.run("an exec plugin is not run", func(s *scene) {
		a, trace := s.newMember("a", nil), filepath.Join(s.TempDir(), "ran")
		a.secret.Labels[cluster.LabelCredentialType] = "Dynamic"
		a.secret.Data["exec"] = []byte(`{"apiVersion":"client.authentication.k8s.io/v1","command":"touch","args":["` + trace + `"]}`)
		a.register()
		app := everywhere(s.app("app", note("note", "x")), a)
		s.create(app)
		s.waitMessage(app, a.name, "exec plugins are never run")
		_, err := os.Stat(trace)
		s.equal("no trace of it", true, os.IsNotExist(err))
		s.requireNone("request", a.proxy.Requests())
	})

	s.run("a server that the CA does not vouch for gets nothing", func(s *scene) {
		a := s.newMember("a", nil)
		a.secret.Data[cluster.KeyCA] = env.Config.CAData
		a.register()
		app := everywhere(s.app("app", note("note", "x")), a)
		s.create(app)
		s.waitMessage(app, a.name, "certificate")
		s.requireNone("request", a.proxy.Requests())
	})
	s.run("a member without a CA is verified", func(s *scene) {
		a := s.newMember("a", nil)
		delete(a.secret.Data, cluster.KeyCA)
		a.register()
		app := everywhere(s.app("app", note("note", "x")), a)
		s.create(app)
		s.waitMessage(app, a.name, "failed to verify certificate", cluster.KeyInsecure)
		s.requireNone("request", a.proxy.Requests())

		env.Update(s, a.secret, func() { a.secret.Data[cluster.KeyInsecure] = []byte("true") })
		s.waitRunning(app)
		s.equal("delivered", true, a.has(s.configMap("note")))
	})
}

// gatewayTo stands in for a cluster gateway: it takes the control plane's credentials, and has the member's own.
func (s *scene) gatewayTo(m *member) (address, caFile string) {
	s.Helper()
	target, err := url.Parse(m.proxy.Config.Host)
	s.must(err)
	transport, err := rest.TransportFor(m.proxy.Config)
	s.must(err)
	forward := http.StripPrefix("/apis/cluster.core.oam.dev/v1alpha1/clustergateways/"+m.name+"/proxy", &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target); r.Out.Header.Del("Authorization") },
		Transport: transport, FlushInterval: -1,
	})
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+s.proxy.Config.BearerToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	s.Cleanup(server.Close)
	caFile = filepath.Join(s.TempDir(), "ca.crt")
	s.must(os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return strings.TrimPrefix(server.URL, "https://"), caFile
}

func TestAGatewayIsUsedWhereGiven(t *testing.T) {
	s := newStoppedScene(t)
	a := s.newMember("a", map[string]string{cluster.LabelEndpointType: "ClusterProxy"})
	a.secret.Data = nil
	a.register()
	address, caFile := s.gatewayTo(a)
	s.start(withMembers, "--cluster-gateway-url="+address, "--cluster-gateway-ca-file="+caFile, "--disable-remote-cluster-client")
	app := s.deliverApp(everywhere(s.app("app", note("note", "x")), a))
	a.requireRecreated(s.configMap("note"))
	s.requireNone("discovery on the member", a.proxy.Requests().Filter(func(r testenv.Request) bool { return r.Resource == "" && r.Path != "/version" }))
	s.remove(app)
	s.equal("left", false, a.has(s.configMap("note")))
}
