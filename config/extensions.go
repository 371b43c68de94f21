package config

import "time"

// The kinds of warm-up.
const (
	WarmUpEach   = "each"
	WarmUpStrict = "strict"
)

// Extensions says how runtime extensions are discovered.
type Extensions struct {
	WarmUp                                         string
	WarmUpInterval, WarmUpTimeout, DiscoveryPeriod time.Duration
}

// Operators holds the concurrency and time limits of the controllers of on-demand operators and their state.
type Operators struct {
	Workers, RequiredWorkers, StateWorkers int
	SyncTimeout, SaveInterval              time.Duration
}
