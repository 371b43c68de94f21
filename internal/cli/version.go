package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/internal/version"
)

type buildInfo struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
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
			info := buildInfo{version.Version, version.Commit, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			if output != formatText {
				return printData(cmd.OutOrStdout(), output, info)
			}
			return printText(cmd.OutOrStdout(), fmt.Sprintf("mizzen %s (commit %s, %s, %s)\n", info.Version, info.Commit, info.Go, info.Platform))
		},
	}
	outputVar(cmd, &output, formatText, formatJSON, formatYAML)
	return cmd
}
