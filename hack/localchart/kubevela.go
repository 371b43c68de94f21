package localchart

import (
	"context"
	"encoding/base64"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/hack/localcluster"
)

// InstallKubeVela is Install for KubeVela's chart, with its cluster gateway. It does the work of that chart's Jobs, which make
// the certificates and hand them to the API server.
func InstallKubeVela(ctx context.Context, cluster *localcluster.Cluster, folder string, values map[string]any) (*Release, error) {
	r := &Release{cluster: cluster, name: "kubevela", manager: "kubevela-vela-core"}
	if err := r.install(ctx, folder, values); err != nil {
		return nil, err
	}
	r.managerArgs = []string{"--leader-election-namespace=" + Namespace, "--cluster-gateway-url=" + localcluster.Address(r.gatewayPort)}

	ca, err := r.storeCertificate(ctx, r.manager+"-cluster-gateway-tls-v2", r.name+"-cluster-gateway-service")
	if err != nil {
		return nil, err
	}
	trust := fmt.Appendf(nil, `{"spec": {"caBundle": %q}}`, base64.StdEncoding.EncodeToString(ca))
	if err := r.api.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(gatewayAPIService).Body(trust).Do(ctx).Error(); err != nil {
		return nil, err
	}
	ca, err = r.storeCertificate(ctx, r.manager+"-admission", "vela-core-webhook")
	if err != nil {
		return nil, err
	}
	return r, r.enforceWebhooks(ctx, r.manager+"-admission", ca)
}

func (r *Release) storeCertificate(ctx context.Context, secret, service string) (ca []byte, err error) {
	made, err := localcluster.NewServingCertificate(service + "." + Namespace + ".svc")
	if err != nil {
		return nil, err
	}
	_, err = r.api.CoreV1().Secrets(Namespace).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: secret},
		Data:       map[string][]byte{"ca": made.CA, corev1.TLSCertKey: made.Cert, corev1.TLSPrivateKeyKey: made.Key},
	}, metav1.CreateOptions{})
	return made.CA, err
}

// enforceWebhooks has the webhooks of both configurations fail closed, and leads them to the manager's own port.
func (r *Release) enforceWebhooks(ctx context.Context, name string, ca []byte) error {
	lead := func(config *admissionv1.WebhookClientConfig) *admissionv1.FailurePolicyType {
		config.CABundle, config.Service.Port = ca, new(int32(r.webhookPort))
		return new(admissionv1.Fail)
	}
	api := r.api.AdmissionregistrationV1()
	mutating, err := api.MutatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for i := range mutating.Webhooks {
		mutating.Webhooks[i].FailurePolicy = lead(&mutating.Webhooks[i].ClientConfig)
	}
	if _, err := api.MutatingWebhookConfigurations().Update(ctx, mutating, metav1.UpdateOptions{}); err != nil {
		return err
	}
	validating, err := api.ValidatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for i := range validating.Webhooks {
		validating.Webhooks[i].FailurePolicy = lead(&validating.Webhooks[i].ClientConfig)
	}
	_, err = api.ValidatingWebhookConfigurations().Update(ctx, validating, metav1.UpdateOptions{})
	return err
}
