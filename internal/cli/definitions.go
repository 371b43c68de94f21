package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/cli/guard"
	"mizzen.dev/mizzen/internal/cli/library"
	"mizzen.dev/mizzen/internal/cli/preview"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/manifests"
)

// definitionFlags says where definitions come from, and what one evaluation may cost.
type definitionFlags struct {
	paths           []string
	systemNamespace string
	limits          guard.Guard
	memory          resource.QuantityValue
	// home is the namespace for definitions whose files name none.
	home string
}

func (f *definitionFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringSliceVarP(&f.paths, "definitions", "d", nil,
		"A file or folder of definitions in YAML, JSON or .cue, which take precedence. May be repeated.")
	complete(cmd, "definitions", cobra.FixedCompletions([]string{"yaml", "yml", "json", "cue"}, cobra.ShellCompDirectiveFilterFileExt))
	f.addSettingsTo(cmd)
}

// addSettingsTo adds every flag except -d.
func (f *definitionFlags) addSettingsTo(cmd *cobra.Command) {
	f.memory.Quantity = resource.MustParse("512Mi")
	flags := cmd.Flags()
	systemNamespaceVar(cmd, &f.systemNamespace)
	flags.DurationVar(&f.limits.Time, guard.FlagTime, 10*time.Second, "The most time that one evaluation of a template may take.")
	flags.Var(&f.memory, guard.FlagMemory, "The most memory that one evaluation of a template may use.")
}

// workspace is what a command has loaded, and what it has found wrong so far.
type workspace struct {
	library *library.Library
	limits  *guard.Guard
	report  *report.Report
	// sources, if set, takes the Secrets and ConfigMaps among the files of -f.
	sources preview.Sources
}

// load lays the files of -d over base, or over the built-in definitions if that is nil.
func (f *definitionFlags) load(cmd *cobra.Command, base client.Reader) (w *workspace, err error) {
	f.limits.Memory = f.memory.Quantity
	if f.limits.Time <= 0 || f.limits.Memory.CmpInt64(1<<20) < 0 {
		return nil, fmt.Errorf("--%s must be positive, and --%s at least 1Mi", guard.FlagTime, guard.FlagMemory)
	}
	if base == nil {
		base, err = library.BuiltIn(f.systemNamespace)
		if err != nil {
			return nil, err
		}
	}
	w = &workspace{library: library.New(base, f.systemNamespace), limits: &f.limits, report: &report.Report{}}
	w.library.Home = f.home
	finder := manifests.Finder{Stdin: cmd.InOrStdin(), Extensions: []string{".yaml", ".yml", ".json", ".cue"}, Recursive: true}
	for _, path := range f.paths {
		files, errs := finder.Read(path)
		w.report.AddErrors(errs...)
		before, found := w.report.Count(report.Error), 0
		for _, file := range files {
			definitions, _ := w.add(cmd.Context(), file)
			found += definitions
		}
		if found == 0 && len(errs) == 0 && w.report.Count(report.Error) == before {
			w.report.Addf(report.Error, manifests.Position{File: path}, "there is no definition here")
		}
	}
	return w, nil
}

// add puts the definitions of a file into the library. It returns their number, and the file's other documents.
func (w *workspace) add(ctx context.Context, file manifests.File) (definitions int, others []*manifests.Document) {
	if strings.EqualFold(filepath.Ext(file.Name), ".cue") {
		if w.limits.Exceeded() == nil {
			w.library.AddCUE(ctx, file, w.limits, w.report)
		}
		return 1, nil
	}
	docs, errs := file.Parse()
	w.report.AddErrors(errs...)
	for _, doc := range docs {
		if library.Holds(doc) {
			w.library.AddDocument(doc, w.report)
			definitions++
		} else {
			others = append(others, doc)
		}
	}
	return definitions, others
}

// evaluator runs templates in this process, with the library's Packages and no I/O.
func (w *workspace) evaluator(ctx context.Context) (cueeval.Evaluator, error) {
	packages, err := w.library.Packages(ctx)
	if err != nil {
		return nil, err
	}
	return w.limits.Evaluator(steps.Offline(cueeval.NewInProcess(), packages...)), nil
}

// evaluatorWithCharts is evaluator, except that it downloads and renders Helm charts.
func (w *workspace) evaluatorWithCharts(ctx context.Context, apiVersions []string) (cueeval.Evaluator, error) {
	packages, err := w.library.Packages(ctx)
	if err != nil {
		return nil, err
	}
	charts := &helm.Offline{Evaluators: w.chartEvaluator, Limits: defaultChartLimits, Read: w.sources.Read, APIVersions: apiVersions}
	options := steps.Options{Packages: steps.Fixed(packages...), Limits: steps.DefaultLimits, Charts: charts}
	return w.limits.Evaluator(steps.WithCharts(cueeval.NewInProcess(), options)), nil
}

// chartEvaluator runs a chart's templates in this process.
func (w *workspace) chartEvaluator(ctx context.Context, req cueeval.Request) (answer cueeval.Answer, err error) {
	answer.Chart, err = guard.Run(ctx, w.limits, func() ([]byte, error) { return helm.Evaluate(req.Chart) })
	return answer, err
}
