package objcache

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// notifyOfChanges calls notify for each change to the objects of an interest after the resource version since.
//
// The reflector resumes a watch that the server closes, and backs off while the server is throttling. After any other
// failure this returns. An informer would try again for ever, and log an error each time, where a tenant may read but not watch.
func notifyOfChanges(ctx context.Context, resource dynamic.ResourceInterface, interest live.Interest, since string, notify func()) {
	// Whoever waits also polls, so the end of a watch is not worth a line in the default log.
	logger := klog.FromContext(ctx).V(4)
	name := interest.String()
	reflector := cache.NewReflectorWithOptions(watchOnly(resource, interest), nil, notifier{since: since, notify: notify},
		cache.ReflectorOptions{Name: name, TypeDescription: name})
	err := reflector.ListAndWatchWithContext(klog.NewContext(ctx, logger))
	if err != nil {
		logger.Info("Could not watch an awaited object", "object", name, "cause", err)
	}
	if apierrors.IsResourceExpired(err) {
		notify() // a change may have been missed
	}
}

var errCannotResume = errors.New("the watch ended before it gave a resource version to resume from")

// watchOnly returns a source that costs one request on any server. Its list is empty and has no resource version, so the
// reflector's first watch has none either, and the server begins that with an event for each object that exists.
func watchOnly(resource dynamic.ResourceInterface, interest live.Interest) cache.ListerWatcher {
	started := false
	return withoutStreamingList{&cache.ListWatch{
		ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
			return &unstructured.UnstructuredList{}, nil
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			// Starting over would repeat those first events, without a pause, for as long as the server closes each watch early.
			if started && options.ResourceVersion == "" {
				return nil, errCannotResume
			}
			options.LabelSelector = interest.Labels
			if interest.Name != "" {
				options.FieldSelector = fields.OneTermEqualSelector("metadata.name", interest.Name).String()
			}
			events, err := resource.Watch(ctx, options)
			started = started || err == nil
			return events, err
		},
	}}
}

// withoutStreamingList keeps a reflector from trying a streaming list first, which costs a second request where it is refused.
type withoutStreamingList struct{ *cache.ListWatch }

func (withoutStreamingList) IsWatchListSemanticsUnSupported() bool { return true }

// notifier is a cache.ReflectorStore that keeps nothing.
type notifier struct {
	since  string
	notify func()
}

// Add ignores an object that the caller has read already.
func (n notifier) Add(item any) error {
	object, err := meta.Accessor(item)
	if err != nil {
		return err
	}
	if n.since == "" || cluster.IsNewer(object.GetResourceVersion(), n.since) {
		n.notify()
	}
	return nil
}

func (n notifier) Update(any) error {
	n.notify()
	return nil
}

func (n notifier) Delete(any) error {
	n.notify()
	return nil
}

func (notifier) Replace([]any, string) error { return nil }

func (notifier) Resync() error { return nil }
