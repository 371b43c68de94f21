package cluster

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Load reads the members once.
func (f *Fleet) Load(ctx context.Context, reader client.Reader) error {
	defer f.markTried()
	var secrets corev1.SecretList
	if err := reader.List(ctx, &secrets, client.InNamespace(f.options.Namespace), client.HasLabels{LabelCredentialType}); err != nil {
		return f.failToList(err)
	}
	var all []Registration
	for i := range secrets.Items {
		all = append(all, RegistrationOf(&secrets.Items[i]))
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

func (f *Fleet) failToList(cause error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listErr = fmt.Errorf("listing the cluster Secrets in namespace %s: %w", f.options.Namespace, cause)
	return f.listErr
}

// Watch keeps the members current until ctx ends. core is a client of the hub cluster's core API group.
func (f *Fleet) Watch(ctx context.Context, core toolscache.Getter) {
	defer f.Close()
	defer f.markTried()
	secretsTried, recordsTried := make(chan struct{}), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		mirror(ctx, f.source(core, "secrets", LabelCredentialType), secretsTried, func(err error) { _ = f.failToList(err) }, func(secrets []*corev1.Secret) {
			all := make([]Registration, len(secrets))
			for i, secret := range secrets {
				all[i] = RegistrationOf(secret)
			}
			f.register(all)
		})
	})
	running.Go(func() {
		mirror(ctx, f.source(core, "configmaps", LabelAbandoned+"=true"), recordsTried, func(error) {}, func(records []*corev1.ConfigMap) {
			names := map[string]bool{}
			for _, record := range records {
				names[record.Data[AbandonedKey]] = true
			}
			f.abandon(names)
		})
	})
	<-secretsTried
	<-recordsTried
	f.markTried()
	running.Wait()
}

func (f *Fleet) source(core toolscache.Getter, resource, selector string) *toolscache.ListWatch {
	return toolscache.NewFilteredListWatchFromClient(core, resource, f.options.Namespace, func(o *metav1.ListOptions) { o.LabelSelector = selector })
}

// mirror calls changed with all objects after each change. tried is closed after the first list, or its failure.
func mirror[T any, P interface {
	*T
	runtime.Object
}](ctx context.Context, source *toolscache.ListWatch, tried chan struct{}, failed func(error), changed func([]P)) {
	var listed atomic.Bool
	markTried, list := sync.OnceFunc(func() { close(tried) }), source.ListWithContextFunc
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
