package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/internal/cli/members"
)

type joinOptions struct {
	cluster                  *cluster
	systemNamespace, context string
	labels                   []string
	overrides                members.Overrides
	joining                  members.JoinRequest
}

func newJoinCommand(cluster *cluster) *cobra.Command {
	o := &joinOptions{cluster: cluster}
	cmd := &cobra.Command{
		Use:   "join KUBECONFIG",
		Short: "Make the cluster of a kubeconfig a member, or give a member new credentials",
		Example: `  mizzen cluster join eu.kubeconfig --name eu --labels stage=production,region=eu

  # From standard input, where the controller knows the cluster by another address
  kind get kubeconfig --name eu | mizzen cluster join - --name eu --endpoint https://eu-control-plane:6443

  # New credentials; the labels stay
  mizzen cluster join eu.kubeconfig --name eu --replace`,
		Long: `The address and the token or client certificate are copied into a Secret in the hub cluster, which --kubeconfig
and --context choose as usual. Exec plugins and auth providers are neither run nor stored: use --token-file with those.`,
		Args: needsArguments(1, 1, "name the member's kubeconfig file, or - for standard input"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	systemNamespaceVar(cmd, &o.systemNamespace)
	flags := cmd.Flags()
	flags.StringVar(&o.context, "from-context", "", "The context of KUBECONFIG to join, in place of its current one.")
	flags.StringVar(&o.joining.Name, "name", "", "What Applications call the cluster. The default is its name in KUBECONFIG.")
	flags.StringVar(&o.joining.Alias, "alias", "", "A name for people.")
	flags.StringSliceVar(&o.labels, "labels", nil, "Labels for topology policies, as in stage=production,region=eu. May be repeated.")
	flags.StringVar(&o.overrides.Endpoint, "endpoint", "", "The address at which the controller reaches the cluster, if it is not that of KUBECONFIG.")
	flags.StringVar(&o.overrides.ServerName, "tls-server-name", "", "The name to expect in the cluster's certificate, if it is not that of the address.")
	flags.StringVar(&o.overrides.TokenFile, "token-file", "", "A file with a token to store in place of the credentials of KUBECONFIG.")
	flags.BoolVar(&o.joining.Replace, "replace", false, "Give an existing member these credentials.")
	flags.BoolVar(&o.joining.Move, "move", false, "With --replace: also give it another address, since it is still the same cluster.")
	flags.BoolVar(&o.joining.SkipCheck, "skip-check", false, "Do not ask the cluster, which cannot be reached from here.")
	return cmd
}

func (o *joinOptions) run(cmd *cobra.Command, path string) error {
	j := o.joining
	edit, err := members.ParseLabels(o.labels)
	switch {
	case err != nil:
		return usageError(cmd, fmt.Errorf("--labels: %w", err))
	case len(edit.Remove) > 0:
		return usageError(cmd, errors.New("--labels only sets labels; 'mizzen cluster label' removes them"))
	case j.Move && !j.Replace:
		return usageError(cmd, errors.New("--move needs --replace"))
	case j.Name == "" && cmd.Flags().Changed("name"):
		return usageError(cmd, errors.New("--name is empty"))
	case j.Name == "" && cmd.Flags().Changed("namespace"): // in 'vela cluster join', -n is the name
		return usageError(cmd, errors.New("-n is a namespace, and a cluster has none; name the cluster with --name"))
	}
	kubeconfig, err := members.ReadKubeconfig(path, cmd.InOrStdin(), o.context)
	if err != nil {
		return err
	}
	j.Name, j.Labels = cmp.Or(j.Name, kubeconfig.ClusterName), edit.Set
	if err := members.CheckName(j.Name); err != nil {
		return fmt.Errorf("%w; choose a name with --name", err)
	}
	j.Access, err = kubeconfig.Access(o.overrides)
	if err != nil {
		return err
	}
	registry, err := o.cluster.registry(cmd, o.systemNamespace)
	if err != nil {
		return err
	}
	outcome, err := registry.Join(cmd.Context(), j)
	if err != nil {
		return err
	}
	for _, warning := range j.Access.Warnings {
		warn(cmd, "%s", warning)
	}
	if j.Access.IsLoopback() && o.overrides.Endpoint == "" {
		note(cmd, "the address is on loopback, which a controller in a pod cannot reach; --endpoint stores another")
	}
	return printOutcome(cmd, j.Name, outcome)
}
