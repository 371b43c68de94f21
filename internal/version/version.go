// Package version holds what the build stamped into the binary.
package version

// The Makefile sets these with -ldflags -X.
var (
	// Version is the release, such as v0.1.0.
	Version = "v0.0.0-dev"
	// Commit is the git revision.
	Commit = "unknown"
)
