package config

import (
	"time"

	"k8s.io/component-base/featuregate"
)

// Settings has one field for each section of mizzen-core --help, which says what each value means.
type Settings struct {
	Server         Server
	LeaderElection LeaderElection
	Client         Client
	Application    Application
	Delivery       Delivery
	Workflow       Workflow
	Policies       Policies
	HTTP           HTTP
	ChartCache     ChartCache
	Limits         Limits
	Definitions    Definitions
	Webhook        Webhook
	Authentication Authentication
	Tenancy        Tenancy
	Clusters       Clusters
	Sharding       Sharding
	Extensions     Extensions
	Operators      Operators
	External       External
	VSphere        VSphere
	Logging        Logging

	Gates featuregate.FeatureGate
}

// Server holds the addresses of the plain HTTP endpoints. An empty address, or "0", turns one off.
type Server struct {
	HealthAddr, MetricsAddr, ProfilingAddr string
}

// LeaderElection says whether and how replicas contend for the Lease.
type LeaderElection struct {
	Enabled                                   bool
	Namespace                                 string
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
}

// Client says how the hub cluster's API server is reached.
type Client struct {
	Kubeconfig                                          string
	QPS                                                 float64
	Burst                                               int
	RequestTimeout, LongRunningTimeout, MutatingTimeout time.Duration
	InformerSyncPeriod                                  time.Duration
}

// Application holds the concurrency and time limits of the Application controller, and says what it stores.
type Application struct {
	Workers                                     int
	ReconcileTimeout, GracePeriod, ResyncPeriod time.Duration
	RequireVersion                              bool
	RevisionLimit                               int
	DisableRevisions, DisableComponentRevisions bool
}

// Delivery says what an Application may write, and how.
type Delivery struct {
	MaxConcurrentApplies int
	AllowCrossNamespace  bool
	AllowResourceTypes   string
	RefObjectsScope      string
	RepairOnTimer        bool
}

// Workflow says how steps are retried.
type Workflow struct {
	StepRetries                                    int
	MaxWaitBackoffSeconds, MaxFailedBackoffSeconds int
	InMemoryContext                                bool
}

// Definitions says where definitions are found and how they are compiled and kept.
type Definitions struct {
	SystemNamespace                         string
	RevisionLimit                           int
	GenerateWorkloadDefinitions             bool
	RequireVersion                          bool
	ExternalPackages, WatchExternalPackages bool
	CUECompatibility, CUEListArithmetic     bool
	// AddonRegistry is the URL of the registry that KubeVela's tools start with, or empty.
	AddonRegistry string
}

// RewritesOldCUE reports whether + and * work on lists, which is the one rewrite that templates need.
func (d Definitions) RewritesOldCUE() bool { return d.CUECompatibility && d.CUEListArithmetic }

// Clusters says how member clusters are reached.
type Clusters struct {
	Enabled                   bool
	GatewayURL, GatewayCAFile string
	// GatewayTLSSecret and GatewayService are NAMESPACE/NAME. With the first, Mizzen keeps the gateway's certificate.
	GatewayTLSSecret, GatewayService string
	GatewayInsecure                  bool
	Metrics                          bool
	MetricsInterval                  time.Duration
	ProbeTimeout                     time.Duration
	DisableRemoteClient              bool
	ClientCacheTimeout               time.Duration
	ClientCachePruneProbability      float64
}

// MasterShard is the shard that also serves admission.
const MasterShard = "master"

// Sharding says which share of the Applications this process handles.
type Sharding struct {
	Enabled               bool
	ID                    string
	Schedulable           []string
	DiscoveryResyncPeriod time.Duration
}

// IsMaster reports whether this process does the work that is not split by shard.
func (s Sharding) IsMaster() bool { return !s.Enabled || s.ID == MasterShard }

// The formats of log lines.
const (
	LogText = "text"
	LogJSON = "json"
)

// Logging says how and where logs are written. The flags of klog itself write straight to klog.
type Logging struct {
	Format        string
	Debug, Colour bool
	File          string
	FileMaxMiB    uint64
}
