// Package extensions_test runs mizzen-core with the kinds of extensions.mizzen.dev: against servers of hooks, member clusters,
// a fake of Azure Resource Manager, and govmomi's vCenter simulator.
//
// Tests at the top level run one after another, since each has a manager of its own.
package extensions_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"mizzen.dev/mizzen/test/testenv"
)

var env testenv.Env

// TestMain sends whatever a manager asks of any host but loopback to a proxy, which forwards nothing and fails the run.
func TestMain(m *testing.M) {
	var strayed atomic.Bool
	tripwire := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		strayed.Store(true)
		fmt.Fprintln(os.Stderr, "a manager has tried to reach", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	env.ManagerEnv = []string{"HTTP_PROXY=" + tripwire.URL, "HTTPS_PROXY=" + tripwire.URL, "NO_PROXY=localhost"}
	for _, variable := range os.Environ() {
		for _, prefix := range []string{"AZURE_", "MSAL_", "MSI_", "IDENTITY_", "IMDS_"} {
			if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	env.BeforeLaunch = deleteLeftovers
	testenv.SetParallel(4)
	code := env.Run(m, testenv.Options{Definitions: true})
	if strayed.Load() {
		code = 1
	}
	os.Exit(code)
}
