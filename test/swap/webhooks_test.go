package swap_test

import (
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// serveWebhooks points the chart's webhooks at loopback. As its Job does, it gives them a certificate and has them fail closed.
func (s *site) serveWebhooks(chart []*unstructured.Unstructured) {
	s.Helper()
	var options envtest.WebhookInstallOptions
	for _, object := range chart {
		switch object.GetKind() {
		case "MutatingWebhookConfiguration":
			configuration := &admissionv1.MutatingWebhookConfiguration{}
			s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, configuration))
			for i := range configuration.Webhooks {
				configuration.Webhooks[i].FailurePolicy = new(admissionv1.Fail)
			}
			options.MutatingWebhooks = append(options.MutatingWebhooks, configuration)
		case "ValidatingWebhookConfiguration":
			configuration := &admissionv1.ValidatingWebhookConfiguration{}
			s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, configuration))
			for i := range configuration.Webhooks {
				configuration.Webhooks[i].FailurePolicy = new(admissionv1.Fail)
			}
			options.ValidatingWebhooks = append(options.ValidatingWebhooks, configuration)
		}
	}
	s.must(options.Install(s.env.Config))
	s.Cleanup(func() { s.must(options.Cleanup()) })
	s.flags = append(s.flags, fmt.Sprint("--webhook-port=", options.LocalServingPort), "--webhook-cert-dir="+options.LocalServingCertDir)
}

// After the swap, each upgrade of KubeVela's chart sends its definitions through Mizzen's admission.
func TestKubeVelasWebhooksAreServed(t *testing.T) {
	s, chart := withKubeVelasChart(t, true)
	s.serveWebhooks(chart)
	s.startMizzen()
	testenv.Eventually(s, "admission to refuse an unknown type", func() error {
		app := in(testenv.SystemNamespace, application("mistaken"))
		app.Spec.Components = []v1beta1.Component{{Name: "one", Type: "mistyped"}}
		if err := s.env.Client.Create(s.Context(), app, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "mistyped") {
			return fmt.Errorf("the answer is: %w", err)
		}
		return nil
	})
	s.createKinds(chart, "Definition")
	s.prompt = []string{metav1.NamespaceAll}
	s.createExamples()
}
