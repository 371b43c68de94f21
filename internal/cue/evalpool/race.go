//go:build race

package evalpool

import "os"

// The race detector multiplies the CPU time and the memory that a child uses by about this much. That is not
// held against a template, so that a race build gives the same results as any other.
const cpuOverhead, memoryOverhead = 10, 4

// childEnvironment passes on the race detector's settings, which say where its reports go. A child's standard error is not kept.
func childEnvironment() []string { return []string{"GORACE=" + os.Getenv("GORACE")} }
