// Command bench measures mizzen-core from outside, and vela-core beside it. docs/performance.md has the method.
// It reads /proc, and so runs on Linux only.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

type options struct {
	assets, core, chart string
	velaCore, velaChart string
	count               int
	scale, shards       int
	lateAfter           time.Duration
	profiles, picture   string
}

func main() {
	var o options
	flag.StringVar(&o.assets, "assets", "", "The folder with etcd and kube-apiserver.")
	flag.StringVar(&o.core, "core", "bin/mizzen-core", "The mizzen-core binary.")
	flag.StringVar(&o.chart, "chart", "charts/mizzen", "Mizzen's chart, for its CRDs.")
	flag.StringVar(&o.velaCore, "vela-core", os.Getenv("MIZZEN_VELA_CORE"), "A vela-core binary to run too.")
	flag.StringVar(&o.velaChart, "vela-chart", os.Getenv("MIZZEN_VELA_CHART"), "The folder of its chart, for its CRDs and definitions.")
	flag.IntVar(&o.count, "applications", 500, "How many Applications to create and update.")
	flag.IntVar(&o.scale, "scale", 0, "In place of the comparison, grow Mizzen to this many Applications.")
	flag.IntVar(&o.shards, "shards", 3, "With -scale, how many shards share them in the end; 0 leaves that out.")
	flag.DurationVar(&o.lateAfter, "late-after", 20*time.Second, "How long the slow workloads take to become ready.")
	flag.StringVar(&o.profiles, "profiles", "", "A folder for Mizzen's CPU and heap profiles. Taking them costs CPU.")
	flag.StringVar(&o.picture, "svg", "", "A file for a chart of the ratios.")
	flag.Parse()
	log.SetFlags(log.Ltime)
	ctrllog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) error {
	switch {
	case o.count < 1:
		return errors.New("-applications must be 1 or more")
	case o.scale != 0 && o.scale < 4*o.count:
		return errors.New("-scale must be at least four times -applications")
	case o.scale == 0 && (o.velaCore == "") != (o.velaChart == ""):
		return errors.New("give both -vela-core and -vela-chart, or neither")
	}
	mizzen := subject{name: "Mizzen", binary: o.core, crds: filepath.Join(o.chart, "crds"), definitions: ourDefinitions, profiles: o.profiles}
	if o.scale > 0 {
		return withEnvironment(ctx, o.assets, mizzen, func(ctx context.Context, r *environment) error { return r.grow(ctx, o) })
	}
	var c comparison
	err := withEnvironment(ctx, o.assets, mizzen, func(ctx context.Context, r *environment) (err error) {
		c.ours, err = r.measure(ctx, o)
		return err
	})
	if err == nil {
		err = withEnvironment(ctx, o.assets, subject{name: "the API server alone", crds: mizzen.crds}, func(ctx context.Context, r *environment) (err error) {
			c.limit, err = r.replay(ctx, c.ours.sample, o.count)
			return err
		})
	}
	if err == nil && o.velaCore != "" {
		vela := subject{name: "vela-core", binary: o.velaCore, crds: filepath.Join(o.velaChart, "crds"), definitions: definitionsIn(o.velaChart)}
		err = withEnvironment(ctx, o.assets, vela, func(ctx context.Context, r *environment) (err error) {
			c.theirs, err = r.measure(ctx, o)
			return err
		})
	}
	if err != nil {
		return err
	}
	fmt.Print(c.table(o))
	if o.picture != "" && c.theirs != nil {
		return os.WriteFile(o.picture, []byte(c.picture(o)), 0o644)
	}
	return nil
}
