package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/tree"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/policy"
)

type confirmOptions struct {
	cluster         *cluster
	systemNamespace string
	yes             bool
}

func newConfirmCommand(cluster *cluster) *cobra.Command {
	o := &confirmOptions{cluster: cluster}
	cmd := cluster.takesApplication(&cobra.Command{
		Use:   "confirm APP",
		Short: "List an Application's deletions that wait for confirmation, and let them go ahead",
		Example: `  # Show the list, and ask
  mizzen confirm shop

  # In a script
  mizzen confirm shop --yes`,
		Long: "It annotates each listed object with " + oam.AnnotationConfirmDeletion + ", and the controller then deletes it.",
	}, o.run)
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "Do not ask.")
	systemNamespaceVar(cmd, &o.systemNamespace)
	return cmd
}

func (o *confirmOptions) run(cmd *cobra.Command, t target) error {
	held, err := heldDeletionsOf(cmd.Context(), t)
	if err != nil {
		return err
	}
	if len(held.Objects) == 0 {
		note(cmd, "no deletion of Application %s waits for confirmation", t.key)
		return nil
	}
	if err := printHeld(cmd, held); err != nil {
		return err
	}
	if !o.yes && !askYes(cmd, "Delete all that is listed? This cannot be undone. [y/N] ") {
		return errors.New("nothing was confirmed; answer y, or give --yes")
	}
	// The prompt may have been open for long. Read the list again, so that an object which the spec wants again is not left
	// annotated as confirmed.
	current, err := heldDeletionsOf(cmd.Context(), t)
	if err != nil {
		return err
	}
	if !slices.Equal(current.Objects, held.Objects) {
		return errors.New("the list has changed meanwhile, so nothing was confirmed; run the command again")
	}
	return o.confirm(cmd, held.Objects)
}

// heldDeletionsOf fails unless the list in status was computed for the current spec.
func heldDeletionsOf(ctx context.Context, t target) (policy.HeldDeletions, error) {
	app, err := t.get(ctx)
	if err != nil {
		return policy.HeldDeletions{}, err
	}
	held, cause := policy.HeldIn(&app.Status), cmp.Or(inspect.Hold(app), inspect.Staleness(app))
	// While the controller cannot act on the spec, it removes the list from status and keeps the condition.
	if len(held.Objects) == 0 && app.Status.Conditions.Get(v1beta1.ConditionDeletionHeld).Reason == v1beta1.ReasonUnconfirmed {
		cause = cmp.Or(cause, app.Status.Conditions.Get(v1beta1.ConditionReady).Message, "the controller is trying again")
	}
	if cause != "" {
		return policy.HeldDeletions{}, fmt.Errorf("the list of %q may be out of date: %s", t.key.Name, cause)
	}
	return held, nil
}

func printHeld(cmd *cobra.Command, held policy.HeldDeletions) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "CLUSTER\tKIND\tNAMESPACE\tNAME\tHELD BECAUSE")
	for _, object := range held.Objects {
		cells := []string{cmp.Or(object.Cluster, oam.LocalCluster), object.Kind, cmp.Or(object.Namespace, "<none>"), object.Name, object.Reason.Describe()}
		for i := range cells {
			cells[i] = tree.OneLine(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if held.Omitted > 0 {
		note(cmd, "%d more are held, and are listed once these have gone", held.Omitted)
	}
	return nil
}

// askYes takes the end of the input for a no.
func askYes(cmd *cobra.Command, question string) bool {
	fmt.Fprint(cmd.ErrOrStderr(), question)
	lines := bufio.NewScanner(cmd.InOrStdin())
	if !lines.Scan() {
		fmt.Fprintln(cmd.ErrOrStderr())
		return false
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(lines.Text())))
}

// confirm goes on past a failure, so that a member which is down keeps nothing else from being confirmed.
func (o *confirmOptions) confirm(cmd *cobra.Command, held []policy.HeldDeletion) error {
	objects, err := o.cluster.objects()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(held, func(object policy.HeldDeletion) bool { return object.Cluster != "" }) {
		fleet, _ := o.cluster.loadFleet(cmd.Context(), o.systemNamespace) // each of its objects then gives the error
		objects.Reach(fleet)
	}
	var failures []error
	for _, object := range held {
		ref := live.RefFrom(v1beta1.ClusterObjectReference{Cluster: object.Cluster, ObjectReference: corev1.ObjectReference{
			APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
		}})
		if err := annotateConfirmed(cmd.Context(), objects, ref, object.UID); err != nil {
			failures = append(failures, fmt.Errorf("confirming %s: %w", ref, err))
			continue
		}
		if err := printText(cmd.OutOrStdout(), tree.OneLine(ref.String())+" confirmed\n"); err != nil {
			return err
		}
	}
	return errors.Join(failures...)
}

// annotateConfirmed names the UID in the patch too, so that the server refuses it for another object of that name.
func annotateConfirmed(ctx context.Context, objects *objcache.Cluster, ref live.Ref, uid types.UID) error {
	resource, err := objects.Resource(ref)
	if err != nil {
		return err
	}
	// The patch would succeed, and be forgotten. Whoever may not read the object may still patch it.
	if object, _ := objects.Fetch(ctx, ref); object != nil && object.Unversioned {
		return errors.New("it keeps no annotations, so delete it yourself to let it go")
	}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{
		"metadata": {UID: uid, Annotations: map[string]string{oam.AnnotationConfirmDeletion: string(uid)}},
	})
	if err != nil {
		return err
	}
	_, err = resource.Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "mizzen-confirm"})
	return err
}
