// Package tools_test runs KubeVela's own tools, unmodified, against Mizzen on its own chart and on KubeVela's.
package tools_test

import (
	"flag"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"mizzen.dev/mizzen/hack/localchart"
	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/test/testenv"
)

var withVelaCore = flag.Bool("vela-core", false, "Also run with the vela-core of MIZZEN_VELA_CORE, to tell whose fault a failure is.")

func TestKubeVelasTools(t *testing.T) {
	from := localchart.Sources{Chart: filepath.Join(testenv.Root(), "charts", "mizzen")}
	given(t, "MIZZEN_VELA")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this proxy forwards nothing", http.StatusBadGateway)
	}))
	t.Cleanup(proxy.Close)
	testenv.Must(t, localcluster.UseProxy(proxy.URL))
	log.SetOutput(io.Discard) // Helm's
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())

	setups := []localchart.Setup{localchart.OwnChart, localchart.Swapped}
	if *withVelaCore {
		setups, from.VelaCore = append(setups, localchart.KubeVela), given(t, testenv.VelaCoreVariable)
	}
	for _, setup := range setups {
		t.Run(string(setup), func(t *testing.T) {
			from := from
			if setup != localchart.OwnChart {
				from.KubeVelaChart, from.Gateway = given(t, "MIZZEN_VELA_CHART"), given(t, "MIZZEN_CLUSTER_GATEWAY")
			}
			s := newSite(t, setup, from)
			// VelaUX makes its default project only if it finds no Application, so it comes first.
			s.startVelaUX()
			s.run("VelaUX", (*site).testVelaUX)
			s.run("commands", (*site).testCommands)
			s.run("an addon", (*site).testAddon)
			s.run("the official addons", (*site).testCatalog)
		})
	}
	t.Run("with the gateway of Mizzen's chart", func(t *testing.T) {
		from.Gateway = given(t, "MIZZEN_CLUSTER_GATEWAY")
		newSite(t, localchart.OwnChart, from).testCommands()
	})
}

// given returns the value of a variable, and skips the test without it.
func given(t *testing.T, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("%s is not set; see docs/tools.md", variable)
	}
	return os.Getenv(variable)
}
