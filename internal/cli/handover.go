package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"mizzen.dev/mizzen/internal/cli/handover"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/cli/tree"
)

type handoverOptions struct {
	cluster              *cluster
	valuesFiles, replace []string
	writeValues          string
	dryRun               bool
}

func newHandoverCommand(cluster *cluster) *cobra.Command {
	o := &handoverOptions{cluster: cluster}
	cmd := &cobra.Command{
		Use:   "handover RELEASE CHART",
		Short: "Prepare KubeVela's Helm release, which runs Mizzen's image, for an upgrade to Mizzen's chart",
		Example: `  # See what it would do
  mizzen handover kubevela charts/mizzen -n vela-system --dry-run

  # Do it, and upgrade
  mizzen handover kubevela charts/mizzen -n vela-system --write-values handover.yaml
  helm upgrade kubevela charts/mizzen -n vela-system -f handover.yaml`,
		Long: `It creates the missing CRDs, copies the controller's key, protects from the upgrade what only KubeVela's chart has,
and replaces the built-in definitions with Mizzen's. One that was edited, or whose change would start a run, is left as it is.
It deletes nothing. After an error or an interruption, run it again.`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) != 2:
				return usageError(cmd, errors.New("name the Helm release, and the folder or archive of Mizzen's chart"))
			case o.dryRun == (o.writeValues != ""):
				return usageError(cmd, errors.New("give either --dry-run or --write-values"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0], args[1]) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.dryRun, "dry-run", false, "Say what would be done, and write nothing.")
	flags.StringVar(&o.writeValues, "write-values", "", "The file to write the values for the upgrade to, once all else is done.")
	flags.StringSliceVarP(&o.valuesFiles, "values", "f", nil, "A file of values that win over those of the Helm release. May be repeated.")
	flags.StringSliceVar(&o.replace, "replace", nil, "A definition or ConfigMap, as KIND/NAME, to replace though it would be left. May be repeated.")
	return cmd
}

func (o *handoverOptions) run(cmd *cobra.Command, release, chart string) (err error) {
	request := handover.Request{Replace: o.replace}
	request.Chart, err = loader.Load(chart)
	if err != nil {
		return fmt.Errorf("reading the chart %s: %w", chart, err)
	}
	if name := request.Chart.Name(); name != "mizzen" {
		return fmt.Errorf("%s is the chart %q; name Mizzen's", chart, name)
	}
	request.Values, err = readValues(o.valuesFiles)
	if err != nil {
		return err
	}
	request.Release.Name = release
	plan, err := o.plan(cmd, request)
	if err != nil {
		return err
	}
	for _, text := range plan.Notes {
		note(cmd, "%s", text)
	}
	for _, text := range plan.Warnings {
		warn(cmd, "%s", text)
	}
	for _, text := range plan.Blockers {
		tell(cmd, report.Error, "%s", text)
	}
	if len(plan.Blockers) > 0 {
		return errors.New("nothing was changed")
	}
	return o.carryOut(cmd, plan)
}

func readValues(files []string) (all map[string]any, _ error) {
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("--values: %w", err)
		}
		values, err := loader.LoadValues(bytes.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("--values: %s: %w", file, err)
		}
		all = loader.MergeMaps(all, values)
	}
	return all, nil
}

func (o *handoverOptions) plan(cmd *cobra.Command, request handover.Request) (*handover.Plan, error) {
	o.cluster.writesNothing = o.dryRun
	objects, err := o.cluster.objects()
	if err != nil {
		return nil, err
	}
	version, err := objects.Discovery().ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("asking the cluster for its version: %w", err)
	}
	request.KubeVersion = version.GitVersion
	typed, clientErr := o.cluster.client()
	namespace, namespaceErr := o.cluster.namespace()
	if err := errors.Join(clientErr, namespaceErr); err != nil {
		return nil, err
	}
	request.Release.Namespace = namespace
	request.Applications, err = listApplications(cmd, typed)
	if err != nil {
		return nil, err
	}
	return handover.NewPlan(cmd.Context(), typed, request)
}

// carryOut writes the values last, so that an upgrade which names their file cannot follow a handover that has failed.
func (o *handoverOptions) carryOut(cmd *cobra.Command, plan *handover.Plan) error {
	for _, step := range plan.Steps {
		if !o.dryRun {
			if err := step.Do(cmd.Context()); err != nil {
				return fmt.Errorf("could not %s: %w", step.Description, err)
			}
		}
		if err := printText(cmd.OutOrStdout(), step.Description+"\n"); err != nil {
			return err
		}
	}
	var left strings.Builder
	for _, text := range plan.Left {
		fmt.Fprintln(&left, tree.OneLine(text))
	}
	if err := printText(cmd.OutOrStdout(), left.String()); err != nil {
		return err
	}
	if o.dryRun {
		note(cmd, "this was a dry run, and nothing was changed")
		return nil
	}
	// A Helm release's values can hold secrets.
	if err := os.WriteFile(o.writeValues, plan.Values, 0o600); err != nil {
		return fmt.Errorf("--write-values: %w", err)
	}
	note(cmd, "now upgrade the Helm release to the chart, with the values of %s and no others", o.writeValues)
	return nil
}
