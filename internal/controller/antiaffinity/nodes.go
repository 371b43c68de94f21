package antiaffinity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/external"
	"mizzen.dev/mizzen/internal/external/vsphere"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

func (rc *reconciliation) nodeGroups(ctx context.Context) (groups []group) {
	for _, spec := range rc.object.Spec.NodeGroups {
		g := group{GroupReference: extensions.GroupReference{Kind: "NodeGroup", Name: spec.Name}}
		var nodes []corev1.Node
		nodes, g.err = rc.nodes.list(ctx, spec)
		for _, node := range nodes {
			g.vms = append(g.vms, vsphere.VMKey{BIOSUUID: biosUUID(node.Spec.ProviderID)})
		}
		groups = append(groups, g)
	}
	return groups
}

// nodeWatcher reads nodes, and is a source that enqueues the objects that have groups on a cluster whose nodes change.
// A cluster is watched only while some object names it.
type nodeWatcher struct {
	hub   *cluster.Connection
	fleet *cluster.Fleet

	mu       sync.Mutex
	lifetime context.Context
	queue    external.Queue
	clusters map[client.ObjectKey][]string
	watches  map[string]nodeWatch
}

type nodeWatch struct {
	connection *cluster.Connection
	stop       context.CancelFunc
}

// Start implements source.Source.
func (n *nodeWatcher) Start(ctx context.Context, queue external.Queue) error {
	n.lifetime, n.queue, n.clusters, n.watches = ctx, queue, map[client.ObjectKey][]string{}, map[string]nodeWatch{}
	if n.fleet != nil {
		n.fleet.OnChange(n.enqueue)
	}
	return nil
}

func (n *nodeWatcher) String() string { return "watched nodes" }

func clusterOf(spec extensions.NodeGroup) string { return cmp.Or(spec.Cluster, oam.LocalCluster) }

// track replaces the clusters that an object depends on.
func (n *nodeWatcher) track(reader client.ObjectKey, groups []extensions.NodeGroup) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.clusters, reader)
	for _, spec := range groups {
		n.clusters[reader] = append(n.clusters[reader], clusterOf(spec))
	}
	for name, watch := range n.watches {
		if len(n.readersOf(name)) == 0 {
			watch.stop()
			delete(n.watches, name)
		}
	}
}

func (n *nodeWatcher) readersOf(name string) (readers []client.ObjectKey) {
	for reader, names := range n.clusters {
		if slices.Contains(names, name) {
			readers = append(readers, reader)
		}
	}
	return readers
}

func (n *nodeWatcher) enqueue(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, reader := range n.readersOf(name) {
		n.queue.Add(reconcile.Request{NamespacedName: reader})
	}
}

func (n *nodeWatcher) list(ctx context.Context, spec extensions.NodeGroup) ([]corev1.Node, error) {
	selector, err := metav1.LabelSelectorAsSelector(&spec.NodeSelector)
	if err != nil {
		return nil, external.Invalid(extensions.ReasonInvalidParameters, "nodeSelector: %v", err)
	}
	name, connection := clusterOf(spec), n.hub
	if name != oam.LocalCluster {
		connection, err = n.fleet.Connect(name)
		if err != nil {
			return nil, err
		}
	}
	core, err := corev1client.NewForConfigAndClient(connection.Config, connection.HTTP)
	if err != nil {
		return nil, err
	}
	nodes, err := core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, fmt.Errorf("listing the nodes of cluster %s: %w", name, err)
	}
	n.watch(name, connection, core)
	return nodes.Items, nil
}

// watch starts an informer on a cluster's nodes, unless this connection has one. An informer begins with an event for each node,
// so a change between the caller's list and its start is not missed.
func (n *nodeWatcher) watch(name string, connection *cluster.Connection, core *corev1client.CoreV1Client) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if old, found := n.watches[name]; old.connection == connection {
		return
	} else if found {
		old.stop()
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(core.RESTClient(), "nodes", "", fields.Everything()), ObjectType: &corev1.Node{},
		Transform: trimNode,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { n.enqueue(name) }, DeleteFunc: func(any) { n.enqueue(name) },
			UpdateFunc: func(before, after any) {
				if old, node := before.(*corev1.Node), after.(*corev1.Node); old.Spec.ProviderID != node.Spec.ProviderID || !maps.Equal(old.Labels, node.Labels) {
					n.enqueue(name)
				}
			},
		},
	})
	ctx, stop := context.WithCancel(n.lifetime)
	if connection != n.hub {
		context.AfterFunc(connection.Lifetime(), stop)
	}
	n.watches[name] = nodeWatch{connection: connection, stop: stop}
	go informer.RunWithContext(ctx)
}

func trimNode(object any) (any, error) {
	if node, is := object.(*corev1.Node); is {
		return &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion, Labels: node.Labels},
			Spec:       corev1.NodeSpec{ProviderID: node.Spec.ProviderID},
		}, nil
	}
	return object, nil
}
