// Package swap_test hands a cluster from vela-core to Mizzen and back, and opens what each has stored.
//
// One scenario serves all of it. The tests with a real vela-core skip without one; the others replay recordings.
package swap_test

import (
	"os"
	"testing"

	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/internal/cue/evalpool"
	"mizzen.dev/mizzen/test/testenv"
)

// env is the control plane of newSharedSite.
var env testenv.Env

func TestMain(m *testing.M) {
	if evalpool.IsChild(os.Args[1:]) { // preflight runs in this process, and starts its evaluators from this binary
		os.Exit(cli.Main())
	}
	os.Exit(env.Run(m, testenv.Options{CRDs: true}))
}
