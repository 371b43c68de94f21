package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/preflight"
	"mizzen.dev/mizzen/internal/cli/tree"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/plan/render"
)

const exitBlocked = 3

type preflightOptions struct {
	cluster        *cluster
	controllers    []string
	selector       string
	output         string
	downloadCharts bool
	// systemNamespace is the controller's, unless the flag is given.
	systemNamespace string
}

func newPreflightCommand(cluster *cluster) *cobra.Command {
	o := &preflightOptions{cluster: cluster}
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Show what would change if Mizzen took vela-core's place in the cluster",
		Example: `  # For the controller, the cluster and every Application
  mizzen preflight

  # For one team's Applications, as data
  mizzen preflight -n shop -o json`,
		Long: `vela-core's arguments are checked, and each Application is rendered under them and compared with what is deployed.
Nothing is written, and no step runs.
The exit code is 0 if nothing would change, 1 if something would or cannot be known, 3 if something would stop working,
and 2 if the check could not be made.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.controllers, "controller", nil, "vela-core's Deployment as NAMESPACE/NAME, if its labels are not those of KubeVela's chart. May be repeated.")
	flags.StringVarP(&o.selector, "selector", "l", "", "Only the Applications with these labels, as in team=shop.")
	flags.BoolVar(&o.downloadCharts, "download-charts", false, "Download and compare Helm charts, from whatever addresses the Applications name.")
	flags.StringVar(&o.systemNamespace, "system-definition-namespace", "", "The namespace with the definitions and cluster Secrets, in place of the one that vela-core is given.")
	outputVar(cmd, &o.output, formatText, formatJSON, formatYAML)
	return cmd
}

func (o *preflightOptions) run(cmd *cobra.Command) error {
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return usageError(cmd, fmt.Errorf("--selector: %w", err))
	}
	var named []client.ObjectKey
	for _, text := range o.controllers {
		namespace, name, _ := strings.Cut(text, "/")
		if namespace == "" || name == "" {
			return usageError(cmd, fmt.Errorf("--controller is %q; use NAMESPACE/NAME", text))
		}
		named = append(named, client.ObjectKey{Namespace: namespace, Name: name})
	}
	o.cluster.writesNothing = true
	reader, err := o.cluster.client()
	if err != nil {
		return err
	}
	apps, err := listApplications(cmd, reader, client.InNamespace(o.cluster.overrides.Context.Namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return err
	}
	if len(apps) == 0 && (o.cluster.overrides.Context.Namespace != "" || o.selector != "") {
		return errors.New("no Application matches --namespace and --selector, so there is nothing to check") // a typo must not be reported as "no change"
	}
	controllers, rules, err := preflight.CheckControllers(cmd.Context(), reader, named)
	if err != nil {
		return err
	}
	if o.systemNamespace != "" {
		rules.SystemNamespace, rules.Installation.SystemNamespace = o.systemNamespace, o.systemNamespace
	}
	evaluators, stop, err := startEvaluators(rules.Limits)
	if err != nil {
		return err
	}
	defer stop()
	differ, offline, err := o.cluster.newDiffer(cmd.Context(), diffInputs{
		systemNamespace: rules.SystemNamespace, definitions: inspect.Remembering(reader), evaluator: evaluators, charts: evaluators,
		rendering: rules.Rendering, applying: rules.Applying, reach: rules.Reach, evaluating: rules.Evaluating, noPackages: !rules.Packages,
		chartLimits: helm.Limits{Download: chartDownloadTimeout, ArchiveBytes: rules.Limits.HTTPReplyBytes, DecompressedBytes: rules.Limits.DecompressedBytes},
	})
	if err != nil {
		return err
	}
	differ.Gates = rules.Gates
	differ.Inspector.MaxRecordBytes = rules.Limits.DecompressedBytes
	differ.Inspector.KeySecret = rules.KeySecret
	if !o.downloadCharts {
		differ.Renderer = render.New(offline, rules.Rendering)
	}
	checker := &preflight.Checker{Client: reader, Differ: differ, Evaluator: offline, Rules: rules}
	report := preflight.Report{Controllers: controllers, Cluster: checker.Cluster(cmd.Context()), Applications: checker.Applications(cmd.Context(), apps)}
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	return o.conclude(cmd, report)
}

func (o *preflightOptions) conclude(cmd *cobra.Command, report preflight.Report) (err error) {
	if out := cmd.OutOrStdout(); o.output == formatText {
		err = printText(out, report.Text(tree.Painter(takesColour(out))))
	} else {
		err = printData(out, o.output, report)
	}
	switch result := report.Verdict(); {
	case err != nil:
		return err
	case result == preflight.Blocked:
		return exitError{exitBlocked, errors.New("something would stop working; see the blockers")}
	case result != preflight.Same:
		return exitError{exitDifferent, errReported}
	}
	return nil
}
