package fair

import "context"

// KeepWorking marks work that is soon done, and that a reconcile may do thousands of times: a read from a watch, or a render whose
// answer is remembered. Unmarked, a long run of those would pass for a wait, and ever more large reconciles would begin beside it.
// It waits for a worker if the reconcile has lost its own. If ctx ends first, the caller's next request says so.
func KeepWorking(ctx context.Context) {
	if done, err := Work(ctx); err == nil {
		done()
	}
}
