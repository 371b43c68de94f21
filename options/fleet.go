package options

import (
	"slices"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

type clusters config.Clusters

func (o *clusters) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.Enabled, "enable-cluster-gateway", false, "Deliver to member clusters.")
	fs.StringVar(&o.GatewayURL, "cluster-gateway-url", "", "Reach member clusters through the gateway at this address.")
	fs.StringVar(&o.GatewayCAFile, "cluster-gateway-ca-file", "",
		"The CA that signed the gateway's certificate. If empty, the system's authorities are trusted. With --cluster-gateway-tls-secret, that Secret's CA is used instead.")
	fs.StringVar(&o.GatewayTLSSecret, "cluster-gateway-tls-secret", "",
		"Make and renew the certificate of KubeVela's cluster gateway in this Secret, given as NAMESPACE/NAME, and keep the CA bundle of its APIService right.")
	fs.StringVar(&o.GatewayService, "cluster-gateway-service", "",
		"The gateway's Service, as NAMESPACE/NAME, for that certificate. An APIService that leads elsewhere is left alone. Empty means the APIService's.")
	fs.BoolVar(&o.GatewayInsecure, "cluster-gateway-insecure-skip-tls-verify", false, "Accept any certificate from the gateway, which is sent the controller's credentials.")
	fs.BoolVar(&o.Metrics, "enable-cluster-metrics", false, "Export the capacity and usage of the hub cluster and of member clusters.")
	fs.DurationVar(&o.MetricsInterval, "cluster-metrics-interval", 15*time.Second, "How often each cluster is measured.")
	fs.DurationVar(&o.ProbeTimeout, "cluster-probe-timeout", 10*time.Second, "How long a member cluster may take to answer a probe before it counts as unreachable.")
	fs.BoolVar(&o.DisableRemoteClient, "disable-remote-cluster-client", false, "Look up a member cluster's kinds in the hub cluster.")
	fs.DurationVar(&o.ClientCacheTimeout, "remote-cluster-client-cache-timeout", 30*time.Minute, "")
	fs.Float64Var(&o.ClientCachePruneProbability, "remote-cluster-client-cache-prune-probability", 0.01, "")
}

func (o *clusters) validate() []error {
	chance := o.ClientCachePruneProbability
	return []error{
		positive("cluster-metrics-interval", o.MetricsInterval),
		require(o.GatewayURL == "" || isServer(o.GatewayURL), "cluster-gateway-url", o.GatewayURL, "a URL, or a host and port"),
		require(!o.GatewayInsecure || o.GatewayCAFile+o.GatewayTLSSecret == "", "cluster-gateway-insecure-skip-tls-verify", o.GatewayInsecure,
			"false together with --cluster-gateway-ca-file or --cluster-gateway-tls-secret"),
		namespacedName("cluster-gateway-tls-secret", o.GatewayTLSSecret),
		namespacedName("cluster-gateway-service", o.GatewayService),
		positive("cluster-probe-timeout", o.ProbeTimeout),
		notNegative("remote-cluster-client-cache-timeout", o.ClientCacheTimeout),
		require(chance >= 0 && chance <= 1, "remote-cluster-client-cache-prune-probability", chance, "0 to 1"),
	}
}

func isServer(address string) bool {
	_, err := cluster.ServerURL(address)
	return err == nil
}

type sharding config.Sharding

func (o *sharding) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.Enabled, "enable-sharding", false,
		"Handle only the Applications whose label controller.core.oam.dev/scheduled-shard-id equals --shard-id. It implies --enable-leader-election.")
	fs.StringVar(&o.ID, "shard-id", config.MasterShard, "The shard of this process. Each shard has a Lease of its own, and only master runs the webhooks, the scheduler and the other controllers.")
	fs.StringSliceVar(&o.Schedulable, "schedulable-shards", nil, "The only shards that Applications are assigned to. If empty, every shard that holds its Lease.")
	fs.DurationVar(&o.DiscoveryResyncPeriod, "sharding-slave-discovery-resync-period", 5*time.Minute, "")
}

func (o *sharding) validate() []error {
	// The id is both a label's value and the end of a Lease's name.
	validID := len(validation.IsValidLabelValue(o.ID))+len(validation.IsDNS1123Subdomain(o.ID)) == 0
	notALabel := func(id string) bool { return id == "" || len(validation.IsValidLabelValue(id)) > 0 }
	return []error{
		require(!o.Enabled || !slices.ContainsFunc(o.Schedulable, notALabel), "schedulable-shards", o.Schedulable, "shard ids, separated by commas"),
		require(!o.Enabled || validID, "shard-id", o.ID, "up to 63 lower-case letters, digits, dots and dashes"),
		notNegative("sharding-slave-discovery-resync-period", o.DiscoveryResyncPeriod),
	}
}
