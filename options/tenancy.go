package options

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/egress"
)

type tenancy config.Tenancy

func (o *tenancy) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.LeastPrivilege, "least-privilege", false,
		"Do all work for an Application as the author that admission has sealed on it, and reach only --allowed-hosts.")
	fs.StringVar(&o.KeySecret, "identity-key-secret", "",
		"The Secret, as NAMESPACE/NAME, in which the key is made and kept that seals identities and encrypts copies of Secrets. Empty means mizzen-identity-key in --system-definition-namespace.")
	fs.StringVar(&o.UnsealedServiceAccount, "unsealed-service-account", "",
		"Under --least-privilege, an Application without a seal acts as the service account of this name in its namespace. Empty means that it starts no run.")
	fs.DurationVar(&o.ReviewLifetime, "access-review-lifetime", time.Minute,
		"Under --least-privilege, how long an identity may read from the watches before its rights are reviewed again.")
	fs.StringSliceVar(&o.AllowedHosts, "allowed-hosts", nil,
		"The servers that templates, steps and charts may reach, such as example.com, *.example.com:8443 or 10.1.0.0/16. Empty means none under --least-privilege, and otherwise all.")
}

func (o *tenancy) validate() []error {
	isName := func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
	errs := []error{
		namespacedName("identity-key-secret", o.KeySecret),
		require(o.UnsealedServiceAccount == "" || o.LeastPrivilege && isName(o.UnsealedServiceAccount),
			"unsealed-service-account", o.UnsealedServiceAccount, "the name of a service account, together with --least-privilege"),
		positive("access-review-lifetime", o.ReviewLifetime),
	}
	if _, err := egress.Parse(o.AllowedHosts); err != nil {
		errs = append(errs, fmt.Errorf("--allowed-hosts: %w", err))
	}
	return errs
}
