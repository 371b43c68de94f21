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

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/cli/tree"
	"mizzen.dev/mizzen/internal/cue/evalpool"
)

// errReported ends a command that has already said what is wrong.
var errReported = errors.New("the input has errors")

// exitError ends a command with a code other than 1.
type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

// Main runs the process's command line, and returns its exit code.
func Main() int {
	klog.SetLogger(logr.Discard()) // the controller's parts log what a command says in its own words
	if evalpool.IsChild(os.Args[1:]) {
		return serveEvaluations(os.Args[1:])
	}
	return Execute(context.Background(), NewCommand())
}

// Execute runs the root command, reports its error, and returns the exit code.
func Execute(ctx context.Context, root *cobra.Command) int {
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if stderr := root.ErrOrStderr(); !errors.Is(err, errReported) {
		fmt.Fprintln(stderr, report.Error.Label(takesColour(stderr)), strings.TrimSpace(err.Error()))
	}
	if exit, is := errors.AsType[exitError](err); is {
		return exit.code
	}
	if cmd.Name() == "diff" || cmd.Name() == "preflight" {
		return exitFailed // even for a mistake in the flags, since 1 would say that there are differences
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
  mizzen render -f app.yaml

  # See what it would change in the cluster, and follow its rollout
  mizzen diff -f app.yaml
  kubectl apply -f app.yaml && mizzen status APP --watch`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addVersionFlag(root)
	root.SetHelpTemplate(helpTemplate)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{if .HasExample}}", "{{if false}}", 1))
	root.SetFlagErrorFunc(usageError)
	addHints(root)
	cluster := newCluster(root)
	root.AddCommand(
		newRenderCommand(cluster), newShowCommand(cluster), newConvertCommand(cluster), newVersionCommand(),
		newDiffCommand(cluster), newListCommand(cluster), newStatusCommand(cluster), newHistoryCommand(cluster),
		newWorkflowCommand(cluster), newConfirmCommand(cluster), newRollbackCommand(cluster), newOverrideCommand(cluster),
		newClusterCommand(cluster), newPreflightCommand(cluster), newHandoverCommand(cluster),
	)
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
}

// takesColour follows the NO_COLOR convention.
func takesColour(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// isTerminal reports whether w understands escape sequences.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func warn(cmd *cobra.Command, format string, args ...any) { tell(cmd, report.Warning, format, args...) }
func note(cmd *cobra.Command, format string, args ...any) { tell(cmd, report.Note, format, args...) }

func tell(cmd *cobra.Command, severity report.Severity, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), severity.Label(takesColour(cmd.ErrOrStderr())), tree.OneLine(fmt.Sprintf(format, args...)))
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
