package options

import (
	"net"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"mizzen.dev/mizzen/config"
)

type webhook config.Webhook

func (o *webhook) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.Enabled, "use-webhook", false, "Run the TLS server for admission. Start-up waits up to 90 s for its certificate.")
	fs.StringVar(&o.Host, "webhook-host", "", "The IP address that the TLS server binds. Empty means all.")
	fs.IntVar(&o.Port, "webhook-port", 9443, "The port of the TLS server.")
	fs.StringVar(&o.CertDir, "webhook-cert-dir", "/k8s-webhook-server/serving-certs", "The folder that holds tls.crt and tls.key.")
}

func (o *webhook) validate() []error {
	return []error{
		require(o.Host == "" || net.ParseIP(o.Host) != nil, "webhook-host", o.Host, "an IP address"),
		require(len(validation.IsValidPortNum(o.Port)) == 0, "webhook-port", o.Port, "1 to 65535"),
		require(!o.Enabled || o.CertDir != "", "webhook-cert-dir", o.CertDir, "the folder that holds tls.crt and tls.key"),
	}
}

type authentication config.Authentication

func (o *authentication) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.WithUser, "authentication-with-user", false, "Record the requester's name on an Application, as well as the groups.")
	fs.StringVar(&o.DefaultUser, "authentication-default-user", "kubevela:vela-core", "The user to act as for an Application that records none.")
	fs.StringVar(&o.GroupPattern, "authentication-group-pattern", "kubevela:*", "Which of the requester's groups are recorded on an Application.")
}

func (o *authentication) validate() []error {
	return []error{require(o.DefaultUser != "", "authentication-default-user", o.DefaultUser, "the name of a user")}
}
