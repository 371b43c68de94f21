//go:build cgo && !race

package evalpool

// childEnvironment has none of this process's variables, which may hold credentials. It keeps glibc from reserving 64 MiB
// for each new thread, which would count against the hard limit.
func childEnvironment() []string { return []string{"MALLOC_ARENA_MAX=1"} }
