// Package e2e_test installs, upgrades, swaps and removes Mizzen on a cluster whose nodes run containers.
//
// It is the one suite that uses the cluster in KUBECONFIG, and does so only with the flag that `make e2e` passes.
package e2e_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"mizzen.dev/mizzen/api"
	"mizzen.dev/mizzen/test/testenv"
)

// The guard is a flag, since a variable could be left set in a shell.
var (
	useKubeconfig = flag.Bool("use-kubeconfig", false, "Install and remove Mizzen on the cluster in KUBECONFIG.")
	version       = flag.String("version", "", "The version of the image, for its default tag.")
	mizzenCLI     = flag.String("mizzen", "", "The path of the command line.")
)

// docs/development.md describes these.
const (
	imageVariable, valuesVariable         = "MIZZEN_E2E_IMAGE", "MIZZEN_E2E_VALUES"
	velaImageVariable, velaValuesVariable = "MIZZEN_E2E_VELA_IMAGE", "MIZZEN_E2E_VELA_VALUES"
	busyboxVariable, gatewayVariable      = "MIZZEN_E2E_BUSYBOX_IMAGE", "MIZZEN_E2E_GATEWAY_IMAGE"
	velaVariable                          = "MIZZEN_VELA"
)

// The suite works in these namespaces. The last stands for a member cluster's.
const system, shop, remote = testenv.SystemNamespace, "mizzen-e2e", "mizzen-e2e-member"

var namespaces = []string{system, shop, remote}

// cluster is the user's, as one test sees it.
type cluster struct {
	*testing.T
	env *testenv.Env
	// release is the name of the test's Helm release.
	release string
	// pods has the UID and restarts of each workload's pod that must stay, and revisions each Application's revision.
	pods, revisions map[string]string
}

// newCluster removes all that the test has installed when it ends.
func newCluster(t *testing.T, release string) *cluster {
	t.Helper()
	if !*useKubeconfig {
		t.Skip("it needs a cluster of its own; see make e2e")
	}
	if os.Getenv(clientcmd.RecommendedConfigPathEnvVar) == "" {
		t.Fatal("set KUBECONFIG; ~/.kube/config is never assumed")
	}
	config, err := clientcmd.BuildConfigFromFlags("", pinCluster(t))
	testenv.Must(t, err)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	ctrllog.SetLogger(logr.Discard())
	testenv.Timeout = 5 * time.Minute // images are pulled, and Leases run out

	c := &cluster{T: t, release: release, env: &testenv.Env{Config: config, Scheme: runtime.NewScheme()}}
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, api.AddToScheme)
	c.must(kinds.AddToScheme(c.env.Scheme))
	c.env.Client, err = client.New(config, client.Options{Scheme: c.env.Scheme})
	c.must(err)
	if err := checkUnused(t.Context(), c.env.Client); err != nil {
		t.Fatalf("%s is not used, since the suite would delete what it finds: %v", config.Host, err)
	}
	t.Cleanup(c.cleanUp)
	for _, name := range namespaces {
		c.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return c
}

// pinCluster has every program of the test use the cluster that is checked, whatever happens to the user's kubeconfig meanwhile.
func pinCluster(t *testing.T) (kubeconfig string) {
	t.Helper()
	current, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	testenv.Must(t, err)
	testenv.Must(t, clientcmdapi.MinifyConfig(current))
	testenv.Must(t, clientcmdapi.FlattenConfig(current))
	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	testenv.Must(t, clientcmd.WriteToFile(*current, kubeconfig))
	t.Setenv(clientcmd.RecommendedConfigPathEnvVar, kubeconfig)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HELM_KUBE") {
			t.Setenv(name, "")
		}
	}
	return kubeconfig
}

// ownCRDs returns those of Mizzen and KubeVela.
func ownCRDs(ctx context.Context, reader client.Reader) (own []client.Object, _ error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList"))
	err := reader.List(ctx, list)
	for _, crd := range list.Items {
		if strings.HasSuffix(crd.Name, ".oam.dev") || strings.HasSuffix(crd.Name, ".mizzen.dev") {
			own = append(own, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}})
		}
	}
	return own, err
}

func gatewayAPI() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": map[string]any{"name": "v1alpha1.cluster.core.oam.dev"},
	}}
}

// clusterWide has what the tests create outside their namespaces and Helm releases.
func clusterWide() []client.Object {
	objects := []client.Object{&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: remote}}}
	for _, name := range namespaces {
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return objects
}

// checkUnused fails if the cluster has anything that the tests would change or delete.
func checkUnused(ctx context.Context, reader client.Reader) error {
	found, err := ownCRDs(ctx, reader)
	if err != nil {
		return err
	}
	for _, object := range append(clusterWide(), gatewayAPI()) {
		if err := reader.Get(ctx, client.ObjectKeyFromObject(object), object); err == nil {
			found = append(found, object)
		} else if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	var names []string
	for _, object := range found {
		names = append(names, object.GetName())
	}
	if len(names) > 0 {
		return fmt.Errorf("it already has %s", strings.Join(names, ", "))
	}
	return nil
}

func TestAClusterThatHasMizzenOrKubeVelaIsRefused(t *testing.T) {
	if *useKubeconfig {
		t.Skip("make test runs it")
	}
	err := checkUnused(t.Context(), testenv.New(t, testenv.Options{CRDs: true}).Client)
	if err == nil || !strings.Contains(err.Error(), "applications.core.oam.dev") || !strings.Contains(err.Error(), system) {
		t.Errorf("the error should name a CRD and the namespace, and is: %v", err)
	}
}

// cleanUp needs no controller, since a failed test may have none.
func (c *cluster) cleanUp() {
	ctx := context.Background()
	if c.Failed() {
		c.describePods(ctx)
	}
	out, err := exec.Command(testenv.Helm(c), "uninstall", c.release, "-n", system, "--no-hooks", "--ignore-not-found").CombinedOutput()
	if err != nil {
		c.Errorf("helm uninstall: %v\n%s", err, out)
	}
	crds, err := ownCRDs(ctx, c.env.Client)
	c.must(err)
	for _, object := range append(crds, clusterWide()...) {
		c.must(client.IgnoreNotFound(c.env.Client.Delete(ctx, object)))
	}
	testenv.Eventually(c, "the cluster to be as it was", func() error {
		var errs []error
		for _, kind := range []string{"ApplicationList", "ResourceTrackerList"} {
			list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "core.oam.dev/v1beta1", "kind": kind}}
			if err := c.env.Client.List(ctx, list); !meta.IsNoMatchError(err) {
				errs = append(errs, client.IgnoreNotFound(err))
			}
			for i := range list.Items {
				errs = append(errs, c.env.Client.Patch(ctx, &list.Items[i], client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))))
			}
		}
		return errors.Join(append(errs, checkUnused(ctx, c.env.Client))...)
	})
}

func (c *cluster) describePods(ctx context.Context) {
	logs := kubernetes.NewForConfigOrDie(c.env.Config).CoreV1()
	for _, namespace := range namespaces {
		var pods corev1.PodList
		_ = c.env.Client.List(ctx, &pods, client.InNamespace(namespace)) // the test has failed already
		for _, pod := range pods.Items {
			text, err := logs.Pods(namespace).GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(15))}).DoRaw(ctx)
			c.Logf("Pod %s/%s is %s (%v):\n%s", namespace, pod.Name, pod.Status.Phase, err, text)
		}
	}
}

// step runs a subtest that the later ones build on.
func (c *cluster) step(name string, test func()) {
	c.Helper()
	if !c.check(name, test) {
		c.FailNow()
	}
}

// check runs a subtest, during which c stands for it.
func (c *cluster) check(name string, test func()) bool {
	c.Helper()
	outer := c.T
	defer func() { c.T = outer }()
	return outer.Run(name, func(t *testing.T) {
		c.T = t
		test()
	})
}

// needs returns the value of a variable, and skips the test without it.
func needs(t *testing.T, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Skipf("%s is not set", variable)
	}
	return value
}

func ourImage() string { return cmp.Or(os.Getenv(imageVariable), "mizzen-core:mizzen-"+*version) }

func (c *cluster) must(err error) {
	c.Helper()
	testenv.Must(c, err)
}

func (c *cluster) create(object client.Object) {
	c.Helper()
	c.must(c.env.Client.Create(c.Context(), object))
}

func read[O client.Object](c *cluster, object O) O {
	c.Helper()
	c.must(c.env.Client.Get(c.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func (c *cluster) file(text string) string {
	c.Helper()
	path := filepath.Join(c.TempDir(), "file.yaml")
	c.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// command keeps KubeVela's command line out of the user's home folder.
func (c *cluster) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "VELA_HOME="+c.TempDir())
	return cmd
}

// run returns both streams of a program's output.
func (c *cluster) run(program string, args ...string) string {
	c.Helper()
	ctx, cancel := context.WithTimeout(c.Context(), 2*testenv.Timeout)
	defer cancel()
	cmd := c.command(ctx, program, args...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func (c *cluster) requireText(text string, parts ...string) {
	c.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
