package options

import (
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/deliver/helm"
)

type outboundHTTP config.HTTP

func (o *outboundHTTP) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.DenyListType, "workflow-http-deny-config-template-name", "vela-core-http-deny",
		"Refuse the denyHosts and denyCIDRs of the ConfigMaps in the controller's namespace whose label config.oam.dev/type has this value. Empty means none.")
	fs.DurationVar(&o.MaxTimeout, "max-workflow-http-timeout", 0,
		"The longest time-out that a step may give an HTTP request, and the time-out in other templates. 0 means no limit for steps, and 10s for the others.")
	fs.Int64Var(&o.MaxReplyBytes, "max-workflow-http-response-bytes", 0,
		"The largest reply to an HTTP request of a step or a template. 0 leaves it to --max-http-reply-bytes, which also bounds charts.")
}

func (o *outboundHTTP) validate() []error {
	return []error{
		require(len(validation.IsValidLabelValue(o.DenyListType)) == 0, "workflow-http-deny-config-template-name", o.DenyListType, "the value of a label"),
		notNegative("max-workflow-http-timeout", o.MaxTimeout),
		notNegative("max-workflow-http-response-bytes", o.MaxReplyBytes),
	}
}

type chartCache config.ChartCache

func (o *chartCache) addFlags(fs *pflag.FlagSet) {
	usual := helm.DefaultCache
	fs.Int64Var(&o.MaxBytes, "helm-cache-max-bytes", usual.Bytes, "The most memory that downloaded charts may take. 0 means the default.")
	fs.DurationVar(&o.SweepInterval, "helm-cache-sweep-interval", usual.SweepInterval, "How often expired charts are dropped from memory. 0 means the default.")
	fs.DurationVar(&o.ImmutableTTL, "helm-cache-immutable-ttl", usual.ImmutableTTL,
		"How long a chart of an exact version is used, unless its component says otherwise. 0 means the default.")
	fs.DurationVar(&o.MutableTTL, "helm-cache-mutable-ttl", usual.MutableTTL,
		"How long any other chart, and a repository's index, is used, unless its component says otherwise. 0 means the default.")
}

// validate takes negative values too, as vela-core does.
func (o *chartCache) validate() []error { return nil }
