package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// conflictBackoff outlasts a controller that writes status at every step of a long run.
var conflictBackoff = wait.Backoff{Steps: 20, Duration: 10 * time.Millisecond, Factor: 1.3, Jitter: 0.5}

// errSuperseded keeps an edit from going to a run that the controller is about to replace, and so from being lost.
var errSuperseded = errors.New("status is not of the run that comes next")

// workflowAction is one subcommand of mizzen workflow: an edit of the run in status.
type workflowAction struct {
	verb, done, short, example string
	// stepUsage is empty if there is no --step.
	stepUsage string
	// edit changes the Application's status, and may return a remark for the user.
	edit func(ctx context.Context, t target, app *v1beta1.Application, step string) (remark string, err error)
}

var workflowActions = []workflowAction{
	{
		verb: "suspend", done: "suspended", short: "Hold an Application's workflow until it is resumed",
		example: "  mizzen workflow suspend shop", stepUsage: "Mark only this step as suspended.",
		edit: func(_ context.Context, _ target, app *v1beta1.Application, step string) (string, error) {
			return "", workflow.Suspend(app.Status.Workflow, step)
		},
	},
	{
		verb: "resume", done: "resumed", short: "Let a suspended workflow go on",
		example: "  mizzen workflow resume shop\n  mizzen workflow resume shop --step approve-eu\n  mizzen workflow resume -l train=weekly", stepUsage: "Resume only this step.",
		edit: func(_ context.Context, _ target, app *v1beta1.Application, step string) (string, error) {
			return "", workflow.Resume(app.Status.Workflow, step)
		},
	},
	{
		verb: "terminate", done: "terminated", short: "End a workflow where it is; what it has applied stays",
		example: "  mizzen workflow terminate shop",
		edit: func(_ context.Context, _ target, app *v1beta1.Application, _ string) (string, error) {
			return "", workflow.Terminate(app.Status.Workflow)
		},
	},
	{
		verb: "restart", done: "restarted", short: "Run a workflow again, from its start or from one step", edit: restartRun,
		example: "  mizzen workflow restart shop\n  mizzen workflow restart shop --step migrate", stepUsage: "Run again only this step and those after it.",
	},
}

func newWorkflowCommand(cluster *cluster) *cobra.Command {
	parent := &cobra.Command{
		Use:     "workflow",
		Short:   "Suspend, resume, terminate or restart an Application's workflow",
		Example: "  mizzen workflow resume shop && mizzen status shop --wait",
		// Without these, a misspelt verb would print the help and exit with 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, s := range workflowActions {
		var step string
		run := func(cmd *cobra.Command, t target) error {
			if step == "" && cmd.Flags().Changed("step") {
				return usageError(cmd, errors.New("--step is empty"))
			}
			return s.run(cmd, t, step)
		}
		cmd := cluster.takesApplications(&cobra.Command{Use: s.verb + " APP", Short: s.short, Example: s.example}, run, inTurn(run))
		if s.stepUsage != "" {
			cmd.Flags().StringVar(&step, "step", "", s.stepUsage)
			complete(cmd, "step", cluster.completeFrom(func(_ context.Context, app *v1beta1.Application) []cobra.Completion {
				return slices.Sorted(maps.Keys(workflow.States(app.Status.Workflow)))
			}))
		}
		parent.AddCommand(cmd)
	}
	return parent
}

// run edits the version that it read, and starts again if someone else has written in the meantime.
func (s workflowAction) run(cmd *cobra.Command, t target, step string) error {
	var first *v1beta1.Application
	var remark string
	outcome := s.done
	isTransient := func(err error) bool { return apierrors.IsConflict(err) || errors.Is(err, errSuperseded) }
	err := retry.OnError(conflictBackoff, isTransient, func() error {
		app, err := t.get(cmd.Context())
		if err != nil {
			return err
		}
		if cause := inspect.Staleness(app); cause != "" && (s.verb != "restart" || step != "") {
			return fmt.Errorf("%w: %s", errSuperseded, cause)
		}
		before := app.DeepCopy()
		if first == nil {
			first = before
		}
		switch {
		case !app.DeletionTimestamp.IsZero():
			return errors.New("it is being deleted")
		case app.UID != first.UID || runKeyOf(app) != runKeyOf(first):
			return errors.New("another run has started meanwhile; look at it and try again")
		}
		remark, err = s.edit(cmd.Context(), t, app, step)
		if err != nil {
			return err
		}
		if equality.Semantic.DeepEqual(before.Status, app.Status) {
			outcome = "unchanged"
			return nil
		}
		return t.updateStatus(cmd.Context(), before, app)
	})
	if err != nil {
		return fmt.Errorf("cannot %s %q: %w", s.verb, t.key.Name, err)
	}
	if remark != "" {
		note(cmd, "%s", remark)
	}
	if hold := inspect.Hold(first); hold != "" {
		warn(cmd, "nothing happens while %s", hold)
	}
	return printText(cmd.OutOrStdout(), fmt.Sprintf("%s/%s %s\n", applicationResource, t.key.Name, outcome))
}

func runKeyOf(app *v1beta1.Application) string {
	if app.Status.Workflow == nil {
		return ""
	}
	return app.Status.Workflow.AppRevision
}

func restartRun(ctx context.Context, t target, app *v1beta1.Application, step string) (remark string, err error) {
	switch {
	case step == "":
		app.Status.Workflow = nil
		return "", nil
	case revision.IsRolledBack(&app.Status) || repair.HoldsRuns(app):
		return "", errors.New("the run was rolled back, so it can only start from its beginning; leave out --step")
	case app.Status.Workflow == nil:
		return "", workflow.ErrNoRun
	}
	latest, err := (&inspect.Inspector{Reader: t.client}).Latest(ctx, app)
	if err != nil {
		return "", err
	}
	if latest == nil {
		return "", errors.New("its revision is not stored, so the order of its steps is unknown; leave out --step")
	}
	plan, err := workflow.Build(latest.Snapshot)
	if err != nil {
		return "", err
	}
	again, err := plan.RestartFrom(app.Status.Workflow, step, metav1.Now())
	return "these steps run again: " + strings.Join(again, ", "), err
}
