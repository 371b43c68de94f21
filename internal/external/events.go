package external

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

// syncPollInterval is a tenth of client-go's, since Applications cannot be reconciled until these caches have synced.
const syncPollInterval = 10 * time.Millisecond

// OnAnyEvent calls handle with an object whenever it is added, changed or deleted.
func OnAnyEvent(handle func(object any)) cache.ResourceEventHandlerFuncs {
	return cache.ResourceEventHandlerFuncs{
		AddFunc: handle, UpdateFunc: func(_, object any) { handle(object) },
		DeleteFunc: func(object any) {
			if last, missed := object.(cache.DeletedFinalStateUnknown); missed {
				object = last.Obj
			}
			handle(object)
		},
	}
}

// WaitForCacheSync waits until hasSynced reports true. It fails only if ctx ends.
func WaitForCacheSync(ctx context.Context, hasSynced func() bool) error {
	return wait.PollUntilContextCancel(ctx, syncPollInterval, true, func(context.Context) (bool, error) { return hasSynced(), nil })
}
