package cli

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"time"

	"mizzen.dev/mizzen/internal/cli/preflight"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/evalpool"
	"mizzen.dev/mizzen/internal/deliver/helm"
)

// startEvaluators evaluates in child processes, as the controller does. In this one, a runaway template would end the command.
func startEvaluators(limits preflight.Limits) (_ cueeval.Transport, stop func(), _ error) {
	pool, err := evalpool.New(evalpool.Options{
		CPU: limits.CPU, Memory: limits.Memory, RenderedBytes: limits.RenderedBytes,
		SlowAfter: time.Second, IdleAfter: time.Minute, CPUs: runtime.GOMAXPROCS(0),
	})
	if err != nil {
		return nil, nil, err
	}
	return func(ctx context.Context, req cueeval.Request) (cueeval.Answer, error) {
		return cueeval.Await(ctx, func() (cueeval.Answer, error) { return pool.Evaluate(ctx, req) })
	}, pool.Close, nil
}

// serveEvaluations is the main function of an evaluator process, and returns its exit code.
func serveEvaluations(args []string) int {
	if err := evalpool.Serve(args, cueeval.NewDirect(), helm.Evaluate); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
