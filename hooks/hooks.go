// Package hooks checks, before any controller starts, that the cluster can hold what Mizzen stores.
//
// An API server drops the fields that a CRD does not declare, and reports success. A tracker stored through an
// old CRD would so lose its list of objects, and they would never be cleaned up. The checks only read.
package hooks

import (
	"context"
	"fmt"
)

// PreStart is one check. Its error says what is wrong and how to fix it.
type PreStart interface {
	Name() string
	Run(ctx context.Context) error
}

// Run runs the checks in order, and stops at the first that fails.
func Run(ctx context.Context, checks ...PreStart) error {
	for _, check := range checks {
		if err := check.Run(ctx); err != nil {
			return fmt.Errorf("pre-start check of %s: %w", check.Name(), err)
		}
	}
	return nil
}
