package testenv

import "os"

// Sized returns quick under make test, and whole under make chaos.
func Sized[T any](quick, whole T) T {
	if os.Getenv("MIZZEN_CHAOS") == "all" {
		return whole
	}
	return quick
}
