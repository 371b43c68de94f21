// Command bench measures mizzen-core from outside, and vela-core beside it. docs/performance.md has the method.
// It reads /proc, and so runs on Linux only.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// workload measures on control planes of its own. Its tables have the samples of all the runs that have ended.
type workload func(context.Context, options) ([]table, error)

var workloads = map[string]workload{
	"realistic": repeated(realistic),
	"instant":   repeated(instant),
	"scale":     scale,
	"fleet":     repeated(fleet),
}

type options struct {
	assets, core, chart string
	velaCore, velaChart string
	workloads           string
	runs                int
	// count is 0 if each workload is to take its own.
	count             int
	scale, shards     int
	members           fleetSizes
	lateAfter         time.Duration
	profiles, picture string
}

func main() {
	o := options{members: fleetSizes{10, 100, 200}}
	flag.StringVar(&o.assets, "assets", "", "The folder with etcd, kube-apiserver and kube-controller-manager.")
	flag.StringVar(&o.core, "core", "bin/mizzen-core", "The mizzen-core binary.")
	flag.StringVar(&o.chart, "chart", "charts/mizzen", "Mizzen's chart, for its CRDs and webhooks.")
	flag.StringVar(&o.velaCore, "vela-core", os.Getenv("MIZZEN_VELA_CORE"), "A vela-core binary to run too.")
	flag.StringVar(&o.velaChart, "vela-chart", os.Getenv("MIZZEN_VELA_CHART"), "The folder of its chart, for its CRDs, definitions and webhooks.")
	flag.StringVar(&o.workloads, "workload", "", "Which of "+workloadNames()+" to run, with commas. The default is realistic,instant, or scale with -scale.")
	flag.IntVar(&o.runs, "runs", 1, "How often to run each workload. A figure is the median, with its range.")
	flag.IntVar(&o.count, "applications", 0, "How many Applications to create and update, in place of the workload's own number.")
	flag.IntVar(&o.scale, "scale", 0, fmt.Sprintf("How many Applications the workload scale grows to, in place of %d.", scaleCount))
	flag.IntVar(&o.shards, "shards", 3, "How many shards share them in the end; 0 leaves that out.")
	flag.Var(&o.members, "members", "The sizes of the fleets that the workload fleet delivers to, with commas.")
	flag.DurationVar(&o.lateAfter, "late-after", 20*time.Second, "How long slow pods take to become ready.")
	flag.StringVar(&o.profiles, "profiles", "", "A folder for Mizzen's CPU and heap profiles. Taking them costs CPU.")
	flag.StringVar(&o.picture, "svg", "", "A file for a chart of the first workload's comparison with vela-core.")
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

func workloadNames() string { return strings.Join(slices.Sorted(maps.Keys(workloads)), ", ") }

func (o options) chosen() []string {
	switch {
	case o.workloads != "":
		return strings.Split(o.workloads, ",")
	case o.scale != 0:
		return []string{"scale"}
	default:
		return []string{"realistic", "instant"}
	}
}

func (o options) validate() error {
	for _, name := range o.chosen() {
		if workloads[name] == nil {
			return fmt.Errorf("-workload names %q; use %s", name, workloadNames())
		}
	}
	compares := o.chosen()[0] == "realistic" || o.chosen()[0] == "instant"
	switch {
	case o.runs < 1:
		return errors.New("-runs must be 1 or more")
	case o.count < 0 || o.scale < 0 || o.shards < 0:
		return errors.New("-applications, -scale and -shards must not be negative")
	case compares && (o.velaCore == "") != (o.velaChart == ""):
		return errors.New("give both -vela-core and -vela-chart, or neither")
	case o.picture != "" && (!compares || o.velaCore == ""):
		return errors.New("-svg needs -vela-core, and realistic or instant as the first workload")
	}
	return nil
}

func run(ctx context.Context, o options) error {
	if err := o.validate(); err != nil {
		return err
	}
	for i, name := range o.chosen() {
		log.Printf("The workload %s", name)
		own := o
		if o.profiles != "" {
			own.profiles = filepath.Join(o.profiles, name)
		}
		tables, err := workloads[name](ctx, own)
		// The runs that have ended are worth printing even if a later one has failed.
		for _, t := range tables {
			fmt.Printf("\n%s", t)
		}
		if err == nil && i == 0 && o.picture != "" {
			err = os.WriteFile(o.picture, []byte(picture(tables[0])), 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// repeated makes each run from the beginning.
func repeated(once workload) workload {
	return func(ctx context.Context, o options) (tables []table, err error) {
		for i := range o.runs {
			log.Printf("Run %d of %d", i+1, o.runs)
			next, err := once(ctx, o)
			if err != nil {
				return tables, err
			}
			tables = mergeRun(tables, next)
		}
		return tables, nil
	}
}
