package options

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/leaderelection"

	"mizzen.dev/mizzen/config"
)

type server config.Server

func (o *server) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.HealthAddr, "health-addr", ":9440", "Where to serve /healthz and /readyz. 0 turns them off.")
	fs.StringVar(&o.MetricsAddr, "metrics-addr", ":8080", "Where to serve /metrics. 0 turns it off.")
	fs.StringVar(&o.ProfilingAddr, "profiling-addr", "",
		"Where to serve /debug/pprof/, which is off unless this is set. It asks for no credentials, so prefer 127.0.0.1.")
}

func (o *server) validate() []error {
	return []error{
		listenAddress("health-addr", o.HealthAddr),
		listenAddress("metrics-addr", o.MetricsAddr),
		listenAddress("profiling-addr", o.ProfilingAddr),
	}
}

type leaderElection config.LeaderElection

func (o *leaderElection) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.Enabled, "enable-leader-election", false,
		"Reconcile only while holding the Lease, so that further replicas, or a vela-core, stand by.")
	fs.StringVar(&o.Namespace, "leader-election-namespace", "",
		"The namespace of the Lease. If empty, the pod's own; outside a pod, --system-definition-namespace.")
	fs.DurationVar(&o.LeaseDuration, "leader-election-lease-duration", 15*time.Second,
		"How long a standby waits, after the last renewal that it saw, before it takes the Lease.")
	fs.DurationVar(&o.RenewDeadline, "leader-election-renew-deadline", 10*time.Second,
		"How long the leader may fail to renew the Lease before it exits.")
	fs.DurationVar(&o.RetryPeriod, "leader-election-retry-period", 2*time.Second,
		"The time between attempts to take or renew the Lease.")
}

func (o *leaderElection) validate() []error {
	shortestDeadline := time.Duration(leaderelection.JitterFactor * float64(o.RetryPeriod))
	errs := []error{
		positive("leader-election-retry-period", o.RetryPeriod),
		require(o.RenewDeadline > max(shortestDeadline, 0), "leader-election-renew-deadline", o.RenewDeadline,
			fmt.Sprintf("more than %v times --leader-election-retry-period (%s)", leaderelection.JitterFactor, o.RetryPeriod)),
		// A Lease records whole seconds, and a standby goes by what is recorded.
		require(o.LeaseDuration.Truncate(time.Second) > max(o.RenewDeadline, 0), "leader-election-lease-duration", o.LeaseDuration,
			fmt.Sprintf("more, in whole seconds, than --leader-election-renew-deadline (%s)", o.RenewDeadline)),
	}
	if o.Namespace != "" {
		errs = append(errs, namespace("leader-election-namespace", o.Namespace))
	}
	return errs
}

type client config.Client

func (o *client) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.Kubeconfig, "kubeconfig", "",
		"The kubeconfig file. If empty: $KUBECONFIG, then the pod's service account, then ~/.kube/config.")
	fs.Float64Var(&o.QPS, "kube-api-qps", 50,
		"Requests per second to the API server, for the whole process. Watches and the Lease are not counted.")
	fs.IntVar(&o.Burst, "kube-api-burst", 100, "How many requests may be sent at once after a quiet spell, beyond --kube-api-qps.")
	fs.DurationVar(&o.RequestTimeout, "controller-client-request-timeout", 10*time.Second,
		"The time allowed for reading one object. 0 means no limit.")
	fs.DurationVar(&o.LongRunningTimeout, "controller-client-long-running-request-timeout", 30*time.Second,
		"How long a list may deliver nothing. 0 means the same as for a read. Watches have no limit.")
	fs.DurationVar(&o.MutatingTimeout, "controller-client-mutating-request-timeout", 15*time.Second,
		"The time allowed for one write. 0 means the same as for a read.")
	fs.DurationVar(&o.InformerSyncPeriod, "informer-sync-period", 10*time.Hour,
		"How often the caches replay what they hold. Under the feature gate ApplyOnce it replaces --application-re-sync-period.")
}

func (o *client) validate() []error {
	return []error{
		positive("kube-api-qps", o.QPS),
		positive("kube-api-burst", o.Burst),
		notNegative("controller-client-request-timeout", o.RequestTimeout),
		notNegative("controller-client-long-running-request-timeout", o.LongRunningTimeout),
		notNegative("controller-client-mutating-request-timeout", o.MutatingTimeout),
		positive("informer-sync-period", o.InformerSyncPeriod),
	}
}
