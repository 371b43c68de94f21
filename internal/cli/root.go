// Package cli is the command line, mizzen.
//
// It follows kubectl: results go to standard output and all else to standard error, and a failure exits with 1.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mizzen.dev/mizzen/internal/cli/report"
)

// errReported ends a command that has already said what is wrong.
var errReported = errors.New("the input has errors")

// Main runs the process's command line, and returns its exit code.
func Main() int {
	root := NewCommand()
	err := root.ExecuteContext(context.Background())
	if err == nil {
		return 0
	}
	if stderr := root.ErrOrStderr(); !errors.Is(err, errReported) {
		fmt.Fprintln(stderr, report.Error.Label(takesColour(stderr)), strings.TrimSpace(err.Error()))
	}
	return 1
}

// helpTemplate puts the examples first.
const helpTemplate = `{{.Short}}
{{with .Example}}
Examples:
{{.}}
{{end}}{{with .Long}}
{{trimTrailingWhitespaces .}}
{{end}}
{{.UsageString}}`

// NewCommand returns the root command.
func NewCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mizzen",
		Short: "Work with Applications and their definitions",
		Example: `  # See what a type takes, and start from its example
  mizzen show webservice
  mizzen show webservice --example > app.yaml

  # Print the objects that it makes, with no cluster
  mizzen render -f app.yaml`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetHelpTemplate(helpTemplate)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{if .HasExample}}", "{{if false}}", 1))
	root.SetFlagErrorFunc(usageError)
	cluster := newCluster(root)
	root.AddCommand(newRenderCommand(cluster), newShowCommand(cluster), newVersionCommand())
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
}

// takesColour follows the NO_COLOR convention.
func takesColour(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// conclude prints a report. It fails if that has errors or, when strict, warnings.
func conclude(cmd *cobra.Command, r *report.Report, strict bool) error {
	r.Print(cmd.ErrOrStderr(), takesColour(cmd.ErrOrStderr()))
	switch {
	case r.Count(report.Error) > 0:
		return errReported
	case strict && r.Count(report.Warning) > 0:
		return errors.New("there are warnings, and --warnings-as-errors is set")
	}
	return nil
}
