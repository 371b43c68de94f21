// Package admission tests the webhooks of mizzen-core as a real API server calls them, on loopback.
package admission

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

var env testenv.Env

func TestMain(m *testing.M) {
	os.Exit(env.Run(m, testenv.Options{Definitions: true}))
}

// site is a namespace with webhook configurations of the same name, which apply to it alone.
type site struct {
	namespace, address string
	// config and client are those of whoever writes the objects.
	config *rest.Config
	client client.Client
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{namespace: env.Namespace(t), address: testenv.FreeAddr(t), config: env.Config, client: env.Client}
	mutating, validating := s.configurations()
	for _, resource := range []string{"applications", "applications-status", "componentdefinitions"} {
		h := s.hook("mutating", resource)
		h.Rules[0].Resources[0] = strings.Replace(resource, "-", "/", 1)
		mutating.Webhooks = append(mutating.Webhooks, admissionv1.MutatingWebhook{
			Name: h.Name, ClientConfig: h.ClientConfig, Rules: h.Rules, NamespaceSelector: h.NamespaceSelector,
			SideEffects: h.SideEffects, AdmissionReviewVersions: h.AdmissionReviewVersions, TimeoutSeconds: h.TimeoutSeconds,
		})
	}
	for _, resource := range []string{"applications", "componentdefinitions", "traitdefinitions", "policydefinitions", "workflowstepdefinitions"} {
		validating.Webhooks = append(validating.Webhooks, s.hook("validating", resource))
	}
	for _, resource := range []string{"workflows", "policies"} {
		h := s.hook("validating", resource)
		h.ClientConfig.URL, h.Rules[0].APIVersions = new(strings.Replace(*h.ClientConfig.URL, "v1beta1", "v1alpha1", 1)), []string{"v1alpha1"}
		validating.Webhooks = append(validating.Webhooks, h)
	}
	// With the Lease taken, the managers of parallel tests answer admission requests and reconcile nothing.
	lease := &coordinationv1.Lease{ObjectMeta: s.meta("kubevela"), Spec: coordinationv1.LeaseSpec{
		HolderIdentity: new("another"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NewMicroTime(time.Now())),
	}}
	for _, object := range []client.Object{mutating, validating, lease} {
		testenv.Must(t, env.Client.Create(t.Context(), object))
	}
	return s
}

func (s *site) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *site) configurations() (*admissionv1.MutatingWebhookConfiguration, *admissionv1.ValidatingWebhookConfiguration) {
	name := metav1.ObjectMeta{Name: s.namespace}
	return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: name}, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: name}
}

// hook is as KubeVela's chart registers it, placeholder included, but for the address.
func (s *site) hook(verb, resource string) admissionv1.ValidatingWebhook {
	return admissionv1.ValidatingWebhook{
		Name: resource + "." + verb + ".test.dev",
		ClientConfig: admissionv1.WebhookClientConfig{
			URL: new(fmt.Sprintf("https://%s/%s-core-oam-dev-v1beta1-%s", s.address, verb, resource)), CABundle: []byte("\n"),
		},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{"core.oam.dev"}, APIVersions: []string{"v1beta1"}, Resources: []string{resource}},
		}},
		NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}},
		SideEffects:             new(admissionv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1beta1", "v1"},
		TimeoutSeconds:          new(int32(30)),
	}
}

func (s *site) flags(address string, more ...string) []string {
	host, port, _ := net.SplitHostPort(address)
	return append([]string{
		"--use-webhook", "--webhook-host=" + host, "--webhook-port=" + port,
		"--enable-leader-election", "--leader-election-namespace=" + s.namespace,
	}, more...)
}

func (s *site) ownCertificate() []string {
	return []string{"--webhook-configuration=" + s.namespace, "--webhook-cert-secret=" + s.namespace + "/certificate"}
}

// serve starts a manager with a certificate of its own.
func (s *site) serve(t *testing.T, config *rest.Config, flags ...string) *testenv.Manager {
	t.Helper()
	m := env.StartManager(t, config, s.flags(s.address, slices.Concat(s.ownCertificate(), flags)...)...)
	s.waitServed(t)
	return m
}

func served(t *testing.T, flags ...string) *site {
	t.Helper()
	s := newSite(t)
	s.serve(t, env.Config, flags...)
	return s
}

// waitServed waits until both configurations lead the API server to a manager that it trusts.
func (s *site) waitServed(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, "the webhooks to answer", func() error {
		probe := s.object(t, definition("Component", "probe", "version: x", ""))
		if err := env.Client.Create(t.Context(), probe, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "three integers") {
			return fmt.Errorf("a bad version gives %w", err)
		}
		probe = s.object(t, definition("Component", "probe", "", ""))
		if err := env.Client.Create(t.Context(), probe, client.DryRunAll); err != nil || text(probe, "spec", "workload", "type") == "" {
			return fmt.Errorf("the workload type is not defaulted (%w)", err)
		}
		return nil
	})
}

// as returns the site as another user sees it.
func (s *site) as(t *testing.T, config *rest.Config) *site {
	t.Helper()
	other := *s
	var err error
	other.config = config
	other.client, err = client.New(config, client.Options{Scheme: env.Scheme, Mapper: env.Client.RESTMapper()})
	testenv.Must(t, err)
	return &other
}

type warningList []string

func (w *warningList) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}
