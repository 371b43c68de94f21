package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/rollback"
)

type rollbackOptions struct {
	cluster         *cluster
	systemNamespace string
	number          int64
}

func newRollbackCommand(cluster *cluster) *cobra.Command {
	o := &rollbackOptions{cluster: cluster}
	cmd := cluster.takesApplication(&cobra.Command{
		Use:   "rollback APP [--to-revision N]",
		Short: "Put back the spec, publishVersion and definitions of an earlier revision, and run it",
		Example: `  # To the last revision that succeeded
  mizzen rollback shop && mizzen status shop --wait

  # To one of those that 'mizzen history shop' lists
  mizzen rollback shop --to-revision 3`,
	}, o.run)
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

func (o *rollbackOptions) run(cmd *cobra.Command, t target) error {
	if o.number < 0 {
		return usageError(cmd, errors.New("--to-revision cannot be negative"))
	}
	inspector, err := o.cluster.inspector(o.systemNamespace)
	if err != nil {
		return err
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
		if err := plan.Carry(cmd.Context(), t.client, conflictBackoff); err != nil {
			return fmt.Errorf("rolling back %q: %w", app.Name, err)
		}
		outcome = "rolled back to"
	}
	for _, warning := range plan.Warnings {
		warn(cmd, "%s", warning)
	}
	return printText(cmd.OutOrStdout(), fmt.Sprintf("%s/%s %s revision %d\n", applicationResource, app.Name, outcome, plan.To.Ref.Revision))
}
