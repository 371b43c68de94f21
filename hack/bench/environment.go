package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
	"mizzen.dev/mizzen/hack/simnode"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	systemNamespace = "vela-system"
	namespace       = "bench"
	nodeCount       = 3
	// measuredUser is the identity whose requests are counted.
	measuredUser = "controller"
	auditPolicy  = "apiVersion: audit.k8s.io/v1\nkind: Policy\nomitStages: [RequestReceived]\nrules: [{level: Metadata, users: [" + measuredUser + "]}]\n"
)

// subject is what one environment measures. Without a binary it is the API server alone.
type subject struct {
	// chart is the folder with its CRDs and webhooks.
	name, binary, chart string
	definitions         func() ([]*unstructured.Unstructured, error)
	profiles            string
	// flags are given beside chartFlags at each start, and webhookFlags too if the set-up has webhooks.
	flags, webhookFlags []string
	setup
}

// setup is what runs beside the subject. When it is zero, the driver marks each Deployment ready as soon as it sees it.
type setup struct {
	webhooks bool
	// pods runs Kubernetes' controllers and simulated nodes.
	pods           bool
	podsReadyAfter time.Duration
}

func (o options) mizzen() subject {
	return subject{
		name: "Mizzen", binary: o.core, chart: o.chart, definitions: ourDefinitions, profiles: o.profiles,
		webhookFlags: []string{"--webhook-host=127.0.0.1", "--least-privilege"}, // the chart's default, which needs admission
	}
}

func (o options) vela() subject {
	return subject{name: "vela-core", binary: o.velaCore, chart: o.velaChart, definitions: definitionsIn(o.velaChart)}
}

func ourDefinitions() ([]*unstructured.Unstructured, error) { return definitions.Objects("") }

func definitionsIn(chart string) func() ([]*unstructured.Unstructured, error) {
	return func() ([]*unstructured.Unstructured, error) {
		return testenv.ReadKubeVelaDefinitions(filepath.Join(chart, "templates", "defwithtemplate"))
	}
}

// environment is a fresh etcd and API server, with the users and workloads that a driver plays.
type environment struct {
	subject
	*driver
	dir     string
	group   *procgroup.Group
	cluster *localcluster.Cluster
	// measured and kubeconfig give the access whose requests are counted.
	measured   *rest.Config
	kubeconfig string
	requests   requestLog
}

// withEnvironment keeps the logs if anything fails.
func withEnvironment(ctx context.Context, assets string, s subject, use func(context.Context, *environment) error) (err error) {
	log.Printf("Measuring %s", s.name)
	r := &environment{subject: s}
	r.dir, err = os.MkdirTemp("", "mizzen-bench-")
	if err != nil {
		return err
	}
	r.group, ctx, err = procgroup.New(ctx, r.dir)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	err = r.start(ctx, assets)
	if err == nil {
		err = r.withWebhooks(ctx, func() error { return use(ctx, r) })
	}
	cancel()
	r.group.Stop()
	if err != nil {
		return errors.Join(fmt.Errorf("%s: %w; the logs are in %s", s.name, err, r.dir), os.RemoveAll(r.path("cluster")))
	}
	return os.RemoveAll(r.dir)
}

func (r *environment) path(name string) string { return filepath.Join(r.dir, name) }

func (r *environment) start(ctx context.Context, assets string) (err error) {
	token := rand.Text()
	r.requests.path, r.kubeconfig = r.path("audit.log"), r.path("kubeconfig")
	if err := errors.Join(
		os.WriteFile(r.path("tokens.csv"), fmt.Appendf(nil, "%s,%s,1,system:masters\n", token, measuredUser), 0o600),
		os.WriteFile(r.path("audit.yaml"), []byte(auditPolicy), 0o600),
	); err != nil {
		return err
	}
	r.cluster, err = localcluster.Start(ctx, r.group, localcluster.Options{Name: "bench", Assets: assets, Dir: r.path("cluster"), Bare: !r.pods, APIServerArgs: []string{
		"--token-auth-file=" + r.path("tokens.csv"), "--audit-policy-file=" + r.path("audit.yaml"),
		"--audit-log-path=" + r.requests.path, "--audit-log-maxsize=100000",
	}})
	if err != nil {
		return err
	}
	r.cluster.Config.WarningHandler = rest.NoWarnings{}
	r.measured = rest.AnonymousClientConfig(r.cluster.Config)
	r.measured.BearerToken = token
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"bench": {Server: r.measured.Host, CertificateAuthorityData: r.measured.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"bench": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"bench": {Cluster: "bench", AuthInfo: "bench"}},
		CurrentContext: "bench",
	}, r.kubeconfig)
	if err == nil {
		err = r.install(ctx)
	}
	if err == nil {
		r.driver, err = startDriver(ctx, r.cluster.Config)
	}
	switch {
	case err != nil:
		return err
	case r.pods:
		return r.startNodes(ctx)
	default:
		return r.readyDeployments(ctx)
	}
}

func (r *environment) startNodes(ctx context.Context) error {
	nodes, err := simnode.Register(ctx, r.cluster.Config, nodeCount)
	if err != nil {
		return err
	}
	nodes.ReadyAfter = func(pod *corev1.Pod) time.Duration {
		if strings.HasPrefix(pod.Name, warmPrefix) {
			return 0
		}
		return r.podsReadyAfter
	}
	go nodes.Run(ctx)
	return nil
}

func (r *environment) install(ctx context.Context) error {
	options := envtest.CRDInstallOptions{Paths: []string{filepath.Join(r.chart, "crds")}, ErrorIfPathMissing: true, MaxTime: localcluster.WaitTimeout}
	if _, err := envtest.InstallCRDs(r.cluster.Config, options); err != nil {
		return fmt.Errorf("installing the CRDs: %w", err)
	}
	c, err := client.New(r.cluster.Config, client.Options{})
	if err != nil {
		return err
	}
	for _, name := range []string{systemNamespace, namespace} {
		if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); err != nil {
			return err
		}
	}
	if r.definitions == nil {
		return nil
	}
	objects, err := r.definitions()
	for _, object := range objects {
		object.SetNamespace(systemNamespace)
		if err := c.Create(ctx, object); err != nil {
			return fmt.Errorf("installing %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return err
}
