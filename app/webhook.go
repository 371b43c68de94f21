package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/render"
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
	if s.CertSecret != "" {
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
	o.Place = placer(mgr, s)
	if err := errors.Join(webhook.Add(mgr, t.dryRun, o), addRotator(mgr, s.Webhook)); err != nil {
		return fmt.Errorf("setting up the webhooks: %w", err)
	}
	if s.Webhook.CertSecret != "" {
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
	namespace, name, _ := strings.Cut(s.CertSecret, "/")
	rotator := certs.NewRotator(api, certs.Options{
		Configuration: s.Configuration, Secret: types.NamespacedName{Namespace: namespace, Name: name}, Dir: s.CertDir,
	})
	mgr.GetWebhookServer().(*webhookServer).rotator.Store(rotator)
	return mgr.Add(rotator)
}

func admissionOptions(sealer *tenancy.Sealer, s config.Settings) webhook.Options {
	on := s.Gates.Enabled
	o := webhook.Options{
		Sealer:          sealer,
		RefObjects:      reach(s),
		SystemNamespace: s.Definitions.SystemNamespace,
		Render: render.Options{
			OmitComponentRevisionLabel: s.Application.DisableComponentRevisions,
			MaxTemplateBytes:           s.Limits.TemplateBytes,
			MaxPropertyDepth:           s.Limits.PropertyDepth,
			SingleStage:                !on(config.MultiStageComponentApply),
		},
		Limits:                      sizeLimits(s),
		SkipDryRun:                  s.Sharding.Enabled && !on(config.ValidateComponentWhenSharding),
		Sharded:                     s.Sharding.Enabled,
		Properties:                  propertyStrictness(s),
		DeprecatedPolicySpec:        on(config.DeprecatedPolicySpec),
		CheckPermissions:            on(config.ValidateDefinitionPermissions),
		CheckOutputKinds:            on(config.ValidateResourcesExist),
		GenerateWorkloadDefinitions: s.Definitions.GenerateWorkloadDefinitions,
	}
	if on(config.AuthenticateApplication) {
		o.Identity = webhook.NewIdentity(s.Authentication.WithUser, s.Authentication.GroupPattern)
	}
	return o
}
