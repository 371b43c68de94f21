package options

import (
	"net"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"mizzen.dev/mizzen/config"
)

type webhook config.Webhook

func (o *webhook) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.Enabled, "use-webhook", false, "Serve the admission webhooks. Unless Mizzen makes the certificate, start-up waits up to 90 s for the files of --webhook-cert-dir.")
	fs.StringVar(&o.Host, "webhook-host", "", "The IP address that the TLS server binds. Empty means all.")
	fs.IntVar(&o.Port, "webhook-port", 9443, "The port of the TLS server.")
	fs.StringVar(&o.CertDir, "webhook-cert-dir", "/k8s-webhook-server/serving-certs", "The folder that holds tls.crt and tls.key.")
	fs.StringVar(&o.CertSecret, "webhook-cert-secret", "",
		"Make and rotate a certificate, and keep it in this Secret, given as NAMESPACE/NAME, instead of reading --webhook-cert-dir.")
	fs.StringVar(&o.TLSSecret, "webhook-tls-secret", "",
		"The same as --webhook-cert-secret, for a Secret that KubeVela may have made and may use again. Its certificate and its CA are kept while they are valid.")
	fs.StringVar(&o.FailurePolicy, "webhook-failure-policy", "",
		"Fail or Ignore: the failurePolicy to keep in each webhook of --webhook-configuration, once it is served. Empty leaves it alone.")
	fs.StringVar(&o.Configuration, "webhook-configuration", "",
		"Keep the CA bundles right in the mutating and the validating webhook configuration of this name.")
}

func (o *webhook) validate() []error {
	needsConfiguration := o.CertSecret+o.TLSSecret+o.FailurePolicy+o.Configuration != ""
	return []error{
		namespacedName("webhook-cert-secret", o.CertSecret),
		namespacedName("webhook-tls-secret", o.TLSSecret),
		require(o.CertSecret == "" || o.TLSSecret == "", "webhook-tls-secret", o.TLSSecret, "either it or --webhook-cert-secret"),
		require(slices.Contains([]string{"", "Fail", "Ignore"}, o.FailurePolicy), "webhook-failure-policy", o.FailurePolicy, "Fail or Ignore"),
		require(!needsConfiguration || len(validation.IsDNS1123Subdomain(o.Configuration)) == 0, "webhook-configuration", o.Configuration,
			"the name of the webhook configurations, which --webhook-cert-secret, --webhook-tls-secret and --webhook-failure-policy need"),
		require(o.Host == "" || net.ParseIP(o.Host) != nil, "webhook-host", o.Host, "an IP address"),
		require(len(validation.IsValidPortNum(o.Port)) == 0, "webhook-port", o.Port, "1 to 65535"),
		require(!o.Enabled || o.CertDir != "" || config.Webhook(*o).MakesCertificate(), "webhook-cert-dir", o.CertDir, "the folder that holds tls.crt and tls.key"),
	}
}

type authentication config.Authentication

func (o *authentication) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.WithUser, "authentication-with-user", false, "Record the requester's name on an Application, as well as the groups.")
	fs.StringVar(&o.DefaultUser, "authentication-default-user", "kubevela:vela-core", "The user to act as for an Application that records none.")
	fs.StringVar(&o.GroupPattern, "authentication-group-pattern", "kubevela:*", "Which of the requester's groups are recorded on an Application: patterns with *, separated by commas.")
}

func (o *authentication) validate() []error {
	return []error{require(o.DefaultUser != "", "authentication-default-user", o.DefaultUser, "the name of a user")}
}
