package tools_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/hack/localchart"
	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
	"mizzen.dev/mizzen/hack/simnode"
	"mizzen.dev/mizzen/test/testenv"
)

// site is a cluster with simulated nodes, a chart and a controller manager, as one test uses it.
type site struct {
	*testing.T
	setup       localchart.Setup
	assets, dir string
	group       *procgroup.Group
	cluster     *localcluster.Cluster
	client      client.Client
	hasGateway  bool
	// velaUX is nil unless its binary is given.
	velaUX *velaUX
}

func newSite(t *testing.T, setup localchart.Setup, from localchart.Sources) *site {
	t.Helper()
	logs, err := os.MkdirTemp("", "mizzen-test-logs-")
	testenv.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("The logs are in", logs)
		} else {
			testenv.Must(t, os.RemoveAll(logs))
		}
	})
	s := &site{T: t, setup: setup, dir: t.TempDir(), hasGateway: from.Gateway != ""}
	s.assets, from.Core = testenv.Programs(t)
	s.group, _, err = procgroup.New(t.Context(), logs)
	s.must(err)
	t.Cleanup(s.group.Stop)
	s.cluster = s.startCluster("hub")

	scheme := runtime.NewScheme()
	s.must(errors.Join(clientgoscheme.AddToScheme(scheme), api.AddToScheme(scheme)))
	s.client, err = client.New(s.cluster.Config, client.Options{Scheme: scheme})
	s.must(err)
	registry := s.serveRegistry()
	values := map[string]any{"addonRegistry": registry}
	if setup != localchart.OwnChart {
		values = map[string]any{"image": map[string]any{"tag": "mizzen-v0.1.0"}} // addons compare it with the version that they need
	}
	s.must(setup.Start(t.Context(), s.group, s.cluster, from, values))
	if setup != localchart.OwnChart {
		s.vela("addon", "registry", "update", "KubeVela", "--type=helm", "--endpoint="+registry)
	}
	return s
}

func (s *site) startCluster(name string) *localcluster.Cluster {
	s.Helper()
	cluster, err := localcluster.Start(s.Context(), s.group, localcluster.Options{Name: name, Assets: s.assets, Dir: filepath.Join(s.dir, name)})
	s.must(err)
	nodes, err := simnode.Register(s.Context(), cluster.Config, 1)
	s.must(err)
	go nodes.Run(s.Context())
	return cluster
}

func (s *site) run(name string, test func(*site)) {
	s.Run(name, func(t *testing.T) {
		own := *s
		own.T = t
		test(&own)
	})
}

func (s *site) must(err error) {
	s.Helper()
	testenv.Must(s, err)
}

// tryVela runs KubeVela's command line, and returns both of its streams.
func (s *site) tryVela(args ...string) (string, error) {
	cmd := s.cluster.Command(os.Getenv("MIZZEN_VELA"), args...)
	cmd.Dir = s.TempDir()
	cmd.Env = append(cmd.Env, "HOME="+cmd.Dir)
	out, err := s.group.Adopt(cmd).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("vela %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}

func (s *site) vela(args ...string) string {
	s.Helper()
	out, err := s.tryVela(args...)
	s.must(err)
	return out
}

func (s *site) requireText(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (s *site) create(manifests string) {
	s.Helper()
	for _, object := range testenv.Objects(s, manifests) {
		s.must(s.client.Create(s.Context(), object))
	}
}

// await reads an Application until holds is true of it.
func (s *site) await(namespace, name, what string, holds func(*v1beta1.Application) bool) *v1beta1.Application {
	s.Helper()
	app := &v1beta1.Application{}
	testenv.EventuallyWithin(s, localcluster.WaitTimeout, name+" to "+what, func() error {
		if err := s.client.Get(s.Context(), client.ObjectKey{Namespace: namespace, Name: name}, app); err != nil {
			return err
		}
		if app.Status.ObservedGeneration == app.Generation && holds(app) {
			return nil
		}
		app.Status.AppliedResources = nil
		status, err := json.Marshal(app.Status)
		return errors.Join(err, fmt.Errorf("its status is %s", status))
	})
	return app
}

func (s *site) awaitRunning(namespace, name string) *v1beta1.Application {
	s.Helper()
	return s.await(namespace, name, "run", func(app *v1beta1.Application) bool { return app.Status.Phase == v1beta1.PhaseRunning })
}

// object names one in the hub cluster.
type object struct{ apiVersion, kind, namespace, name string }

func (s *site) exists(o object) bool {
	s.Helper()
	found := &unstructured.Unstructured{}
	found.SetAPIVersion(o.apiVersion)
	found.SetKind(o.kind)
	err := s.client.Get(s.Context(), client.ObjectKey{Namespace: o.namespace, Name: o.name}, found)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return false
	}
	s.must(err)
	return true
}

func (s *site) awaitGone(objects ...object) {
	s.Helper()
	testenv.EventuallyWithin(s, localcluster.WaitTimeout, "objects to go", func() error {
		objects = slices.DeleteFunc(objects, func(o object) bool { return !s.exists(o) })
		if len(objects) > 0 {
			return fmt.Errorf("these are left: %v", objects)
		}
		return nil
	})
}

func application(namespace, name string) object {
	return object{"core.oam.dev/v1beta1", "Application", namespace, name}
}
