package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/internal/cli/members"
)

// clusterResource is what -o name puts before a cluster's name.
const clusterResource = "cluster/"

func newClusterCommand(cluster *cluster) *cobra.Command {
	parent := &cobra.Command{
		Use:   "cluster",
		Short: "Join, list, label or detach member clusters",
		Example: `  mizzen cluster join eu.kubeconfig --name eu --labels stage=production
  mizzen cluster list`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	parent.AddCommand(newJoinCommand(cluster), newClusterListCommand(cluster), newLabelCommand(cluster), newDetachCommand(cluster))
	return parent
}

// takesMember gives a command a member as its first argument, with completion.
func (c *cluster) takesMember(cmd *cobra.Command, run func(r *members.Registry, name string, rest []string) error) *cobra.Command {
	var systemNamespace string
	systemNamespaceVar(cmd, &systemNamespace)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		c.useShortTimeout()
		if registry, err := c.registry(cmd, systemNamespace); err == nil && len(args) == 0 {
			names = registry.Names(cmd.Context())
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := strings.TrimPrefix(args[0], clusterResource)
		if err := members.CheckName(name); err != nil {
			return err
		}
		registry, err := c.registry(cmd, systemNamespace)
		if err != nil {
			return err
		}
		return run(registry, name, args[1:])
	}
	return cmd
}

// needsArguments says what is wanted unless there are between least and most. A negative most means any number.
func needsArguments(least, most int, wanted string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usageError(cmd, errors.New(wanted))
		}
		return nil
	}
}

func printOutcome(cmd *cobra.Command, name string, outcome members.Outcome) error {
	return printText(cmd.OutOrStdout(), fmt.Sprintf("%s%s %s\n", clusterResource, name, outcome))
}

func newLabelCommand(cluster *cluster) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "label CLUSTER KEY=VALUE... KEY-...",
		Short: "Set or remove the labels by which topology policies choose a member",
		Example: `  # Set two labels, and remove a third
  mizzen cluster label eu stage=production region=eu canary-`,
		Args: needsArguments(2, -1, "name a cluster, and at least one KEY=VALUE or KEY-"),
	}
	return cluster.takesMember(cmd, func(registry *members.Registry, name string, words []string) error {
		edit, err := members.ParseLabels(words)
		if err != nil {
			return usageError(cmd, err)
		}
		switch changed, err := registry.Label(cmd.Context(), name, edit); {
		case err != nil:
			return err
		case changed:
			return printOutcome(cmd, name, members.Updated)
		}
		return printOutcome(cmd, name, members.Unchanged)
	})
}

func newDetachCommand(cluster *cluster) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "detach CLUSTER [--abandon]",
		Short: "Remove a member from the fleet; nothing on it is deleted",
		Example: `  # One that no Application uses
  mizzen cluster detach eu

  # One that is lost for good
  mizzen cluster detach eu --abandon`,
		Long: `With --abandon, the objects that Applications have there are listed in ConfigMaps of the system namespace, and the
controller forgets them. That also works once the cluster's Secret is gone, and can be repeated after a failure.`,
		Args: needsArguments(1, 1, "name one cluster"),
	}
	abandon := cmd.Flags().Bool("abandon", false, "Detach it although it is in use, and record what is left there.")
	return cluster.takesMember(cmd, func(registry *members.Registry, name string, _ []string) (err error) {
		var left members.Abandonment
		if *abandon {
			left, err = registry.Abandon(cmd.Context(), name)
		} else {
			err = registry.Detach(cmd.Context(), name)
		}
		switch {
		case err != nil:
			return err
		case len(left.Records) == 0:
			return printOutcome(cmd, name, members.Detached)
		}
		warn(cmd, "objects of these Applications are left there: %s", strings.Join(left.Applications, ", "))
		note(cmd, "to see them: kubectl get configmap -n %s -o yaml %s", registry.Namespace, strings.Join(left.Records, " "))
		return printOutcome(cmd, name, members.Abandoned)
	})
}
