package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

// addHints registers hidden commands that users of kubectl and vela try first. Each fails, and names the command to use
// instead.
func addHints(root *cobra.Command) {
	const apply = "kubectl apply -f FILE"
	instead := map[string]string{
		"apply": apply, "up": apply, "delete": "kubectl delete application APP",
		"logs": "kubectl logs -l app.oam.dev/name=APP", "dry-run": "mizzen render -f FILE",
		"def": "mizzen convert -f FILE | kubectl apply -f -", "get": "mizzen list", "describe": "mizzen status APP",
	}
	for _, s := range workflowActions {
		instead[s.verb] = "mizzen workflow " + s.verb + " APP"
	}
	for name, command := range instead {
		root.AddCommand(&cobra.Command{
			Use: name, Hidden: true, DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				return fmt.Errorf("unknown command %q; use '%s'", name, command)
			},
		})
	}
}
