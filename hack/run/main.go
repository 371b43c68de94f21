// Command run is `make run`: a local control plane with simulated nodes, any member clusters, Mizzen's chart
// and an example Application, up until it is interrupted. Arguments after -- go to mizzen-core.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type options struct {
	assets, core, cli, chart, example, dir string
	clusters                               int
	coreArgs                               []string
}

// isStaged reports whether the example is the staged rollout.
func (o options) isStaged() bool { return o.example == stagedExample }

const plainExample, stagedExample = "examples/hello.yaml", "examples/staged-rollout.yaml"

// errAskedToStop is the cause of an ordinary end.
var errAskedToStop = errors.New("asked to stop")

func main() {
	var opts options
	flags := flag.NewFlagSet("run", flag.ExitOnError)
	flags.StringVar(&opts.assets, "assets", "", "The folder that hack/controlplane/build.sh prints.")
	flags.StringVar(&opts.core, "core", "bin/mizzen-core", "The controller manager to run.")
	flags.StringVar(&opts.cli, "cli", "bin/mizzen", "The command line.")
	flags.IntVar(&opts.clusters, "clusters", 1, "How many clusters to run, the hub cluster included.")
	flags.StringVar(&opts.chart, "chart", "charts/mizzen", "The chart to install.")
	flags.StringVar(&opts.example, "example", "", "The Application to deliver. The default depends on -clusters.")
	flags.StringVar(&opts.dir, "dir", ".run", "The folder for the kubeconfig, the data and the logs.")
	_ = flags.Parse(os.Args[1:]) // exits on an error
	opts.coreArgs = flags.Args()
	if opts.clusters >= stagedClusters {
		opts.example = cmp.Or(opts.example, stagedExample)
	}
	opts.example = cmp.Or(opts.example, plainExample)

	ctx := untilAskedToStop()
	// Whatever was under way when the request to stop came fails because of it.
	if err := run(ctx, opts); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// untilAskedToStop ends on Ctrl-C, on SIGTERM, when the terminal hangs up, or when make is killed.
// A second signal ends this process at once, and the guard of package procgroup takes the rest.
func untilAskedToStop() context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup still works
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, stop := context.WithCancelCause(context.Background())
	parent := os.Getppid()
	go func() {
		defer stop(errAskedToStop)
		defer signal.Stop(signals)
		for os.Getppid() == parent {
			select {
			case <-signals:
				return
			case <-time.After(time.Second):
			}
		}
	}()
	return ctx
}
