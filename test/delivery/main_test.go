// Package delivery_test checks what users see of Application delivery. It runs the real mizzen-core
// against a real API server, through a proxy that records and disturbs its requests.
package delivery_test

import (
	"os"
	"testing"

	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/internal/cue/evalpool"
	"mizzen.dev/mizzen/test/testenv"
)

var env testenv.Env

func TestMain(m *testing.M) {
	if evalpool.IsChild(os.Args[1:]) { // preflight runs in this process, and starts its evaluators from this binary
		os.Exit(cli.Main())
	}
	testenv.SetParallel(6)
	os.Exit(env.Run(m, testenv.Options{Definitions: true}))
}
