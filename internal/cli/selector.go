package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// takesApplications is takesApplication for a command that also takes -l in place of the name. runAll gets what that selects.
func (c *cluster) takesApplications(cmd *cobra.Command, run func(*cobra.Command, target) error, runAll func(*cobra.Command, []target) error) *cobra.Command {
	var selector string
	c.takesApplication(cmd, run)
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "In place of APP, the Applications of the namespace that have these labels.")
	checkOne, runOne := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case !cmd.Flags().Changed("selector"):
			return checkOne(cmd, args)
		case len(args) > 0:
			return usageError(cmd, errors.New("give either an Application or -l"))
		case strings.TrimSpace(selector) == "": // as from a variable that is not set
			return usageError(cmd, errors.New("-l is empty, and would select every Application"))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return runOne(cmd, args)
		}
		wanted, err := labels.Parse(selector)
		if err != nil {
			return usageError(cmd, fmt.Errorf("-l: %w", err))
		}
		targets, err := c.selected(cmd.Context(), wanted)
		if err != nil {
			return err
		}
		return runAll(cmd, targets)
	}
	return cmd
}

// selected fails if there is none, so that a mistyped label does not pass for success.
func (c *cluster) selected(ctx context.Context, selector labels.Selector) (targets []target, err error) {
	t, err := c.target("")
	if err != nil {
		return nil, err
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("ApplicationList"))
	if err := t.client.List(ctx, list, client.InNamespace(t.key.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, explainMissingAPI(err)
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("no Application in namespace %s has the labels %s", t.key.Namespace, selector)
	}
	for _, app := range list.Items {
		t.key.Name = app.Name
		targets = append(targets, t)
	}
	return targets, nil
}

// inTurn runs a command for each target. One that fails does not keep it from the others.
func inTurn(run func(*cobra.Command, target) error) func(*cobra.Command, []target) error {
	return func(cmd *cobra.Command, targets []target) error {
		var errs []error
		for _, t := range targets {
			errs = append(errs, run(cmd, t))
		}
		return errors.Join(errs...)
	}
}
