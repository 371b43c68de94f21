//go:build !race

package evalpool

// Only the race detector has an overhead.
const cpuOverhead, memoryOverhead = 1, 1

// childEnvironment is empty, since this process's variables may hold credentials.
func childEnvironment() []string { return []string{} }
