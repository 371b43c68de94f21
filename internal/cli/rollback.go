package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/rollback"
	"mizzen.dev/mizzen/internal/plan/repair"
)

type rollbackOptions struct {
	cluster         *cluster
	systemNamespace string
	number          int64
	now             bool
	clusters        []string
}

func newRollbackCommand(cluster *cluster) *cobra.Command {
	o := &rollbackOptions{cluster: cluster}
	cmd := cluster.takesApplications(&cobra.Command{
		Use:   "rollback APP [--to-revision N] [--now [--cluster NAME]]",
		Short: "Put back the spec, publishVersion and definitions of an earlier revision, and run it",
		Example: `  # To the last revision that succeeded
  mizzen rollback shop && mizzen status shop --wait

  # To one of those that 'mizzen history shop' lists
  mizzen rollback shop --to-revision 3
  # In an emergency: only the manifests, at once
  mizzen rollback shop --now
  mizzen rollback -l team=payments --now --cluster eu-1`,
	}, o.run, o.runAll)
	cmd.Flags().BoolVar(&o.now, "now", false, "Put back only the manifests, with no step and no Job, and leave the spec alone. It holds until the next edit or restart.")
	cmd.Flags().StringSliceVar(&o.clusters, "cluster", nil, "With --now, only these clusters.")
	systemNamespaceVar(cmd, &o.systemNamespace)
	cmd.Flags().Int64Var(&o.number, "to-revision", 0, "The number of the revision. 0 means the last that succeeded, other than the present one.")
	complete(cmd, "to-revision", cluster.completeFrom(func(ctx context.Context, app *v1beta1.Application) (numbers []cobra.Completion) {
		if reader, err := cluster.client(); err == nil {
			revisions, _ := (&inspect.Inspector{Reader: reader}).History(ctx, app) // a prompt has no place for an error
			for _, r := range revisions {
				numbers = append(numbers, cobra.CompletionWithDesc(strconv.FormatInt(r.Number, 10), string(r.Result)))
			}
		}
		return numbers
	}))
	return cmd
}

func (o *rollbackOptions) runAll(cmd *cobra.Command, targets []target) error {
	if o.number != 0 {
		return usageError(cmd, errors.New("--to-revision does not go with -l, since each Application numbers its own revisions"))
	}
	return inTurn(o.run)(cmd, targets)
}

func (o *rollbackOptions) run(cmd *cobra.Command, t target) error {
	if o.number < 0 {
		return usageError(cmd, errors.New("--to-revision cannot be negative"))
	}
	if cmd.Flags().Changed("cluster") && (!o.now || len(o.clusters) == 0) {
		return usageError(cmd, errors.New("--cluster needs a name, and --now"))
	}
	inspector, err := o.cluster.inspector(o.systemNamespace)
	if err != nil {
		return err
	}
	if o.now {
		return o.runNow(cmd, t, inspector)
	}
	app, err := t.get(cmd.Context())
	if err != nil {
		return err
	}
	plan, err := rollback.Choose(cmd.Context(), inspector, app, o.number)
	if err != nil {
		return fmt.Errorf("cannot roll back %q: %w", app.Name, err)
	}
	outcome := "already has"
	if !plan.IsInPlace {
		plan.CheckMembers(cmd.Context(), inspector)
		// An interruption between the writes would leave the Application paused.
		_, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer release()
		if err := plan.Carry(cmd.Context(), t.client, t.updateStatus, conflictBackoff); err != nil {
			return fmt.Errorf("rolling back %q: %w", app.Name, err)
		}
		outcome = "rolled back to"
	}
	for _, warning := range plan.Warnings {
		warn(cmd, "%s", warning)
	}
	return printText(cmd.OutOrStdout(), fmt.Sprintf("%s/%s %s revision %d\n", applicationResource, app.Name, outcome, plan.To.Ref.Revision))
}

// runNow takes one write, to status.
func (o *rollbackOptions) runNow(cmd *cobra.Command, t target, inspector *inspect.Inspector) error {
	var request repair.Instant
	err := retry.RetryOnConflict(conflictBackoff, func() error {
		app, err := t.get(cmd.Context())
		if err != nil {
			return err
		}
		to, err := rollback.ChooseInstant(cmd.Context(), inspector, app, o.number, o.clusters)
		if err != nil {
			return err
		}
		before := app.DeepCopy()
		repair.RequestInstant(app, to.Ref.Name, o.clusters, metav1.Now())
		request, _ = repair.InstantIn(&app.Status)
		return t.updateStatus(cmd.Context(), before, app)
	})
	if err != nil {
		return fmt.Errorf("cannot roll back %q: %w", t.key.Name, err)
	}
	answer := awaitRollback(cmd.Context(), t)
	switch answer.Status {
	case corev1.ConditionFalse:
		return fmt.Errorf("the run of %q has ended, but the controller refuses the rollback: %s", t.key.Name, answer.Message)
	case corev1.ConditionTrue:
		return printText(cmd.OutOrStdout(), fmt.Sprintf("%s/%s rolled back %s; this holds until the next edit or restart\n", applicationResource, t.key.Name, request))
	default:
		return exitError{exitTimeout, fmt.Errorf("the rollback of %q %s is requested, but no controller has answered within %s; it follows when one does", t.key.Name, request, answerTimeout)}
	}
}

// answerTimeout covers the election of a new leader.
const answerTimeout = 30 * time.Second

// awaitRollback returns the condition by which the controller accepts or refuses an instant rollback. It is empty after a time-out.
func awaitRollback(ctx context.Context, t target) v1beta1.Condition {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	for ctx.Err() == nil {
		app, err := t.get(ctx)
		if err != nil {
			app = &v1beta1.Application{}
		}
		if answer := app.Status.Conditions.Get(v1beta1.ConditionRolledBack); answer.Status != "" && answer.Reason != v1beta1.ReasonWorkflowFailed {
			return answer
		}
		t.awaitChange(ctx, app)
	}
	return v1beta1.Condition{}
}
