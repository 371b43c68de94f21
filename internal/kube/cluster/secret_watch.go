package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"
)

// secretWatch keeps a Fleet at what ListRegistrations would return.
type secretWatch struct {
	fleet *Fleet
	core  toolscache.Getter

	mu              sync.Mutex
	system, gateway listing
}

// listing is the cluster Secrets of one namespace, or why they are not known.
type listing struct {
	members []Registration
	err     error
}

func (w *secretWatch) set(part *listing, to listing) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*part = to
	if err := cmp.Or(w.system.err, w.gateway.err); err != nil {
		w.fleet.failToList(err)
	} else {
		w.fleet.register(firstOfEach(slices.Concat(w.system.members, w.gateway.members)))
	}
}

func (w *secretWatch) watchSystem(ctx context.Context, markTried func()) {
	w.watchNamespace(ctx, w.fleet.options.Namespace, markTried, func(found listing) { w.set(&w.system, found) })
}

func (w *secretWatch) watchNamespace(ctx context.Context, namespace string, markTried func(), report func(listing)) {
	failed := func(err error) { report(listing{err: listingSecrets(namespace, err)}) }
	mirror(ctx, labelled(w.core, "secrets", namespace, LabelCredentialType), markTried, failed, func(secrets []*corev1.Secret) {
		members := make([]Registration, len(secrets))
		for i, secret := range secrets {
			members[i] = RegistrationOf(secret)
		}
		report(listing{members: members})
	})
}

// watchGateway follows the gateway's APIService, and the Secrets of whichever namespace that names.
func (w *secretWatch) watchGateway(ctx context.Context, hub dynamic.Interface, markTried func()) {
	defer markTried()
	report := func(found listing) {
		// Roles that were written for the system namespace alone must go on serving its members. The reflector logs the refusal.
		if apierrors.IsForbidden(found.err) {
			found.err = nil
		}
		w.set(&w.gateway, found)
	}
	followed, stop := "", func() {}
	defer func() { stop() }()
	failed := func(err error) {
		report(listing{err: findingGateway(err)})
		markTried()
	}
	mirror(ctx, gatewayAPIService(hub), func() {}, failed, func(services []*unstructured.Unstructured) {
		var namespace string
		for _, service := range services {
			namespace = otherNamespace(service, w.fleet.options.Namespace)
		}
		if namespace != "" && namespace == followed {
			return
		}
		stop()
		followed = namespace
		if namespace == "" {
			report(listing{})
			markTried()
			return
		}
		stop = inBackground(ctx, func(ctx context.Context) {
			w.watchNamespace(ctx, namespace, markTried, func(found listing) {
				if ctx.Err() == nil { // to be replaced by the next namespace's watch is no failure
					report(found)
				}
			})
		})
	})
}

// inBackground starts run. Its result ends run's context, and waits for it to return.
func inBackground(ctx context.Context, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// gatewayAPIService selects by name, so that a role can be narrowed to it.
func gatewayAPIService(hub dynamic.Interface) *toolscache.ListWatch {
	services := hub.Resource(apiRegistration.WithResource("apiservices"))
	named := fields.OneTermEqualSelector("metadata.name", GatewayAPIService).String()
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = named
			return services.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = named
			return services.Watch(ctx, options)
		},
	}
}
