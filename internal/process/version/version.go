// Package version holds what the build stamped into the binary.
package version

import (
	"cmp"
	"runtime/debug"
)

// The Makefile sets these with -ldflags -X. Without that, as after `go install`, they are what Go has recorded.
var (
	// Version is Mizzen's version, such as v0.1.0.
	Version string
	// Commit is the git revision.
	Commit string
)

func init() {
	var moduleVersion, commit string
	if info, ok := debug.ReadBuildInfo(); ok {
		moduleVersion, commit = recorded(info)
	}
	Version, Commit = cmp.Or(Version, moduleVersion, "v0.0.0-dev"), cmp.Or(Commit, commit, "unknown")
}

// recorded gives "" for what Go did not know.
func recorded(info *debug.BuildInfo) (moduleVersion, commit string) {
	if info.Main.Version != "(devel)" {
		moduleVersion = info.Main.Version
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			commit = setting.Value[:min(12, len(setting.Value))]
		}
	}
	return moduleVersion, commit
}
