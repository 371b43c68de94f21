//go:build !race

package evalpool

// Only the race detector has an overhead.
const cpuOverhead, memoryOverhead = 1, 1
