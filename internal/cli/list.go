package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/reference"
	"mizzen.dev/mizzen/internal/cli/tree"
)

const (
	concurrentReads = 8
	listPageItems   = 500
	// cellWidth is where a table cuts free text, unless it is wide.
	cellWidth = 80
)

type listOptions struct {
	cluster         *cluster
	systemNamespace string
	output          string
	selector        string
	everywhere      bool
}

func newListCommand(cluster *cluster) *cobra.Command {
	o := &listOptions{cluster: cluster}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List Applications, with their state and whether their definitions have moved on",
		Example: `  mizzen list
  mizzen list -A -l team=shop -o wide`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	outputVar(cmd, &o.output, formatText, formatWide, formatJSON, formatYAML, formatName)
	systemNamespaceVar(cmd, &o.systemNamespace)
	cmd.Flags().BoolVarP(&o.everywhere, "all-namespaces", "A", false, "List those of every namespace.")
	cmd.Flags().StringVarP(&o.selector, "selector", "l", "", "List only those whose labels match, as in team=shop,tier!=test.")
	return cmd
}

func (o *listOptions) run(cmd *cobra.Command) error {
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return usageError(cmd, fmt.Errorf("--selector: %w", err))
	}
	inspector, err := o.cluster.inspector(o.systemNamespace)
	if err != nil {
		return err
	}
	namespace, place := metav1.NamespaceAll, "any namespace"
	if !o.everywhere {
		namespace, err = o.cluster.namespace()
		if err != nil {
			return err
		}
		place = "namespace " + namespace
	}
	apps, err := listApplications(cmd, inspector.Reader, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return err
	}
	if o.output == formatName {
		var text strings.Builder
		for _, app := range apps {
			fmt.Fprintf(&text, "%s/%s\n", applicationResource, app.Name)
		}
		return printText(cmd.OutOrStdout(), text.String())
	}
	summaries := make([]inspect.Summary, len(apps))
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	for i := range apps {
		group.Go(func() error {
			summaries[i] = inspector.Summarize(cmd.Context(), &apps[i])
			return nil
		})
	}
	_ = group.Wait() // no call returns an error
	switch {
	case o.output == formatJSON || o.output == formatYAML:
		return printData(cmd.OutOrStdout(), o.output, summaries)
	case len(apps) == 0:
		fmt.Fprintf(cmd.ErrOrStderr(), "No Applications found in %s.\n", place)
		return nil
	}
	return printText(cmd.OutOrStdout(), o.table(summaries))
}

// listApplications reads page by page, and sorts by namespace and name.
func listApplications(cmd *cobra.Command, reader client.Reader, options ...client.ListOption) (apps []v1beta1.Application, err error) {
	for next, more := "", true; more; more = next != "" {
		var page v1beta1.ApplicationList
		if err := reader.List(cmd.Context(), &page, append(slices.Clip(options), client.Limit(listPageItems), client.Continue(next))...); err != nil {
			return nil, explainMissingAPI(err)
		}
		apps, next = append(apps, page.Items...), page.Continue
	}
	slices.SortFunc(apps, func(a, b v1beta1.Application) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return apps, nil
}

func (o *listOptions) table(summaries []inspect.Summary) string {
	rows := [][]string{{"NAMESPACE", "NAME", "STATE", "HEALTHY", "REVISION", "DEFINITIONS", "CLUSTERS", "SHARD", "AGE", "PUBLISH-VERSION", "CAUSE"}}
	shown := map[string]bool{"NAMESPACE": o.everywhere, "PUBLISH-VERSION": o.output == formatWide, "CLUSTERS": false, "SHARD": false}
	for _, s := range summaries {
		shown["CLUSTERS"], shown["SHARD"] = shown["CLUSTERS"] || len(inspect.MembersAmong(s.Clusters)) > 0, shown["SHARD"] || s.Shard != ""
		cause := s.Cause
		if cause == "" && len(s.Warnings) > 0 {
			cause = s.Warnings[0]
		}
		rows = append(rows, []string{
			s.Namespace, s.Name, string(s.State), fmt.Sprintf("%d/%d", s.Healthy, s.Placed), orNone(s.Revision), string(s.Definitions),
			namesCell(s.Clusters, o.output), orNone(s.Shard), age(s.Created), orNone(s.PublishVersion), cell(cause, o.output),
		})
	}
	return reference.Table(withColumns(rows, shown))
}

// withColumns drops the columns whose heading is false in shown.
func withColumns(rows [][]string, shown map[string]bool) [][]string {
	for column, heading := range slices.Backward(slices.Clone(rows[0])) {
		if show, optional := shown[heading]; optional && !show {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	return rows
}

func age(since metav1.Time) string { return duration.HumanDuration(time.Since(since.Time)) }

func orNone(text string) string { return cmp.Or(tree.OneLine(text), "<none>") }

func cell(text, format string) string {
	line := []rune(tree.OneLine(text))
	if format == formatWide || len(line) <= cellWidth {
		return string(line)
	}
	return string(line[:cellWidth-3]) + "..."
}
