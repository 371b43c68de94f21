package cluster

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Load reads the members once.
func (f *Fleet) Load(ctx context.Context, reader client.Reader) error {
	defer f.markTried()
	all, err := ListRegistrations(ctx, reader, f.options.Namespace)
	if err != nil {
		f.failToList(err)
		return err
	}
	f.register(all)

	var records corev1.ConfigMapList
	if err := reader.List(ctx, &records, client.InNamespace(f.options.Namespace), client.MatchingLabels{LabelAbandoned: "true"}); err != nil {
		return fmt.Errorf("listing the records of abandoned clusters: %w", err)
	}
	names := map[string]bool{}
	for _, record := range records.Items {
		names[record.Data[AbandonedKey]] = true
	}
	f.abandon(names)
	return nil
}

func (f *Fleet) failToList(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listErr = err
}

// Watch keeps the members current until ctx ends. core is a client of the hub cluster's core API group, and hub one of all others.
func (f *Fleet) Watch(ctx context.Context, core toolscache.Getter, hub dynamic.Interface) {
	defer f.Close()
	defer f.markTried()
	secrets := &secretWatch{fleet: f, core: core}
	systemTried, gatewayTried, recordsTried := make(chan struct{}), make(chan struct{}), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { secrets.watchSystem(ctx, closer(systemTried)) })
	running.Go(func() { secrets.watchGateway(ctx, hub, closer(gatewayTried)) })
	running.Go(func() {
		source := labelled(core, "configmaps", f.options.Namespace, LabelAbandoned+"=true")
		mirror(ctx, source, closer(recordsTried), func(error) {}, func(records []*corev1.ConfigMap) {
			names := map[string]bool{}
			for _, record := range records {
				names[record.Data[AbandonedKey]] = true
			}
			f.abandon(names)
		})
	})
	<-systemTried
	<-gatewayTried
	<-recordsTried
	f.markTried()
	running.Wait()
}

func closer(done chan struct{}) func() { return sync.OnceFunc(func() { close(done) }) }

func labelled(core toolscache.Getter, resource, namespace, selector string) *toolscache.ListWatch {
	return toolscache.NewFilteredListWatchFromClient(core, resource, namespace, func(o *metav1.ListOptions) { o.LabelSelector = selector })
}

// mirror calls changed with all objects after each change. markTried is called after the first list or its failure, and again later.
func mirror[T any, P interface {
	*T
	runtime.Object
}](ctx context.Context, source *toolscache.ListWatch, markTried func(), failed func(error), changed func([]P)) {
	var listed atomic.Bool
	list := source.ListWithContextFunc
	defer func() {
		if !listed.Load() {
			failed(context.Cause(ctx))
		}
		markTried()
	}()
	source.ListWithContextFunc = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		result, err := list(ctx, options)
		if err != nil && !listed.Load() {
			failed(err)
			markTried()
		}
		return result, err
	}
	store := toolscache.NewUndeltaStore(func(items []any) {
		objects := make([]P, len(items))
		for i, item := range items {
			objects[i] = item.(P)
		}
		changed(objects)
		listed.Store(true)
		markTried()
	}, toolscache.MetaNamespaceKeyFunc)
	toolscache.NewReflector(plainList{source}, P(new(T)), store, 0).RunWithContext(ctx)
}

// plainList has a reflector begin with a list. It would retry a streamed one silently, with readers waiting.
type plainList struct{ *toolscache.ListWatch }

func (plainList) IsWatchListSemanticsUnSupported() bool { return true }
