package application

import (
	"cmp"
	"context"
	"slices"
	"sync"

	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/plan/window"
)

// Windows has the DeliveryWindows, parsed. It refuses every lookup until it has synced.
type Windows struct {
	*external.SyncState
	byName sync.Map
}

// NewWindows returns one that has not synced.
func NewWindows() *Windows { return &Windows{SyncState: external.NewSyncState()} }

// Follow keeps it up to date, and returns once it has synced.
func (w *Windows) Follow(ctx context.Context, informers cache.Cache) error {
	informer, err := informers.GetInformer(ctx, &extensions.DeliveryWindow{})
	if err != nil {
		return err
	}
	put := func(object any) {
		parsed := window.Parse(object.(*extensions.DeliveryWindow))
		w.byName.Store(parsed.Name, parsed)
		klog.InfoS("Following a DeliveryWindow", "window", parsed.Name, "mistakes", len(parsed.Mistakes))
		w.NotifyChange()
	}
	handler, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: put,
		UpdateFunc: func(old, object any) {
			if old.(client.Object).GetResourceVersion() != object.(client.Object).GetResourceVersion() { // not at a resync
				put(object)
			}
		},
		DeleteFunc: func(object any) {
			if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
				w.byName.Delete(name.Name)
				w.NotifyChange()
			}
		},
	})
	if err == nil && toolscache.WaitForCacheSync(ctx.Done(), handler.HasSynced) {
		w.MarkSynced()
	}
	return err
}

// All returns the windows in the order of their names.
func (w *Windows) All(ctx context.Context) (all []*window.Window, err error) {
	if err := w.WaitForSync(ctx); err != nil {
		return nil, err
	}
	for _, each := range w.byName.Range {
		all = append(all, each.(*window.Window))
	}
	slices.SortFunc(all, func(a, b *window.Window) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
}
