// Package config holds the settings of the running mizzen-core.
//
// They are stored once, at start-up, and never changed. Only package app reads them: every other package
// takes plain values, so that its tests can run in parallel. Package options fills them from flags.
package config

import "sync/atomic"

var current atomic.Pointer[Settings]

// Store makes s the settings of this process.
func Store(s Settings) { current.Store(&s) }

// Current returns a copy of what Store was last given. It panics if Store has not been called.
func Current() Settings { return *current.Load() }
