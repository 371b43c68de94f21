package isolation_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/test/testenv"
)

// trap gets the Applications of one namespace stuck in one way.
type trap struct {
	namespace string
	// spec is that of its Application of a name.
	spec func(name string) string
	// caught counts what waits in it now.
	caught func() int
}

// setTraps returns them by what the Applications wait for.
func setTraps(t testing.TB, manager *testenv.Manager) map[string]trap {
	return map[string]trap{
		"a member": memberTrap(t), "an HTTP step": stepTrap(t), "admission": admissionTrap(t), "conversion": conversionTrap(t),
		"a download": downloadTrap(t), "a hook": hookTrap(t), "an evaluation": evaluationTrap(t, manager),
	}
}

// silentServer answers nothing but a discovery of hooks.
type silentServer struct {
	*httptest.Server
	calls atomic.Int32
}

func newSilentServer(t testing.TB, start func(http.Handler) *httptest.Server) *silentServer {
	s := &silentServer{}
	s.Server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/discovery") {
			_ = json.NewEncoder(w).Encode(hooks.DiscoveryResponse{Response: hooks.Response{Status: hooks.Success}, Handlers: []hooks.Handler{{
				Name: "silent", RequestHook: hooks.RequestHook{APIVersion: hooks.APIVersion, Hook: hooks.BeforeApplicationApply}, TimeoutSeconds: 30,
			}}})
			return
		}
		s.calls.Add(1)
		defer s.calls.Add(-1)
		_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice that the caller has left
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *silentServer) caught() int { return int(s.calls.Load()) }

func (s *silentServer) clientConfig() string {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	return fmt.Sprintf("clientConfig: {url: %q, caBundle: %s}", s.URL, base64.StdEncoding.EncodeToString(ca))
}

func selecting(namespace string) string {
	return fmt.Sprintf("namespaceSelector: {matchLabels: {%s: %s}}", corev1.LabelMetadataName, namespace)
}

func plainNote(name string) string { return note(name, "") }

// The member is the hub again, behind a proxy that lets probes and reads pass.
func memberTrap(t testing.TB) trap {
	namespace, proxy := env.Namespace(t), testenv.NewProxy(t, env.Config)
	proxy.Hold(t, testenv.Request.IsWrite)
	secret := &corev1.Secret{ObjectMeta: meta(testenv.SystemNamespace, namespace), Data: map[string][]byte{
		cluster.KeyEndpoint: []byte(proxy.Config.Host), cluster.KeyCA: proxy.Config.CAData, cluster.KeyToken: []byte(proxy.Config.BearerToken),
	}}
	secret.Labels = map[string]string{cluster.LabelCredentialType: cluster.CredentialToken}
	testenv.Must(t, env.Client.Create(t.Context(), secret))
	return trap{namespace, func(name string) string {
		return plainNote(name) + fmt.Sprintf(", policies: [{name: there, type: topology, properties: {clusters: [%s]}}]", namespace)
	}, func() int { return len(proxy.Open().Filter(testenv.Request.IsWrite)) }}
}

func stepTrap(t testing.TB) trap {
	server := newSilentServer(t, httptest.NewServer)
	return trap{env.Namespace(t), func(name string) string {
		return plainNote(name) + fmt.Sprintf(", workflow: {steps: [{name: call, type: request, properties: {url: %q}}]}", server.URL)
	}, server.caught}
}

// The webhook is for Services, which the neighbour's repairs write too.
func admissionTrap(t testing.TB) trap {
	namespace, server := env.Namespace(t), newSilentServer(t, httptest.NewTLSServer)
	apply(t, "", `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %s}, webhooks: [{
		name: silent.test.dev, %s, %s, timeoutSeconds: 30, sideEffects: None, admissionReviewVersions: [v1],
		rules: [{apiGroups: [""], apiVersions: [v1], resources: [services], operations: ["*"]}]}]}`, namespace, server.clientConfig(), selecting(namespace))
	return trap{namespace, func(name string) string { return web(name, 1) }, server.caught}
}

func conversionTrap(t testing.TB) trap {
	const schema = "served: true, schema: {openAPIV3Schema: {type: object}}"
	namespace, server := env.Namespace(t), newSilentServer(t, httptest.NewTLSServer)
	group := namespace + ".test.dev"
	apply(t, "", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%[1]s}, spec: {
		group: %[1]s, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, storage: true, %[2]s}, {name: v2, storage: false, %[2]s}],
		conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], %[3]s}}}}`, group, schema, server.clientConfig())
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: meta("", "widgets."+group)}
	env.WaitFor(t, crd, "its names to be accepted", func() bool { return crd.Status.AcceptedNames.Kind != "" })
	return trap{namespace, func(name string) string {
		return fmt.Sprintf("components: [{name: %s, type: k8s-objects, properties: {objects: [{apiVersion: %s/v2, kind: Widget}]}}]", name, group)
	}, server.caught}
}

func downloadTrap(t testing.TB) trap {
	server := newSilentServer(t, httptest.NewServer)
	return trap{env.Namespace(t), func(name string) string {
		return fmt.Sprintf(`components: [{name: %[1]s, type: helmchart, properties: {chart: {source: "%[2]s/%[1]s.tgz"}}}]`, name, server.URL)
	}, server.caught}
}

func hookTrap(t testing.TB) trap {
	namespace, server := env.Namespace(t), newSilentServer(t, httptest.NewTLSServer)
	apply(t, "", `{apiVersion: extensions.mizzen.dev/v1alpha1, kind: RuntimeExtension, metadata: {name: %s}, spec: {%s, %s}}`,
		namespace, server.clientConfig(), selecting(namespace))
	extension := &extensions.RuntimeExtension{ObjectMeta: meta("", namespace)}
	env.WaitFor(t, extension, "its handler", func() bool { return len(extension.Status.Handlers) > 0 })
	return trap{namespace, plainNote, server.caught}
}

func evaluationTrap(t testing.TB, manager *testenv.Manager) trap {
	const template = `import "list"
_range: list.Range(0, parameter.size, 1)
output: {apiVersion: "v1", kind: "ConfigMap", data: found: "\(len([for a in _range for b in _range for c in _range if a+b+c < 0 {a}]))"}
parameter: size: int`
	namespace := env.Namespace(t)
	apply(t, namespace, `{apiVersion: core.oam.dev/v1beta1, kind: ComponentDefinition, metadata: {name: endless},
		spec: {workload: {type: autodetects.core.oam.dev}, schematic: {cue: {template: %q}}}}`, template)
	return trap{namespace, func(name string) string {
		return fmt.Sprintf("components: [{name: %s, type: endless, properties: {size: 2000}}]", name)
	}, func() int { return int(manager.Metrics(t).Sum("mizzen_evaluations_slow")) }}
}

// fill creates that many Applications in a trap.
func (p trap) fill(t testing.TB, count int) error {
	for i := range count {
		name := fmt.Sprint("stuck-", i)
		if err := tryApply(t, p.namespace, application, name, p.spec(name)); err != nil {
			return err
		}
	}
	return nil
}
