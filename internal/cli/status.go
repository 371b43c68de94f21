package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/tree"
)

const (
	exitTimeout = 2
	// invalidGrace lets a definition that was applied together with the Application reach the controller.
	invalidGrace = 3 * time.Second
	clearScreen  = "\x1b[H\x1b[2J"
)

type statusOptions struct {
	cluster         *cluster
	systemNamespace string
	output          string
	watch, wait     bool
	timeout         time.Duration

	// shown is the last status that was printed, and lastProgress the last line of progress.
	shown, lastProgress string
}

func newStatusCommand(cluster *cluster) *cobra.Command {
	o := &statusOptions{cluster: cluster}
	cmd := cluster.takesApplications(&cobra.Command{
		Use:   "status APP",
		Short: "Show an Application's steps, components and objects, and what it waits for",
		Example: `  # Now, and as it changes
  mizzen status shop
  mizzen status shop --watch

  # In a pipeline
  kubectl apply -f app.yaml && mizzen status shop --wait --timeout 10m
  mizzen status -l train=weekly --wait`,
		Long: `With --wait the exit code is 0 once the present generation and publishVersion is deployed and healthy,
1 if it fails or cannot start, and 2 if the time runs out. With -l it is 0 once all are, and 1 as soon as one fails.`,
	}, o.run, o.waitForAll)
	outputVar(cmd, &o.output, formatText, formatJSON, formatYAML)
	systemNamespaceVar(cmd, &o.systemNamespace)
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "Show the status again whenever it changes.")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "Wait until the Application is ready or has failed, and say which by the exit code.")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 5*time.Minute, "How long --wait waits. 0 waits forever.")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command, t target) error {
	if cmd.Flags().Changed("timeout") && !o.wait || o.timeout < 0 {
		return usageError(cmd, errors.New("--timeout needs --wait, and cannot be negative"))
	}
	// The first read is outside the time limit, so that there is always a status to report.
	app, status, err := o.read(cmd.Context(), t)
	if err != nil {
		return err
	}
	if !o.watch && !o.wait {
		return o.show(cmd, status)
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	if o.wait && o.timeout > 0 {
		defer time.AfterFunc(o.timeout, cancel).Stop()
	}
	for lastValid := time.Now(); ctx.Err() == nil; {
		if err := o.progress(cmd, status); err != nil {
			return err
		}
		if ended := hasEnded(status.State, &lastValid); o.wait && ended {
			break
		}
		t.awaitChange(ctx, app)
		nextApp, next, err := o.read(ctx, t)
		switch _, absent := errors.AsType[absentError](err); {
		case ctx.Err() != nil:
		case absent || err == nil && nextApp.UID != app.UID:
			return o.deleted(cmd, t)
		case err != nil:
			warn(cmd, "trying again: %v", err)
		default:
			app, status = nextApp, next
		}
	}
	return o.conclude(cmd, status)
}

// hasEnded reports whether --wait is over. It keeps in lastValid when the state was last not Invalid.
func hasEnded(state inspect.State, lastValid *time.Time) bool {
	if state != inspect.Invalid {
		*lastValid = time.Now()
	}
	mayBecomeValid := state == inspect.Invalid && time.Since(*lastValid) <= invalidGrace
	return state == inspect.Ready || state.IsHopeless() && !mayBecomeValid
}

func (o *statusOptions) read(ctx context.Context, t target) (*v1beta1.Application, *inspect.Status, error) {
	app, err := t.get(ctx)
	if err != nil {
		return nil, nil, err
	}
	inspector, err := o.cluster.inspector(o.systemNamespace)
	if err != nil {
		return nil, nil, err
	}
	return app, inspector.Status(ctx, app), nil
}

// progress prints the whole status under --watch. Otherwise it prints one line to standard error, and leaves standard output
// for the final status.
func (o *statusOptions) progress(cmd *cobra.Command, status *inspect.Status) error {
	if o.watch {
		return o.show(cmd, status)
	}
	if line := tree.OneLine(fmt.Sprintf("%s: %s", status.State, status.Cause)); line != o.lastProgress && status.State != inspect.Ready && !status.State.IsHopeless() {
		o.lastProgress = line
		fmt.Fprintln(cmd.ErrOrStderr(), line)
	}
	return nil
}

// show prints a status unless it is the one that was last printed.
func (o *statusOptions) show(cmd *cobra.Command, status *inspect.Status) error {
	out := cmd.OutOrStdout()
	var text bytes.Buffer
	if o.output == formatText {
		text.WriteString(status.Text(tree.Painter(takesColour(out))))
	} else if err := printData(&text, o.output, status); err != nil {
		return err
	}
	var lead string
	switch {
	case text.String() == o.shown:
		return nil
	case o.watch && o.output == formatText && isTerminal(out):
		lead = clearScreen
	case o.shown != "" && o.output == formatText:
		lead = "\n"
	case o.shown != "" && o.output == formatYAML:
		lead = "---\n"
	}
	o.shown = text.String()
	return printText(out, lead+o.shown)
}

func (o *statusOptions) deleted(cmd *cobra.Command, t target) error {
	err := fmt.Errorf("the Application %q was deleted", t.key.Name)
	if o.wait {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), err)
	return nil
}

func (o *statusOptions) conclude(cmd *cobra.Command, status *inspect.Status) error {
	switch err := o.show(cmd, status); {
	case err != nil || !o.wait || status.State == inspect.Ready:
		return err
	case status.State.IsHopeless():
		return fmt.Errorf("%s: %s", status.State, tree.OneLine(status.Cause))
	}
	return exitError{exitTimeout, fmt.Errorf("still %s after %s: %s", status.State, o.timeout, tree.OneLine(status.Cause))}
}
