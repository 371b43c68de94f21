//go:build !cgo && !race

package evalpool

// childEnvironment is empty, since this process's variables may hold credentials.
func childEnvironment() []string { return []string{} }
