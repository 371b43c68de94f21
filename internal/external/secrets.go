package external

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// SecretVersions holds the version of each Secret that a reconcile has read, which is empty for one that does not exist.
type SecretVersions map[types.NamespacedName]string

// Secret reads a Secret and records its version. It returns nil for one that does not exist.
func (s SecretVersions) Secret(ctx context.Context, reader client.Reader, key types.NamespacedName) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	err := reader.Get(ctx, key, secret)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	s[key] = secret.ResourceVersion
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return secret, nil
}

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// SecretWatcher is a source that enqueues an object when a Secret that it has read changes. It has one watch for each Secret,
// since one on all would need rights in every namespace, and memory for every Secret in the cluster.
type SecretWatcher struct {
	client metadata.Interface

	mu      sync.Mutex
	run     func(cache.SharedIndexInformer) context.CancelFunc
	queue   Queue
	watches map[types.NamespacedName]*secretWatch
	seen    map[types.NamespacedName]SecretVersions
}

type secretWatch struct {
	stop context.CancelFunc
	// version is that of the latest event, or empty after a deletion. It means nothing until synced is set.
	version string
	synced  bool
	// readers maps each object that depends on the Secret to the version that it has read.
	readers map[types.NamespacedName]string
}

// NewSecretWatcher returns one that watches nothing yet.
func NewSecretWatcher(mgr ctrl.Manager) (*SecretWatcher, error) {
	client, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	return &SecretWatcher{client: client}, err
}

// Start implements source.Source.
func (s *SecretWatcher) Start(ctx context.Context, queue Queue) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue, s.watches, s.seen = queue, map[types.NamespacedName]*secretWatch{}, map[types.NamespacedName]SecretVersions{}
	s.run = func(informer cache.SharedIndexInformer) context.CancelFunc {
		ctx, stop := context.WithCancel(ctx)
		go informer.RunWithContext(ctx)
		return stop
	}
	return nil
}

func (s *SecretWatcher) String() string { return "watched Secrets" }

// Track replaces the Secrets that an object depends on.
func (s *SecretWatcher) Track(reader types.NamespacedName, seen SecretVersions) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.seen[reader] {
		if _, still := seen[key]; still {
			continue
		}
		w := s.watches[key]
		delete(w.readers, reader)
		if len(w.readers) == 0 {
			w.stop()
			delete(s.watches, key)
		}
	}
	for key, version := range seen {
		if s.watches[key] == nil {
			s.watches[key] = s.watch(key)
		}
		w := s.watches[key]
		w.readers[reader] = version
		// An event may have come between the read and now.
		if w.synced && IsNewer(w.version, version) {
			s.queue.Add(reconcile.Request{NamespacedName: reader})
		}
	}
	delete(s.seen, reader)
	if len(seen) > 0 {
		s.seen[reader] = seen
	}
}

func (s *SecretWatcher) watch(key types.NamespacedName) *secretWatch {
	w := &secretWatch{readers: map[types.NamespacedName]string{}}
	informer := metadatainformer.NewFilteredMetadataInformer(s.client, corev1.SchemeGroupVersion.WithResource("secrets"), key.Namespace, 0, nil,
		func(o *metav1.ListOptions) {
			o.FieldSelector = fields.OneTermEqualSelector("metadata.name", key.Name).String()
		}).Informer()
	observe := func(version string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		wentBack := IsNewer(w.version, version) // as after a restore of etcd
		w.version, w.synced = version, true
		for reader, read := range w.readers {
			deleted := version == "" && read != ""
			if isUnread := deleted || wentBack || IsNewer(version, read); isUnread {
				s.queue.Add(reconcile.Request{NamespacedName: reader})
			}
		}
	}
	present := func(object any) { observe(object.(metav1.Object).GetResourceVersion()) }
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{ // fails only on an informer that has stopped
		AddFunc: present, UpdateFunc: func(_, object any) { present(object) }, DeleteFunc: func(any) { observe("") },
	})
	w.stop = s.run(informer)
	return w
}

// IsNewer compares resource versions, which are decimal numbers. The empty one is the oldest.
func IsNewer(version, than string) bool {
	return len(version) > len(than) || len(version) == len(than) && version > than
}
