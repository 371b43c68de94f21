package config

import "k8s.io/component-base/featuregate"

// The feature gates that admission acts on.
const (
	AuthenticateApplication       featuregate.Feature = "AuthenticateApplication"
	DisableWebhookAutoSchedule    featuregate.Feature = "DisableWebhookAutoSchedule"
	EnableCueValidation           featuregate.Feature = "EnableCueValidation"
	RestrictDefinitionNamespaces  featuregate.Feature = "RestrictDefinitionNamespaces"
	ValidateComponentWhenSharding featuregate.Feature = "ValidateComponentWhenSharding"
	ValidateDefinitionPermissions featuregate.Feature = "ValidateDefinitionPermissions"
	ValidateResourcesExist        featuregate.Feature = "ValidateResourcesExist"
	ValidateUndeclaredParameters  featuregate.Feature = "ValidateUndeclaredParameters"
)

// Webhook says whether and where admission is served.
type Webhook struct {
	Enabled bool
	Host    string
	Port    int
	CertDir string
	// CertSecret is NAMESPACE/NAME. If it is set, Mizzen makes its own certificate, and CertDir is not read.
	CertSecret string
	// TLSSecret is like CertSecret, but the Secret has the form that vela-core reads and writes too.
	TLSSecret string
	// FailurePolicy, if set, is given to each webhook once it is served.
	FailurePolicy string
	// Configuration names the webhook configurations whose CA bundles Mizzen keeps.
	Configuration string
}

// MakesCertificate reports whether the certificate is kept in a Secret, and not read from CertDir.
func (w Webhook) MakesCertificate() bool { return w.CertSecret != "" || w.TLSSecret != "" }

// Authentication says which identity admission stamps on an Application.
type Authentication struct {
	WithUser                  bool
	DefaultUser, GroupPattern string
}
