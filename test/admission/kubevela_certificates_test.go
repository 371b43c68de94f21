package admission

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	kubeVelaAdmission = "kubevela-vela-core-admission"
	kubeVelaGateway   = "kubevela-vela-core-cluster-gateway-tls-v2"
)

// kubeVelaRelease is an API server with the part of KubeVela's chart that certificates concern.
type kubeVelaRelease struct {
	*testenv.Env
	args []string
}

func systemSecret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: name}}
}

func newKubeVelaRelease(t *testing.T) kubeVelaRelease {
	t.Helper()
	r := kubeVelaRelease{Env: testenv.New(t, testenv.Options{Definitions: true})}
	r.ManagerEnv = []string{"CUE_EXPERIMENT=evalv3=0,keepvalidators=0", "POD_NAMESPACE=" + testenv.SystemNamespace}
	gateway := r.startGateway(t)
	_, gatewayPort, _ := net.SplitHostPort(gateway)
	_, webhookPort, _ := net.SplitHostPort(testenv.FreeAddr(t))
	manifests, err := os.ReadFile("testdata/kubevela-release.yaml")
	testenv.Must(t, err)
	for _, object := range testenv.Objects(t, strings.NewReplacer("WEBHOOK_PORT", webhookPort, "GATEWAY_PORT", gatewayPort).Replace(string(manifests))) {
		testenv.Must(t, r.Client.Create(t.Context(), object))
	}
	args, err := os.ReadFile(filepath.Join(testenv.Root(), "options", "testdata", "releases", "v1.11.1.txt"))
	testenv.Must(t, err)
	r.args = append(strings.Split(strings.TrimSpace(string(args)), "\n"), "--webhook-host=127.0.0.1", "--webhook-port="+webhookPort, "--cluster-gateway-url="+gateway)
	for _, flag := range []string{"--webhook-tls-secret=", "--webhook-failure-policy=Fail", "--cluster-gateway-tls-secret=", "--cluster-gateway-service="} {
		if !bytes.Contains(args, []byte(flag)) {
			t.Fatalf("the chart does not pass %s", flag)
		}
	}
	return r
}

// startGateway serves the certificate that its Secret has, as a pod that mounts it does, and answers for each member.
func (r kubeVelaRelease) startGateway(t *testing.T) (address string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		if !strings.HasSuffix(in.URL.Path, "/proxy/version") {
			http.NotFound(w, in)
			return
		}
		fmt.Fprint(w, `{"gitVersion": "v1.30.1"}`)
	}))
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		secret := systemSecret(kubeVelaGateway)
		if err := r.Client.Get(t.Context(), client.ObjectKeyFromObject(secret), secret); err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
		return &tls.Config{Certificates: []tls.Certificate{pair}}, err
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func (r kubeVelaRelease) start(t *testing.T) *testenv.Manager {
	t.Helper()
	return r.StartManager(t, r.ServiceAccount(t, testenv.SystemNamespace, "core"), r.args...)
}

// waitEnforced waits until the API server trusts the webhooks by that CA, and has them refuse.
func (r kubeVelaRelease) waitEnforced(t *testing.T, authority []byte) {
	t.Helper()
	hooks := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: kubeVelaAdmission}}
	r.WaitFor(t, hooks, "the CA and the policy Fail", func() bool {
		return bytes.Equal(hooks.Webhooks[0].ClientConfig.CABundle, authority) && *hooks.Webhooks[0].FailurePolicy == admissionv1.Fail
	})
	testenv.Eventually(t, "a template to find a mistake", func() error {
		mistaken := testenv.Objects(t, app(components(webWith(`{type: scaler, properties: {replicas: many}}`))))[0]
		mistaken.SetNamespace("default")
		if err := r.Client.Create(t.Context(), mistaken, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "expected int") {
			return fmt.Errorf("it gives %w", err)
		}
		return nil
	})
}

func gatewayAPIService() *unstructured.Unstructured {
	service := &unstructured.Unstructured{}
	service.SetGroupVersionKind(schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"})
	service.SetName(cluster.GatewayAPIService)
	return service
}

// jobsSecret has the keys that the Job of KubeVela's older charts wrote, and so not the key of the CA.
func jobsSecret(t *testing.T) *corev1.Secret {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey("vela-core-webhook", nil, []string{"vela-core-webhook.vela-system.svc"})
	testenv.Must(t, err)
	leaf, authority := pem.Decode(chain)
	secret := systemSecret(kubeVelaAdmission)
	secret.Data = map[string][]byte{"ca": authority, "tls.crt": pem.EncodeToMemory(leaf), "tls.key": key}
	return secret
}

func TestTheCertificatesOfKubeVelasChart(t *testing.T) {
	t.Parallel()
	r := newKubeVelaRelease(t)
	webhooks, gateway, service := jobsSecret(t), systemSecret(kubeVelaGateway), gatewayAPIService()
	testenv.Must(t, r.Client.Create(t.Context(), webhooks))
	written := webhooks.ResourceVersion
	manager := r.start(t)

	t.Run("the Secret of an older chart is served as it is", func(t *testing.T) {
		r.waitEnforced(t, webhooks.Data["ca"])
		r.WaitFor(t, webhooks, "no change", func() bool { return webhooks.ResourceVersion == written })
	})
	t.Run("the gateway gets a certificate that the API server and the controller trust", func(t *testing.T) {
		r.WaitFor(t, gateway, "a CA with its key", func() bool { return len(gateway.Data["ca.key"]) > 0 })
		r.WaitFor(t, service, "the bundle", func() bool {
			return text(service, "spec", "caBundle") == base64.StdEncoding.EncodeToString(gateway.Data["ca"])
		})
		chain, err := cert.ParseCertsPEM(gateway.Data["tls.crt"])
		testenv.Must(t, err)
		for _, host := range []string{"kubevela-cluster-gateway-service", "kubevela-cluster-gateway-service.vela-system.svc"} {
			testenv.Must(t, chain[0].VerifyHostname(host))
		}
		member := systemSecret("east")
		r.WaitFor(t, member, "its version, read through the gateway", func() bool { return strings.Contains(fmt.Sprint(member.Annotations), "v1.30.1") })
	})
	t.Run("a deleted Secret is made anew", func(t *testing.T) {
		old := webhooks.UID
		testenv.Must(t, r.Client.Delete(t.Context(), webhooks))
		r.WaitFor(t, webhooks, "another Secret", func() bool { return webhooks.UID != old })
		r.waitEnforced(t, webhooks.Data["ca"])
	})
	t.Run("an APIService that leads elsewhere is left alone", func(t *testing.T) {
		manager.Stop(t)
		r.Update(t, service, func() {
			testenv.Must(t, unstructured.SetNestedField(service.Object, "vela-core-webhook", "spec", "service", "name"))
		})
		bundle := text(service, "spec", "caBundle")
		testenv.Must(t, r.Client.Delete(t.Context(), gateway))
		r.start(t).WaitLog(t, "Connected to a member cluster")
		r.WaitFor(t, service, "the same bundle", func() bool { return text(service, "spec", "caBundle") == bundle })
	})
}
