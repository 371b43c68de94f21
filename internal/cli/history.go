package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/reference"
)

func newHistoryCommand(cluster *cluster) *cobra.Command {
	var output string
	cmd := cluster.takesApplication(&cobra.Command{
		Use:     "history APP",
		Short:   "List an Application's revisions, with what each changed and how its run went",
		Example: "  mizzen history shop",
	}, func(cmd *cobra.Command, t target) error {
		app, err := t.get(cmd.Context())
		if err != nil {
			return err
		}
		switch revisions, err := (&inspect.Inspector{Reader: t.client}).History(cmd.Context(), app); {
		case err != nil:
			return err
		case output == formatJSON || output == formatYAML:
			return printData(cmd.OutOrStdout(), output, revisions)
		case len(revisions) == 0:
			fmt.Fprintf(cmd.ErrOrStderr(), "No revision of %q is stored.\n", app.Name)
			return nil
		default:
			return printText(cmd.OutOrStdout(), historyTable(revisions, output))
		}
	})
	outputVar(cmd, &output, formatText, formatWide, formatJSON, formatYAML)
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
