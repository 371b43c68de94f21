// Package operators has the controllers that install operators where they are needed, remove them where they are not, and
// save the state of their objects.
package operators

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/operator"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// The names of the controllers, in logs and metrics.
const (
	registrationName = "operatorregistration"
	installationName = "operatorinstallation"
	requiredName     = "operatorrequired"
	stateName        = "applicationstate"
)

const (
	// resync is how often to read again what no watch covers, such as referenced Secrets.
	resync = 5 * time.Minute
	// longestPoll is the longest wait between polls while a change is expected.
	longestPoll = 30 * time.Second
)

// Options are the settings of the controllers.
type Options struct {
	// OperatorNamespace tells this installation of Mizzen from others. SystemNamespace holds the operators' Applications.
	OperatorNamespace, SystemNamespace string
	// Each count of workers is shared by all kinds and clusters.
	Workers, RequiredWorkers, StateWorkers int
	// Timeout bounds one reconcile, and SyncTimeout the first list of a watch.
	Timeout, SyncTimeout time.Duration
	// SaveInterval is the least time between two writes of one entry.
	SaveInterval time.Duration
	// DecompressedBytes bounds one tracker.
	DecompressedBytes int64
	// Authors is nil without least privilege. DefaultUser, if set, is the identity of Applications that name none.
	Authors     *tenancy.Authors
	DefaultUser string
	// Key encrypts saved state.
	Key *encryption.Key
}

// shared is what the controllers have in common.
type shared struct {
	external.Installation
	options  Options
	index    *operator.Index
	server   client.Reader
	cache    client.Reader
	clusters *objcache.Cluster
	hub      *cluster.Connection
	watches  *watches
}

// Add registers the controllers with a manager.
func Add(mgr ctrl.Manager, index *operator.Index, fleet *cluster.Fleet, options Options) (err error) {
	s := &shared{
		Installation: external.NewInstallation(mgr, options.OperatorNamespace, "OperatorInstallation"),
		options:      options, index: index, server: mgr.GetAPIReader(), cache: mgr.GetCache(),
		hub: &cluster.Connection{Config: mgr.GetConfig(), HTTP: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()},
	}
	s.clusters, err = objcache.NewCluster(mgr.GetConfig(), mgr.GetHTTPClient(), mgr.GetRESTMapper())
	if err != nil {
		return err
	}
	s.clusters.Reach(fleet)
	s.watches = newWatches(s)
	paced := func(workers int) controller.Options {
		return controller.Options{MaxConcurrentReconciles: workers, ReconciliationTimeout: options.Timeout}
	}
	everyRegistration := func(ctx context.Context, _ client.Object) []reconcile.Request { return s.registrations(ctx) }
	ofRegistration := func(ctx context.Context, r client.Object) []reconcile.Request {
		return s.installations(ctx, func(i *extensions.OperatorInstallation) bool { return i.Spec.Registration == r.GetName() })
	}
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named(registrationName).WithOptions(paced(1)).
			Watches(&extensions.OperatorRegistration{}, handler.EnqueueRequestsFromMapFunc(everyRegistration), builder.WithPredicates(external.Edited)).
			Watches(&extensions.OperatorInstallation{}, handler.EnqueueRequestsFromMapFunc(everyRegistration), builder.WithPredicates(external.Edited)).
			WatchesRawSource(s.onFleetChange(func(ctx context.Context, _ string) []reconcile.Request { return s.registrations(ctx) })).
			Complete(registrations{s}),
		ctrl.NewControllerManagedBy(mgr).Named(installationName).WithOptions(paced(options.Workers)).
			For(&extensions.OperatorInstallation{}, builder.WithPredicates(external.Edited)).
			Watches(&extensions.OperatorRegistration{}, handler.EnqueueRequestsFromMapFunc(ofRegistration)).
			WatchesRawSource(s.onFleetChange(s.installationsOn)).WatchesRawSource(source.Func(s.followApplications)).WatchesRawSource(s.watches.installations).
			Complete(&installations{shared: s, polls: external.NewPollLimiter[string]()}),
		builder.TypedControllerManagedBy[kindOn](mgr).Named(requiredName).
			WithOptions(controller.TypedOptions[kindOn]{MaxConcurrentReconciles: options.RequiredWorkers}).
			WatchesRawSource(s.watches.counts).Complete(s.watches),
		ctrl.NewControllerManagedBy(mgr).Named(stateName).WithOptions(paced(options.StateWorkers)).
			For(&extensions.ApplicationState{}, builder.WithPredicates(hasWork)).WatchesRawSource(s.watches.states).
			Complete(&saver{shared: s, polls: external.NewPollLimiter[client.ObjectKey]()}),
	)
}

func (s *shared) onFleetChange(concerned func(context.Context, string) []reconcile.Request) source.Source {
	return source.Func(func(ctx context.Context, queue external.Queue) error {
		s.clusters.Fleet().OnChange(func(name string) { go enqueue(queue, concerned(ctx, name)) })
		return nil
	})
}

// followApplications has a watch of its own, since the operators' Applications may belong to any shard.
func (s *shared) followApplications(ctx context.Context, queue external.Queue) error {
	reader, err := metadata.NewForConfigAndClient(s.hub.Config, s.hub.HTTP)
	if err != nil {
		return err
	}
	informer := metadatainformer.NewFilteredMetadataInformer(reader, v1beta1.GroupVersion.WithResource("applications"), s.options.SystemNamespace, 0, nil,
		func(o *metav1.ListOptions) { o.LabelSelector = extensions.LabelOperator }).Informer()
	_, err = informer.AddEventHandler(external.OnAnyEvent(func(app any) {
		enqueue(queue, s.installations(ctx, func(i *extensions.OperatorInstallation) bool {
			return applicationName(i) == app.(metav1.Object).GetName()
		}))
	}))
	go informer.RunWithContext(ctx)
	return err
}

func enqueue(queue external.Queue, requests []reconcile.Request) {
	for _, request := range requests {
		queue.Add(request)
	}
}

func (s *shared) registrations(ctx context.Context) (requests []reconcile.Request) {
	all, _ := s.index.All(ctx) // whoever this misses has a timer
	for _, r := range all {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: r.Name}})
	}
	return requests
}

func (s *shared) installations(ctx context.Context, concerned func(*extensions.OperatorInstallation) bool) (requests []reconcile.Request) {
	var list extensions.OperatorInstallationList
	_ = s.cache.List(ctx, &list, client.UnsafeDisableDeepCopy) // whoever this misses has a timer
	for i := range list.Items {
		if concerned(&list.Items[i]) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: list.Items[i].Name}})
		}
	}
	return requests
}

func (s *shared) installationsOn(ctx context.Context, name string) []reconcile.Request {
	return s.installations(ctx, func(i *extensions.OperatorInstallation) bool { return i.Spec.Cluster == name })
}

func (s *shared) connect(name string) (*cluster.Connection, error) {
	if live.ClusterName(name) == "" {
		return s.hub, nil
	}
	return s.clusters.Fleet().Connect(name)
}
