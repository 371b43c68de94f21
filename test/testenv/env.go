// Package testenv runs tests against a real etcd and kube-apiserver on loopback.
//
// There is no kube-controller-manager and no node: nothing collects garbage or finishes deleting a
// namespace, and a test says when a Deployment is ready. The user's own cluster is never contacted.
//
//	var env testenv.Env
//
//	func TestMain(m *testing.M) {
//		os.Exit(env.Run(m, testenv.Options{CRDs: true, Definitions: true}))
//	}
package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"mizzen.dev/mizzen/api"
)

// SystemNamespace always exists, and holds the built-in definitions.
const SystemNamespace = "vela-system"

// The logs that all tests of a package share.
const controlPlaneLog, libraryLog = "control-plane.log", "libraries.log"

// Options say what is installed before the first test.
type Options struct {
	// CRDs installs those of charts/mizzen/crds.
	CRDs bool
	// Definitions installs the built-in definitions into SystemNamespace. It implies CRDs.
	Definitions bool
	// APIServerFlags take the place of the usual flags of their names, which have no leading dashes.
	APIServerFlags map[string]string
}

// Env is one control plane. Its zero value is ready for Run or Start.
type Env struct {
	// Config and Client act as an administrator. The client has no cache.
	Config *rest.Config
	Client client.Client
	// Scheme holds Kubernetes' kinds, CRDs and Mizzen's kinds.
	Scheme *runtime.Scheme
	// Assets is the folder that holds etcd, kube-apiserver and kubectl.
	Assets string
	// ManagerEnv has variables, as NAME=value, that each manager is given.
	ManagerEnv []string
	// BeforeLaunch, if set, is called before each manager starts.
	BeforeLaunch func(testing.TB)

	plane       *envtest.Environment
	reaper      *reaper
	coreBinary  func() (string, error)
	stopRetries func()
	members     [MaxMembers]sharedMember
	// userMu guards envtest's certificate authority.
	userMu sync.Mutex
}

// Run starts the control plane, runs a package's tests, stops it, and returns the exit code.
func (e *Env) Run(m *testing.M, options Options) int {
	if err := e.Start(options); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	if err := e.divertLibraryLogs(); err != nil {
		fmt.Fprintln(os.Stderr, errors.Join(err, e.Stop()))
		return 1
	}
	code := m.Run()
	if code != 0 {
		e.saveSharedLogs()
	}
	if err := e.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// New starts a control plane for one test. That takes seconds, so prefer Run.
// Under -short, which make test-unit passes, it skips the test.
func New(t testing.TB, options Options) *Env {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs an API server")
	}
	e := &Env{}
	Must(t, e.Start(options))
	t.Cleanup(func() { Must(t, e.Stop()) })
	return e
}

// Start starts the control plane. After an error, nothing is left running.
func (e *Env) Start(options Options) (err error) {
	ctrllog.SetLogger(logr.Discard())
	debug.SetGCPercent(Sized(400, 100)) // in short tests, memory is cheaper than CPU
	e.Assets, err = controlPlaneAssets()
	if err != nil {
		return err
	}
	e.reaper, err = startReaper()
	if err != nil {
		return err
	}
	e.coreBinary = sync.OnceValues(func() (string, error) { return findOrBuildCore(e.reaper.dir) })
	err = e.startPlane(options)
	if err == nil {
		err = e.install(context.Background(), options)
	}
	if err != nil {
		return errors.Join(err, e.Stop())
	}
	ctx, stop := context.WithCancel(context.Background())
	e.stopRetries = stop
	go e.retryCRDDeletions(ctx)
	return nil
}

// Stop ends every process and removes its files. The data is thrown away, so nothing is shut down gracefully.
func (e *Env) Stop() error {
	if e.stopRetries != nil {
		e.stopRetries()
	}
	return errors.Join(e.stopMembers(), e.reaper.reap())
}

func (e *Env) startPlane(options Options) error {
	e.Scheme = runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, api.AddToScheme)
	if err := kinds.AddToScheme(e.Scheme); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(e.reaper.dir, controlPlaneLog))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // the processes have their own descriptors

	etcd := &envtest.Etcd{Out: log, Err: log}
	etcd.Path, etcd.DataDir, err = e.reaper.wrap(filepath.Join(e.Assets, "etcd"))
	if err != nil {
		return err
	}
	server := &envtest.APIServer{Out: log, Err: log}
	server.Path, server.CertDir, err = e.reaper.wrap(filepath.Join(e.Assets, "kube-apiserver"))
	if err != nil {
		return err
	}
	server.Configure().
		Set("authorization-mode", "RBAC").
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("enable-priority-and-fairness", "false").
		Set("service-cluster-ip-range", "10.0.0.0/16")
	for name, value := range options.APIServerFlags {
		server.Configure().Set(name, value)
	}

	e.plane = &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{Etcd: etcd, APIServer: server, KubectlPath: filepath.Join(e.Assets, "kubectl")},
		UseExistingCluster:       new(false), // whatever USE_EXISTING_CLUSTER says
		Scheme:                   e.Scheme,
		ControlPlaneStartTimeout: 3 * time.Minute,
		ErrorIfCRDPathMissing:    true,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: Timeout},
	}
	if options.CRDs || options.Definitions {
		e.plane.CRDDirectoryPaths = []string{filepath.Join(Root(), "charts", "mizzen", "crds")}
	}
	e.Config, err = e.plane.Start()
	if err != nil {
		return fmt.Errorf("starting the control plane: %w\n%s", err, tail(log.Name(), 30))
	}
	e.Config.WarningHandler, e.Config.DisableCompression = rest.NoWarnings{}, true // on loopback, compression only costs CPU
	e.Client, err = client.New(e.Config, client.Options{Scheme: e.Scheme})
	return err
}

func (e *Env) install(ctx context.Context, options Options) error {
	if err := e.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: SystemNamespace}}); err != nil {
		return fmt.Errorf("creating namespace %s: %w", SystemNamespace, err)
	}
	if !options.Definitions {
		return nil
	}
	return e.InstallDefinitions(ctx, SystemNamespace)
}
