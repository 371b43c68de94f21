package config

import "time"

// External holds the settings of the controller of external resources.
type External struct {
	OperatorNamespace string
	Workers           int
	ResyncPeriod      time.Duration
	RateLimit         bool
	QPS               float64
	Burst             int
}

// VSphere holds the settings of the controller of anti-affinity groups.
type VSphere struct {
	Workers      int
	ResyncPeriod time.Duration
}
