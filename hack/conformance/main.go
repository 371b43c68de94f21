// Command conformance is `make conformance`: it runs KubeVela's own test suites against local control planes, and compares
// what fails with differences.yaml. docs/conformance.md has the method. Arguments after -- go to mizzen-core.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/hack/localchart"
)

type options struct {
	assets, dir string
	from        localchart.Sources
	// source is KubeVela's checkout. vela and helm are programs that the specs call.
	source, vela, helm string

	setups   []localchart.Setup
	suites   []*suite
	focus    *regexp.Regexp
	parallel int
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	opts, err := parse(os.Args[1:], os.Getenv)
	if err == nil {
		err = run(ctx, opts)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func parse(args []string, getenv func(string) string) (opts options, err error) {
	flags := flag.NewFlagSet("conformance", flag.ExitOnError)
	flags.StringVar(&opts.assets, "assets", "", "The folder that hack/controlplane/build.sh prints.")
	flags.StringVar(&opts.from.Core, "core", "bin/mizzen-core", "The controller manager to test.")
	flags.StringVar(&opts.from.Chart, "chart", "charts/mizzen", "Mizzen's chart.")
	flags.IntVar(&opts.parallel, "parallel", 10, "How many processes of a suite run at once.")
	setups := flags.String("setups", "mizzen,swap", "What to test: Mizzen on its own chart (mizzen) or on KubeVela's (swap), or vela-core.")
	names := flags.String("suites", "e2e,multicluster", "The suites to run.")
	focus := flags.String("focus", "", "Run only the specs whose names match this regular expression.")
	_ = flags.Parse(args) // exits on an error
	opts.from.CoreArgs = flags.Args()

	if opts.parallel < 1 {
		return opts, fmt.Errorf("-parallel is %d; use 1 or more", opts.parallel)
	}
	opts.focus, err = regexp.Compile(*focus)
	if err != nil {
		return opts, fmt.Errorf("-focus: %w", err)
	}
	inputs := []input{
		{"MIZZEN_KUBEVELA_SOURCE", "the checkout of KubeVela that the suites were built in", &opts.source},
		{"MIZZEN_CLUSTER_GATEWAY", "the binary of KubeVela's cluster gateway", &opts.from.Gateway},
		{"MIZZEN_VELA", "a vela binary", &opts.vela},
		{"MIZZEN_HELM", "a helm binary", &opts.helm},
	}
	for name := range strings.SplitSeq(*setups, ",") {
		setup := localchart.Setup(name)
		switch setup {
		case localchart.OwnChart, localchart.Swapped:
		case localchart.KubeVela:
			inputs = append(inputs, input{"MIZZEN_VELA_CORE", "a vela-core binary", &opts.from.VelaCore})
		default:
			return opts, fmt.Errorf("-setups has %q; use mizzen, swap or vela-core", name)
		}
		opts.setups = append(opts.setups, setup)
	}
	for name := range strings.SplitSeq(*names, ",") {
		i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
		if i < 0 {
			return opts, fmt.Errorf("-suites has %q; use e2e or multicluster", name)
		}
		s := suites[i]
		opts.suites, inputs = append(opts.suites, &s), append(inputs, input{s.variable, "the test binary of its " + s.folder, &s.binary})
	}
	if err := readInputs(inputs, getenv); err != nil {
		return opts, err
	}
	opts.from.KubeVelaChart = filepath.Join(opts.source, "charts", "vela-core")
	return opts, nil
}

// input is a path that a variable gives.
type input struct {
	variable, what string
	path           *string
}

func readInputs(inputs []input, getenv func(string) string) error {
	var missing string
	for _, in := range inputs {
		value := getenv(in.variable)
		if value == "" {
			missing += fmt.Sprintf("\n  %-31s %s", in.variable, in.what)
			continue
		}
		path, err := filepath.Abs(value)
		if err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", in.variable, err)
		}
		*in.path = path
	}
	if missing != "" {
		return fmt.Errorf("nothing of KubeVela is kept in this repository, so set these variables (see docs/conformance.md):%s", missing)
	}
	return nil
}

func run(ctx context.Context, opts options) error {
	known, err := parseDifferences(differencesYAML)
	if err != nil {
		return err
	}
	opts.dir, err = os.MkdirTemp("", "mizzen-conformance-")
	if err != nil {
		return err
	}
	fmt.Println("Logs are in", opts.dir)
	logs, err := os.Create(filepath.Join(opts.dir, "conformance.log"))
	if err != nil {
		return err
	}
	defer logs.Close()
	log.SetOutput(logs) // Helm's
	klog.SetSlogLogger(slog.Default())

	stopProxy, err := startProxy(opts.dir)
	if err != nil {
		return err
	}
	defer stopProxy()
	var scores []score
	for _, setup := range opts.setups {
		for _, s := range opts.suites {
			fmt.Printf("Running %s with %s\n", s.folder, setup)
			results, err := runSuite(ctx, opts, s, setup, known)
			if err != nil {
				return err
			}
			scores = append(scores, scoresOf(s, setup, results, known)...)
		}
	}
	return report(os.Stdout, scores)
}
