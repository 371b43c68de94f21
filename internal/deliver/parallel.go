package deliver

import (
	"golang.org/x/sync/errgroup"

	"mizzen.dev/mizzen/internal/process/panics"
)

// forEach calls do for 0 to n-1, at most limit at once. If a call panics, so does forEach, once all have ended.
// That ends the reconcile, which must not take a call without a result for one that succeeded.
func forEach(n, limit int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error { return panics.Catch(func() { do(i) }) })
	}
	if err := group.Wait(); err != nil {
		panic(err)
	}
}
