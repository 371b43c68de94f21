package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/reference"
	"mizzen.dev/mizzen/internal/cli/tree"
	"mizzen.dev/mizzen/internal/plan/audit"
)

func newHistoryCommand(cluster *cluster) *cobra.Command {
	var output string
	var withDiffs bool
	cmd := cluster.takesApplication(&cobra.Command{
		Use:     "history APP",
		Short:   "List an Application's revisions, and who edited, approved, overrode and rolled back",
		Example: "  mizzen history shop\n  mizzen history shop --diff",
	}, func(cmd *cobra.Command, t target) error {
		app, err := t.get(cmd.Context())
		if err != nil {
			return err
		}
		revisions, err := (&inspect.Inspector{Reader: t.client}).History(cmd.Context(), app)
		if err == nil && withDiffs {
			err = addDiffs(revisions)
		}
		switch acts := inspect.ActsOf(app); {
		case err != nil:
			return err
		case output == formatJSON || output == formatYAML:
			return printData(cmd.OutOrStdout(), output, revisions)
		case len(revisions) == 0:
			fmt.Fprintf(cmd.ErrOrStderr(), "No revision of %q is stored.\n", app.Name)
			return printText(cmd.OutOrStdout(), actsTable(acts, output))
		default:
			return printText(cmd.OutOrStdout(), historyTable(revisions, output)+actsTable(acts, output)+diffsText(revisions))
		}
	})
	outputVar(cmd, &output, formatText, formatWide, formatJSON, formatYAML)
	cmd.Flags().BoolVar(&withDiffs, "diff", false, "Also show how each revision's spec differs from that of the one before it.")
	return cmd
}

func historyTable(revisions []inspect.Release, format string) string {
	rows := [][]string{{"REVISION", "PUBLISH-VERSION", "RESULT", "AGE", "CHANGES", "MESSAGE"}}
	for _, r := range revisions {
		number := strconv.FormatInt(r.Number, 10)
		if r.Current {
			number += " (current)"
		}
		rows = append(rows, []string{
			number, orNone(r.PublishVersion), string(r.Result), age(r.Created), orNone(cell(strings.Join(r.Changes, ", "), format)), cell(r.Message, format),
		})
	}
	return reference.Table(rows)
}

func actsTable(acts []audit.Act, format string) string {
	if len(acts) == 0 {
		return ""
	}
	rows := [][]string{{"TIME", "REVISION", "WHO", "WHAT"}}
	for _, act := range acts {
		var number string
		if act.Revision > 0 {
			number = strconv.FormatInt(act.Revision, 10)
		}
		rows = append(rows, []string{act.Time.UTC().Format(time.RFC3339), orNone(number), tree.OneLine(act.Who()), cell(act.What(), format)})
	}
	return "\n" + reference.Table(rows)
}

func addDiffs(revisions []inspect.Release) (err error) {
	for i := 1; i < len(revisions) && err == nil; i++ {
		if before, after := revisions[i-1].Revision, revisions[i].Revision; before != nil && after != nil {
			revisions[i].Diff, err = diff.OfSpecs(before, after)
		}
	}
	return err
}

func diffsText(revisions []inspect.Release) (text string) {
	for _, r := range revisions {
		if r.Diff != "" {
			text += "\n" + r.Diff
		}
	}
	return text
}
