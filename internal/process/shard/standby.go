package shard

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// awaitVacancy blocks while another process holds this shard's Lease. It returns the renewal that it saw expire, if one did.
// The elector alone would look only every 2 to 4.4 s, and by then the scheduler would be moving the shard's Applications.
func (r *LeaseWatcher) awaitVacancy(ctx context.Context, identity string) (lapsed renewal) {
	select {
	case <-r.listed:
	case <-time.After(readTimeout):
		return lapsed // the elector can do without a watch
	case <-ctx.Done():
		return lapsed
	}
	_ = wait.PollUntilContextCancel(ctx, tick/2, true, func(context.Context) (bool, error) { // it fails only with ctx
		r.mu.Lock()
		defer r.mu.Unlock()
		s := r.seen[r.options.Self]
		if s == nil || s.holder == identity {
			return true, nil
		}
		if time.Now().Before(s.freeAt) {
			return false, nil
		}
		lapsed = s.renewal
		return true, nil
	})
	return lapsed
}
