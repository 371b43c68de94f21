package app

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/process/certs"
	"mizzen.dev/mizzen/internal/webhook"
)

func servesWebhooks(s config.Settings) bool { return s.Webhook.Enabled && s.Sharding.IsMaster() }

// webhookServer is created before the manager, and so before the certificate rotator, which needs the manager's client.
type webhookServer struct {
	ctrlwebhook.Server
	// rotator stays nil without --webhook-configuration. Otherwise it is set before the server starts.
	rotator atomic.Pointer[certs.Rotator]
}

func newWebhookServer(s config.Webhook) *webhookServer {
	server := &webhookServer{}
	o := ctrlwebhook.Options{Host: s.Host, Port: s.Port, CertDir: s.CertDir, CertName: certificateFile, KeyName: keyFile}
	if s.MakesCertificate() {
		o.TLSOpts = append(o.TLSOpts, func(c *tls.Config) {
			c.GetCertificate = server.rotator.Load().GetCertificate
		})
	}
	server.Server = ctrlwebhook.NewServer(o)
	return server
}

// StartedChecker passes once the API server can both reach the server and trust it.
func (s *webhookServer) StartedChecker() healthz.Checker {
	serving := s.Server.StartedChecker()
	return func(r *http.Request) error {
		if rotator := s.rotator.Load(); rotator != nil && !rotator.Ready() {
			return errors.New("the CA bundles are not published yet")
		}
		return serving(r)
	}
}

func addWebhooks(ctx context.Context, mgr *manager, t templates, sealer *tenancy.Sealer, s config.Settings) error {
	if !servesWebhooks(s) {
		return nil
	}
	o := admissionOptions(sealer, s)
	o.Place, o.Key = placer(mgr, s), newKey(mgr, s)
	if err := errors.Join(webhook.Add(mgr, t.dryRun, o), addRotator(mgr, s.Webhook)); err != nil {
		return fmt.Errorf("setting up the webhooks: %w", err)
	}
	if s.Webhook.MakesCertificate() {
		return nil
	}
	return waitForCertificate(ctx, s.Webhook.CertDir)
}

func addRotator(mgr ctrl.Manager, s config.Webhook) error {
	if s.Configuration == "" {
		return nil
	}
	api, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	server := mgr.GetWebhookServer().(*webhookServer)
	serving := server.Server.StartedChecker()
	rotator := certs.NewRotator(api, certs.Options{
		Target: certs.Webhooks{Name: s.Configuration, FailurePolicy: admissionv1.FailurePolicyType(s.FailurePolicy), Serving: func() error { return serving(nil) }},
		Secret: namespacedName(cmp.Or(s.CertSecret, s.TLSSecret)), Dir: s.CertDir, SharedWithKubeVela: s.TLSSecret != "",
	})
	server.rotator.Store(rotator)
	return mgr.Add(rotator)
}
