package cli

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // as in kubectl
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"mizzen.dev/mizzen/api"
	fleets "mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/process/version"
)

// cluster is the cluster that the global flags name. No kubeconfig is read until a command asks for something of it.
type cluster struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
	config    clientcmd.ClientConfig
	// client and objects return the same value at every call. objects reads delivered objects in the way that the controller
	// does.
	client  func() (client.WithWatch, error)
	objects func() (*objcache.Cluster, error)
	// writesNothing, if set before the first request, keeps all but reads and dry runs from being sent.
	writesNothing bool
	// rest is set once client has succeeded.
	rest *rest.Config
	// fleet is nil until loadFleet is called.
	fleet        *fleets.Fleet
	probeTimeout time.Duration
}

func newCluster(root *cobra.Command) *cluster {
	c := &cluster{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	c.rules.MigrationRules = nil // they would write to the home folder
	c.config = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.rules, &c.overrides)
	c.client = sync.OnceValues(func() (client.WithWatch, error) { return c.connect(root) })
	c.objects = sync.OnceValues(c.connectForObjects)

	flags := root.PersistentFlags()
	flags.StringVar(&c.rules.ExplicitPath, "kubeconfig", "", "The kubeconfig file, in place of $KUBECONFIG and ~/.kube/config.")
	flags.StringVar(&c.overrides.CurrentContext, "context", "", "The kubeconfig's context, in place of its current one.")
	flags.StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "The namespace to work in.")
	flags.StringVar(&c.overrides.Timeout, "request-timeout", "30s", "How long to wait for one request to the cluster. 0 waits forever.")
	flags.DurationVar(&c.probeTimeout, "probe-timeout", 3*time.Second, "How long a member cluster may take to answer before it counts as unreachable.")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if c.probeTimeout <= 0 {
			return usageError(cmd, errors.New("--probe-timeout must be more than 0"))
		}
		return nil
	}
	complete(root, "context", c.completeContexts)
	complete(root, "namespace", c.completeNamespaces)
	return c
}

func (c *cluster) connect(root *cobra.Command) (client.WithWatch, error) {
	config, err := c.config.ClientConfig()
	if err != nil {
		return nil, explainKubeconfig(err)
	}
	config.UserAgent, config.QPS = "mizzen/"+version.Version, -1
	config.WarningHandler = rest.NewWarningWriter(root.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true, Color: takesColour(root.ErrOrStderr())})
	log.SetLogger(logr.Discard()) // without a logger, controller-runtime complains with a stack trace
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c.rest = config
	if c.writesNothing {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next} })
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

func (c *cluster) connectForObjects() (*objcache.Cluster, error) {
	typed, err := c.client()
	if err != nil {
		return nil, err
	}
	httpClient, err := rest.HTTPClientFor(c.rest)
	if err != nil {
		return nil, err
	}
	return objcache.NewCluster(c.rest, httpClient, typed.RESTMapper())
}

func explainKubeconfig(err error) error {
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("no cluster is configured; give --kubeconfig, or set KUBECONFIG")
	}
	return fmt.Errorf("reading the kubeconfig: %w", err)
}

// isNamed reports whether a flag points at a kubeconfig or a context.
func (c *cluster) isNamed() bool {
	return c.rules.ExplicitPath != "" || c.overrides.CurrentContext != ""
}

// useShortTimeout is for shell completion, where someone is waiting at the prompt.
func (c *cluster) useShortTimeout() { c.overrides.Timeout = "2s" }

// namespace returns that of -n, or else of the context.
func (c *cluster) namespace() (string, error) {
	namespace, _, err := c.config.Namespace()
	if err != nil {
		return "", explainKubeconfig(err)
	}
	return namespace, nil
}

// offlineNamespace reads a kubeconfig only if a flag points at one, so that the result is the same on every machine.
func (c *cluster) offlineNamespace() (string, error) {
	switch {
	case c.overrides.Context.Namespace != "":
		return c.overrides.Context.Namespace, nil
	case c.isNamed():
		return c.namespace()
	}
	return metav1.NamespaceDefault, nil
}

func (c *cluster) completeContexts(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, err := c.config.RawConfig()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

func (c *cluster) completeNamespaces(cmd *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	c.useShortTimeout()
	var list corev1.NamespaceList
	if reader, err := c.client(); err == nil && reader.List(cmd.Context(), &list) == nil {
		for _, namespace := range list.Items {
			names = append(names, namespace.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
