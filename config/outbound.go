package config

import "time"

// HTTP bounds the requests of steps and templates.
type HTTP struct {
	// DenyListType is the label value of the ConfigMaps that list the servers to refuse, or empty.
	DenyListType string
	// MaxTimeout and MaxReplyBytes are 0 if they are not set.
	MaxTimeout    time.Duration
	MaxReplyBytes int64
}

// ChartCache says how downloaded charts are kept. A value of 0 or less stands for its default.
type ChartCache struct {
	MaxBytes                                int64
	SweepInterval, ImmutableTTL, MutableTTL time.Duration
}
