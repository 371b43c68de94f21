package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"mizzen.dev/mizzen/hack/localchart"
	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
	"mizzen.dev/mizzen/hack/simnode"
)

const nodeCount = 3

// run returns only when something has failed or ctx has ended, and says which.
func run(ctx context.Context, opts options) error {
	if opts.clusters < 1 || opts.clusters > maxClusters {
		return fmt.Errorf("CLUSTERS is %d; use 1 to %d, which counts the hub cluster", opts.clusters, maxClusters)
	}
	dir, err := claimFolder(opts.dir)
	if err != nil {
		return err
	}
	defer dir.cleanUp()
	if err := logTo(filepath.Join(dir.logs, "run.log")); err != nil {
		return err
	}
	fmt.Println("Logs are in", dir.logs)

	group, ctx, err := procgroup.New(ctx, dir.logs)
	if err != nil {
		return err
	}
	defer func() {
		fmt.Println("\nStopping.")
		group.Stop()
	}()
	if err := bringUp(ctx, group, dir, opts); err != nil && ctx.Err() == nil {
		return err
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func bringUp(ctx context.Context, group *procgroup.Group, dir *folder, opts options) error {
	fmt.Println("Starting etcd, kube-apiserver and kube-controller-manager on loopback")
	cluster, err := startCluster(ctx, group, "local", dir, opts.assets)
	if err != nil {
		return err
	}
	fmt.Println("Installing the chart")
	release, err := localchart.Install(ctx, cluster, opts.chart, nil)
	if err != nil {
		return err
	}
	members, err := startMembers(ctx, group, cluster, dir, opts)
	if err != nil {
		return err
	}
	fmt.Println("Starting Mizzen")
	manager, err := release.StartManager(ctx, group, opts.core, opts.coreArgs...)
	if err != nil {
		return err
	}
	fmt.Println("Applying", opts.example)
	if err := deliver(ctx, cluster, opts); err != nil {
		return err
	}
	if err := dir.link(filepath.Join(opts.assets, "kubectl"), opts.cli); err != nil {
		return err
	}
	fmt.Printf(`
Mizzen is up. The %d nodes of a cluster are simulated: pods become ready, but no container runs.
In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"   # for mizzen and kubectl
%s

Metrics are at %s
Press Ctrl-C to stop. All but the logs is discarded.
`, nodeCount, shellWord(kubeconfigs(cluster, members)), shellWord(dir.bin), nextSteps(opts), manager.MetricsURL)
	return nil
}

func startCluster(ctx context.Context, group *procgroup.Group, name string, dir *folder, assets string) (*localcluster.Cluster, error) {
	cluster, err := localcluster.Start(ctx, group, localcluster.Options{Name: name, Assets: assets, Dir: filepath.Join(dir.clusters, name)})
	if err != nil {
		return nil, err
	}
	nodes, err := simnode.Register(ctx, cluster.Config, nodeCount)
	if err != nil {
		return nil, err
	}
	go nodes.Run(ctx)
	return cluster, nil
}

// logTo keeps the client libraries and the simulated nodes off the terminal.
func logTo(path string) error {
	flags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(flags)
	if err := flags.Parse([]string{"-logtostderr=false", "-stderrthreshold=FATAL", "-one_output"}); err != nil {
		return err
	}
	file, err := os.Create(path) // open for the life of the process
	if err != nil {
		return err
	}
	klog.SetOutput(file)
	ctrllog.SetLogger(klog.Background())
	log.SetOutput(file) // Helm's
	return nil
}

// shellWord quotes a path only if pasting it into a shell would need that.
func shellWord(path string) string {
	if !strings.ContainsAny(path, " \t\n'\"\\$`&|;<>()*?[]{}!#~") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
