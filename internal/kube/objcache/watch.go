package objcache

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/panics"
)

const (
	ownedSelector = oam.LabelAppName + "," + oam.LabelAppNamespace
	// readerTimeout is how long readers wait for a kind's first list before they ask the server themselves.
	readerTimeout = time.Second
	// firstListTimeout is how long NotifyWhenSynced waits for it. That wait holds no worker, so it can be longer.
	firstListTimeout = time.Minute
)

// kindWatch keeps the store of one kind current, and knows when it is not.
type kindWatch struct {
	resource schema.GroupVersionResource
	scope    meta.RESTScopeName
	stop     context.CancelFunc
	store    store
	// tried ends once the first list has arrived, failed or timed out. readersWait ends then too, or after readerTimeout.
	tried, readersWait context.Context
	// A store is current when it has been listed and the latest request for a watch succeeded.
	listed, watching atomic.Bool
}

func (w *kindWatch) isCurrent() bool { return w.listed.Load() && w.watching.Load() }

func (w *kindWatch) isOf(mapping *meta.RESTMapping) bool {
	return w.resource == mapping.Resource && w.scope == mapping.Scope.Name()
}

// newWatch watches a resource until lifetime ends or the server stops serving it, and then calls stopped.
func (v *view) newWatch(lifetime context.Context, name string, mapping *meta.RESTMapping, served subscriber, stopped func(*kindWatch)) *kindWatch {
	ctx, stop := context.WithCancel(lifetime)
	tried, markTried := context.WithTimeout(context.Background(), firstListTimeout)
	readersWait, endWait := context.WithTimeout(tried, readerTimeout)
	resource := mapping.Resource
	w := &kindWatch{resource: resource, scope: mapping.Scope.Name(), stop: stop, tried: tried, readersWait: readersWait}
	w.store.subscriber = served
	w.store.listed = func() {
		w.listed.Store(true)
		if w.watching.Load() {
			markTried()
		}
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = ownedSelector
			w.store.beginList(&options)
			list, err := v.client.Resource(resource).List(ctx, options)
			if apierrors.IsNotFound(err) {
				stop()
			} else if err != nil {
				w.listed.Store(false)
				w.store.listFailed()
				markTried()
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = ownedSelector
			if options.SendInitialEvents != nil {
				w.store.beginList(&options)
			}
			events, err := v.compact.watch(ctx, resource, options)
			w.watching.Store(err == nil)
			if apierrors.IsNotFound(err) {
				stop()
			}
			if w.listed.Load() {
				markTried()
			}
			return events, err
		},
	}
	reflector := cache.NewReflectorWithOptions(source, nil, &w.store,
		cache.ReflectorOptions{Name: name, TypeDescription: name})
	go func() {
		defer endWait()
		_ = panics.Catch(func() { reflector.RunWithContext(ctx) }) // The next read of the kind starts a new watch.
		stop()
		w.watching.Store(false)
		stopped(w)
		markTried()
		if lifetime.Err() == nil {
			w.store.wakeAll()
		}
	}()
	return w
}
