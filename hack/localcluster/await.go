package localcluster

import (
	"context"
	"fmt"
	"time"
)

const (
	// WaitTimeout bounds every wait. It is long because the machine may be compiling at the same time.
	WaitTimeout  = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Await calls check until it returns nil. If ctx ends first it returns the cause, such as a
// daemon's exit; after three minutes it returns check's last complaint.
func Await(ctx context.Context, what string, check func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, WaitTimeout)
	defer cancel()
	for {
		err := check(limited)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(pollInterval):
		case <-limited.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return fmt.Errorf("waited %s for %s: %w", WaitTimeout, what, err)
		}
	}
}
