package objcache

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/request"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/process/panics"
)

// podWatches follows the pods of unhealthy workloads.
type podWatches struct {
	mu sync.Mutex
	// lifetime and enqueue are nil until the Cluster is started.
	lifetime context.Context
	enqueue  func(types.NamespacedName)
	of       map[types.NamespacedName]map[live.Interest]*podWatch
}

// podWatch is the watch of one workload's pods. It is replaced when its connection or its identity changes.
type podWatch struct {
	view     *view
	identity string
	// ctx ends when the watch does. readersWait ends then too, or with the first list, or after readerTimeout.
	ctx, readersWait context.Context
	stop             context.CancelFunc
	problems         podProblems
}

// PodProblem returns what is wrong with the pods of an interest from live.PodsOf, as the identity of ctx can see them. Pods that
// cannot be read show no problem.
//
// The first call starts a watch, which lasts for as long as Follow is given the interest. It wakes the Application only when the
// answer changes, so pods that come and go cost neither a request nor a reconcile.
func (c *Cluster) PodProblem(ctx context.Context, app types.NamespacedName, pods live.Interest) health.PodProblem {
	v, err := c.viewOf(pods.Cluster)
	if err != nil {
		return health.PodProblem{}
	}
	w := c.pods.watchOf(ctx, v, app, pods)
	if w == nil {
		return health.PodProblem{}
	}
	select {
	case <-w.readersWait.Done():
	case <-ctx.Done():
	}
	return w.problems.first()
}

func (p *podWatches) start(ctx context.Context, enqueue func(types.NamespacedName)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lifetime, p.enqueue, p.of = ctx, enqueue, map[types.NamespacedName]map[live.Interest]*podWatch{}
}

// watchOf returns nil before start.
func (p *podWatches) watchOf(ctx context.Context, v *view, app types.NamespacedName, pods live.Interest) *podWatch {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lifetime == nil {
		return nil
	}
	asReader, identity := cluster.ForTenant(p.lifetime, cluster.TenantOf(ctx)), identityIn(ctx)
	if user, isNamed := request.UserFrom(ctx); isNamed {
		asReader, identity = request.WithUser(asReader, user), fmt.Sprintf("%s %q %q", identity, user.GetName(), user.GetGroups())
	}
	switch old := p.of[app][pods]; {
	case old == nil:
	case old.ctx.Err() == nil && old.view == v && old.identity == identity:
		return old
	default:
		old.stop()
	}
	if p.of[app] == nil {
		p.of[app] = map[live.Interest]*podWatch{}
	}
	w := &podWatch{view: v, identity: identity}
	w.start(asReader, pods, func() { p.enqueue(app) })
	p.of[app][pods] = w
	return w
}

// keepOnly ends an Application's other watches.
func (p *podWatches) keepOnly(app types.NamespacedName, interests map[live.Interest]string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.of[app], func(pods live.Interest, w *podWatch) bool {
		_, isWanted := interests[pods]
		if !isWanted {
			w.stop()
		}
		return !isWanted
	})
	if len(p.of[app]) == 0 {
		delete(p.of, app)
	}
}

// start runs a reflector until it fails. The next read then starts another, so the Application is woken. That is not done for one
// that fails at once, as for a tenant who may list pods but not watch them, since it would never end.
func (w *podWatch) start(ctx context.Context, pods live.Interest, changed func()) {
	w.ctx, w.stop = context.WithCancel(ctx)
	readersWait, endWait := context.WithTimeout(w.ctx, readerTimeout)
	w.readersWait, w.problems.listed, w.problems.changed = readersWait, endWait, changed
	source := cache.NewFilteredListWatchFromClient(w.view.compact.core, "pods", pods.Namespace, func(options *metav1.ListOptions) {
		options.LabelSelector = pods.Labels
	})
	reflector := cache.NewReflectorWithOptions(source, &corev1.Pod{}, &w.problems, cache.ReflectorOptions{Name: pods.String()})
	go func() {
		defer w.stop()
		if member := w.view.connection; member != nil {
			defer context.AfterFunc(member.Lifetime(), w.stop)()
		}
		logger, began := klog.FromContext(ctx).V(4), time.Now()
		_ = panics.Catch(func() { // As after any other end, the next read starts a new watch.
			if err := reflector.ListAndWatchWithContext(klog.NewContext(w.ctx, logger)); err != nil {
				logger.Info("Could not watch the pods of a workload", "namespace", pods.Namespace, "selector", pods.Labels, "cause", err)
			}
		})
		if w.ctx.Err() == nil && time.Since(began) > readerTimeout {
			w.stop()
			changed()
		}
	}()
}

// newCoreClient prefers protobuf, in which a pod is decoded several times as fast.
func newCoreClient(config *rest.Config, httpClient *http.Client) (rest.Interface, error) {
	config = rest.CopyConfig(config)
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	core, err := coreclient.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return core.RESTClient(), nil
}
