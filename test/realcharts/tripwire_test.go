package realcharts_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"mizzen.dev/mizzen/test/testenv"
)

// tripwire is a proxy that forwards nothing, and fails the test. A chart can name hosts, as in a webhook, an APIService or
// its schema, so it is the only way out for helm, the manager and the API servers.
type tripwire struct {
	url, socket string
}

func newTripwire(t *testing.T) tripwire {
	refuse := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a chart has led to a request for %s, which was not sent", r.Host)
		w.WriteHeader(http.StatusForbidden)
	})
	onLoopback := httptest.NewServer(refuse)
	t.Cleanup(onLoopback.Close)

	folder, err := os.MkdirTemp("", "tripwire") // the path of TempDir may be too long for a socket
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, os.RemoveAll(folder)) })
	socket := filepath.Join(folder, "socket")
	listener, err := net.Listen("unix", socket)
	testenv.Must(t, err)
	onSocket := &httptest.Server{Listener: listener, Config: &http.Server{Handler: refuse}}
	onSocket.Start()
	t.Cleanup(onSocket.Close)
	return tripwire{url: onLoopback.URL, socket: socket}
}

// environment is for a Go program, which sends no request for loopback to a proxy.
func (w tripwire) environment() []string {
	return []string{"HTTP_PROXY=" + w.url, "HTTPS_PROXY=" + w.url, "NO_PROXY=localhost"}
}

// egressConfiguration is for an API server. It covers all that the server calls, but for etcd.
func (w tripwire) egressConfiguration() string {
	return fmt.Sprintf(`
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - {name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %[1]q}}}}
  - {name: controlplane, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %[1]q}}}}
`, w.socket)
}
