// Package app is the wiring of mizzen-core: it reads the settings, and hands each part the plain values that it needs.
package app

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/term"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/evalpool"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/process/version"
	"mizzen.dev/mizzen/options"
)

// NewCommand returns the mizzen-core command. It runs until its context ends, and reports its own errors.
func NewCommand() *cobra.Command {
	o := options.New()
	cmd := &cobra.Command{
		Use: "mizzen-core",
		Long: "mizzen-core delivers Applications of the core.oam.dev API and keeps them as declared.\n" +
			"It takes the flags and feature gates of KubeVela's vela-core.\n\n" +
			"  mizzen-core --kubeconfig ~/.kube/config --dev-logs\n" +
			"  mizzen-core --enable-leader-election --feature-gates=ZstdResourceTracker=true",
		// Cobra would stop at the first bad value, and skip unknown flags in silence.
		DisableFlagParsing: true,
		SilenceUsage:       true,
		RunE:               func(cmd *cobra.Command, args []string) error { return execute(cmd, o, args) },
	}
	for _, fs := range o.FlagSets().FlagSets {
		cmd.Flags().AddFlagSet(fs)
	}
	columns, _, _ := term.TerminalSize(cmd.OutOrStdout()) // 0, for no wrapping, when this is not a terminal
	cliflag.SetUsageAndHelpFunc(cmd, o.FlagSets(), columns)
	return cmd
}

func execute(cmd *cobra.Command, o *options.Options, args []string) error {
	if evalpool.IsChild(args) {
		return evalpool.Serve(args, cueeval.NewDirect(), helm.Evaluate)
	}
	err := o.Parse(args)
	switch {
	case o.Help:
		return cmd.Help()
	case o.Version:
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "mizzen-core %s (commit %s, %s)\n", version.Version, version.Commit, runtime.Version())
		return err
	case err != nil:
		return fmt.Errorf("the command line is not valid:\n%w", err)
	}

	cmd.SilenceErrors = true // From here on errors are log lines, in the format that the user chose.
	defer klog.Flush()
	if err := run(cmd.Context(), o); err != nil {
		klog.ErrorS(err, "Exiting")
		return err
	}
	klog.InfoS("Stopped")
	return nil
}
