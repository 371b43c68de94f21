package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/internal/process/version"
)

type buildInfo struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func thisBuild() buildInfo {
	return buildInfo{version.Version, version.Commit, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
}

func (b buildInfo) String() string {
	return fmt.Sprintf("%s (commit %s, %s, %s)", b.Version, b.Commit, b.Go, b.Platform)
}

// addVersionFlag makes `mizzen --version` say what `mizzen version` does.
func addVersionFlag(root *cobra.Command) {
	root.Version = thisBuild().String()
	root.Flags().Bool("version", false, "Print the version and exit.") // cobra's own would take -v too
	root.SetVersionTemplate("mizzen {{.Version}}\n")
}

func newVersionCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:               "version",
		Short:             "Print the version of this program",
		Example:           "  mizzen version -o json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			info := thisBuild()
			if output != formatText {
				return printData(cmd.OutOrStdout(), output, info)
			}
			return printText(cmd.OutOrStdout(), fmt.Sprintf("mizzen %s\n", info))
		},
	}
	outputVar(cmd, &output, formatText, formatJSON, formatYAML)
	return cmd
}
