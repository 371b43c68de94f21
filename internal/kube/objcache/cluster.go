package objcache

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/process/fair"
)

// Cluster reads objects, from a watch where it can and from the server where it cannot. It covers the hub cluster
// and the member clusters: a Ref says which one is meant.
type Cluster struct {
	local     *view
	version   localVersion
	members   members
	followers followers
	pods      podWatches
	reviews   *reviews
	share     share
	pacer     pacer
}

// NewCluster returns a Cluster that watches nothing until it is started, and has no members until it is given a fleet.
func NewCluster(config *rest.Config, httpClient *http.Client, mapper meta.RESTMapper) (*Cluster, error) {
	local, err := newView(config, httpClient, mapper)
	if err != nil {
		return nil, err
	}
	return &Cluster{local: local}, nil
}

// Start lets each kind be watched from its first read until ctx ends. enqueue is called for each Application
// that owns or shares an object that changed.
func (c *Cluster) Start(ctx context.Context, enqueue func(types.NamespacedName)) {
	wake := newWaker(c.pacer.paced(enqueue))
	c.followers.start(ctx, wake.now)
	c.pods.start(ctx, wake.soon)
	served := subscriber{changed: forHolders(wake.now), progressed: forHolders(wake.soon), has: c.share.has}
	c.local.start(ctx, served)
	c.members.start(ctx, served)
}

// forHolders returns a function that wakes the Applications which own or share an object.
func forHolders(wake func(types.NamespacedName)) func(*live.Object) {
	return func(object *live.Object) {
		if object.Owner.Name != "" {
			wake(object.Owner)
		}
		for _, sharer := range object.SharedBy {
			wake(sharer)
		}
	}
}

// Peek returns the object as its watch has it. When watched is true, nil means that no Application owns such an object;
// one without ownership labels may exist.
func (c *Cluster) Peek(ctx context.Context, ref live.Ref) (object *live.Object, watched bool) {
	fair.KeepWorking(ctx)
	cluster.Visit(ctx, ref.Cluster)
	v, err := c.viewOf(ref.Cluster)
	if err != nil || !c.mayReadCache(ctx, ref) {
		return nil, false
	}
	w := v.watchOf(ref)
	if w == nil {
		return nil, false
	}
	v.awaitFirstList(ctx, w)
	if !w.isCurrent() {
		return nil, false
	}
	object = w.store.get(ref.NamespacedName)
	if object != nil && object.IsStub() {
		return nil, false
	}
	return object, true
}

// Get returns the object from its watch, or else from the server. Nil means that the server has none.
func (c *Cluster) Get(ctx context.Context, ref live.Ref) (*live.Object, error) {
	if object, _ := c.Peek(ctx, ref); object != nil {
		return object, nil
	}
	return c.Fetch(ctx, ref)
}

// Fetch asks the server. Nil means that it has no such object.
func (c *Cluster) Fetch(ctx context.Context, ref live.Ref) (*live.Object, error) {
	cluster.Visit(ctx, ref.Cluster)
	v, mapping, err := c.mapping(ref)
	if err != nil {
		return nil, err
	}
	full, err := v.resource(mapping, ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, v.confirmAbsence(ref, mapping, err)
	}
	if err != nil {
		return nil, err
	}
	object, err := live.Compact(full)
	if err == nil {
		object.Unversioned = object.ResourceVersion == "" && object.Owner.Name == ""
		c.addAnswer(ref, object, false)
	}
	return object, err
}

// Wrote takes the server's answer to a write by the object's owner, so that the next read sees it.
func (c *Cluster) Wrote(ref live.Ref, answer *live.Object) { c.addAnswer(ref, answer, true) }

func (c *Cluster) addAnswer(ref live.Ref, object *live.Object, ownWrite bool) {
	if v, err := c.viewOf(ref.Cluster); err == nil && object.Owner.Name != "" {
		if w := v.runningWatch(ref); w != nil {
			// The event of a shared object must still enqueue the other Applications that share it.
			w.store.addAnswer(object, ownWrite && len(object.SharedBy) < 2)
		}
	}
}

// NotifyWhenSynced starts the hub cluster's watches for the kinds of those objects. If one has not synced yet, it reports true, and
// calls then once that watch has synced, failed or timed out.
func (c *Cluster) NotifyWhenSynced(objects []v1beta1.ClusterObjectReference, then func()) bool {
	var unsynced *kindWatch
	for _, stored := range objects {
		if ref := live.RefFrom(stored); ref.Cluster == "" {
			if w := c.local.watchOf(ref); w != nil && w.tried.Err() == nil {
				unsynced = w
			}
		}
	}
	if unsynced != nil {
		context.AfterFunc(unsynced.tried, then)
	}
	return unsynced != nil
}
