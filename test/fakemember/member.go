// Package fakemember runs fake member clusters on loopback, for tests and benchmarks that need more than real API servers allow.
//
// A member speaks HTTP/2 over TLS, and stores Kubernetes' own kinds in memory. Server-side apply and managed fields are the
// work of Kubernetes' libraries. It has resource versions, generations, preconditions, finalizers, dry runs, label selectors,
// watches from a version and streaming lists. It has no validation, admission, authorization, garbage collection or pods,
// and no defaults but a Deployment's replicas.
package fakemember

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// Member is one fake cluster. It is safe for concurrent use.
type Member struct {
	api       *API
	server    *httptest.Server
	store     *store
	workloads *workloads
	// controllerToken is in the cluster Secret, and adminToken in Config.
	controllerToken, adminToken string

	mu   sync.Mutex
	dead bool
	// recovered is nil unless the member hangs, and is closed when that ends.
	recovered chan struct{}
	requests  map[string]int
}

// Start returns a member that has the given namespaces, and reports each Deployment ready at once.
func Start(api *API, namespaces ...string) (*Member, error) {
	m := &Member{api: api, store: newStore(), controllerToken: rand.Text(), adminToken: rand.Text(), requests: map[string]int{}}
	m.workloads = &workloads{store: m.store, deployments: api.resources[deploymentsResource], ready: true}
	for _, name := range namespaces {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if _, err := m.store.create(write{target: target{resource: api.resources[namespacesResource]}, manager: "admin"}, namespace); err != nil {
			return nil, err
		}
	}
	m.server = httptest.NewUnstartedServer(http.HandlerFunc(m.serve))
	m.server.Listener, m.server.EnableHTTP2 = listener{m.server.Listener, m}, true
	m.server.Config.ErrorLog = log.New(io.Discard, "", 0) // it would tell of each connection that Die breaks
	m.server.StartTLS()
	return m, nil
}

// Close ends the member for good.
func (m *Member) Close() {
	m.Die()
	m.server.Close()
}

// Secret returns the cluster Secret that makes the member one of a fleet. The requests made with it are counted.
func (m *Member) Secret(namespace, name string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{cluster.LabelCredentialType: cluster.CredentialToken}},
		Data:       map[string][]byte{cluster.KeyEndpoint: []byte(m.server.URL), cluster.KeyCA: m.certificate(), cluster.KeyToken: []byte(m.controllerToken)},
	}
}

// Config gives a test its own access, whose requests are not counted.
func (m *Member) Config() *rest.Config {
	return &rest.Config{Host: m.server.URL, BearerToken: m.adminToken, TLSClientConfig: rest.TLSClientConfig{CAData: m.certificate()}, QPS: -1}
}

func (m *Member) certificate() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: m.server.Certificate().Raw})
}

// Requests returns how many the controller has made so far, under keys such as "patch deployments (dry run)" and "get /version".
func (m *Member) Requests() map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.requests)
}

func (m *Member) count(request string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests[request]++
}

// Die breaks every connection, and each new one, until Recover. The member keeps its port, so that no other program can get it.
func (m *Member) Die() {
	m.mu.Lock()
	m.dead = true
	m.mu.Unlock()
	m.server.CloseClientConnections()
}

// Hang leaves every request without an answer, and every watch without events, until Recover.
func (m *Member) Hang() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.recovered == nil {
		m.recovered = make(chan struct{})
	}
}

// Recover undoes Die and Hang. The member still has its objects.
func (m *Member) Recover() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.recovered != nil {
		close(m.recovered)
	}
	m.dead, m.recovered = false, nil
}

// awaitRecovery blocks while the member hangs. It reports false if the client has given up.
func (m *Member) awaitRecovery(ctx context.Context) bool {
	m.mu.Lock()
	recovered := m.recovered
	m.mu.Unlock()
	if recovered != nil {
		select {
		case <-recovered:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func (m *Member) isDead() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.dead
}

// listener closes each connection that arrives while its member is dead.
type listener struct {
	net.Listener
	member *Member
}

func (l listener) Accept() (net.Conn, error) {
	for {
		connection, err := l.Listener.Accept()
		if err != nil || !l.member.isDead() {
			return connection, err
		}
		_ = connection.Close() // nothing was written
	}
}
