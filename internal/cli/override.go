package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/audit"
	"mizzen.dev/mizzen/internal/plan/window"
)

func newOverrideCommand(cluster *cluster) *cobra.Command {
	var override audit.Override
	var lasts time.Duration
	cmd := cluster.takesApplication(&cobra.Command{
		Use:   "override APP --reason TEXT",
		Short: "Let an Application's present release through closed DeliveryWindows",
		Long: `It needs the verb override on each of the deliverywindows, and is recorded under your name.
It ends with the next edit of the spec, or when its time is up.`,
		Example: `  # The windows that hold it now
  mizzen override shop --reason "fix for incident 7"
  # Also one that holds a later step
  mizzen override shop --window freeze,eu-weekend --for 3h --reason "fix for incident 7"`,
	}, func(cmd *cobra.Command, t target) error {
		override.For = lasts.String()
		return runOverride(cmd, t, override)
	})
	cmd.Flags().StringVar(&override.Reason, "reason", "", "Why, for the record.")
	cmd.Flags().StringSliceVar(&override.Windows, "window", nil, "The windows. By default those that hold the Application now.")
	cmd.Flags().DurationVar(&lasts, "for", audit.DefaultOverride, "How long it lasts, up to 24h.")
	return cmd
}

func runOverride(cmd *cobra.Command, t target, override audit.Override) error {
	app, err := t.get(cmd.Context())
	if err != nil {
		return err
	}
	if len(override.Windows) == 0 {
		holding := sets.New[string]()
		for _, hold := range window.Entry.In(&app.Status).Holds {
			holding.Insert(hold.Window)
		}
		override.Windows = sets.List(holding)
		if len(holding) == 0 {
			return fmt.Errorf("no window holds %q now; name one with --window", app.Name)
		}
	}
	claim, err := override.Claim(time.Now())
	if err != nil {
		return usageError(cmd, err)
	}
	value, err := json.Marshal(override)
	if err != nil {
		return err
	}
	asking := app.DeepCopy()
	metav1.SetMetaDataAnnotation(&asking.ObjectMeta, oam.AnnotationOverride, string(value))
	// Admission takes the annotation off. A dry run shows whether it is there to do so, and leaves nothing behind if not.
	trial := asking.DeepCopy()
	if err := t.client.Patch(cmd.Context(), trial, client.MergeFrom(app), client.DryRunAll); err != nil {
		return fmt.Errorf("cannot override: %w", err)
	}
	if trial.Annotations[oam.AnnotationOverride] != "" {
		return errors.New("cannot override: Mizzen's admission webhook is off, so nothing can check your right to it; edit or delete the window instead")
	}
	if err := t.client.Patch(cmd.Context(), asking, client.MergeFrom(app)); err != nil {
		return fmt.Errorf("cannot override: %w", err)
	}
	return printText(cmd.OutOrStdout(), fmt.Sprintf("%s/%s passes DeliveryWindow %s until %s\n",
		applicationResource, app.Name, strings.Join(override.Windows, ", "), claim.Until.Format(time.RFC3339)))
}
