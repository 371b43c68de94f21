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

func (p *pass) nodeGroups(ctx context.Context) (groups []group) {
	for _, spec := range p.object.Spec.NodeGroups {
		g := group{GroupReference: extensions.GroupReference{Kind: "NodeGroup", Name: spec.Name}}
		var nodes []corev1.Node
		nodes, g.err = p.nodes.list(ctx, spec)
		for _, node := range nodes {
			g.vms = append(g.vms, vsphere.VMKey{BIOSUUID: biosUUID(node.Spec.ProviderID)})
		}
		groups = append(groups, g)
	}
	return groups
}

// nodeFollower reads nodes, and is a source that wakes the objects that have groups on a cluster whose nodes change.
// A cluster is watched only while some object names it.
type nodeFollower struct {
	hub   *cluster.Connection
	fleet *cluster.Fleet

	mu       sync.Mutex
	lifetime context.Context
	queue    external.Queue
	clusters map[client.ObjectKey][]string
	watches  map[string]nodeWatch
}

type nodeWatch struct {
	through *cluster.Connection
	stop    context.CancelFunc
}

// Start implements source.Source.
func (f *nodeFollower) Start(ctx context.Context, queue external.Queue) error {
	f.lifetime, f.queue, f.clusters, f.watches = ctx, queue, map[client.ObjectKey][]string{}, map[string]nodeWatch{}
	if f.fleet != nil {
		f.fleet.OnChange(f.wake)
	}
	return nil
}

func (f *nodeFollower) String() string { return "followed nodes" }

func clusterOf(spec extensions.NodeGroup) string { return cmp.Or(spec.Cluster, oam.LocalCluster) }

// follow replaces the clusters that an object depends on.
func (f *nodeFollower) follow(reader client.ObjectKey, groups []extensions.NodeGroup) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.clusters, reader)
	for _, spec := range groups {
		f.clusters[reader] = append(f.clusters[reader], clusterOf(spec))
	}
	for name, watch := range f.watches {
		if len(f.readersOf(name)) == 0 {
			watch.stop()
			delete(f.watches, name)
		}
	}
}

func (f *nodeFollower) readersOf(name string) (readers []client.ObjectKey) {
	for reader, names := range f.clusters {
		if slices.Contains(names, name) {
			readers = append(readers, reader)
		}
	}
	return readers
}

func (f *nodeFollower) wake(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, reader := range f.readersOf(name) {
		f.queue.Add(reconcile.Request{NamespacedName: reader})
	}
}

func (f *nodeFollower) list(ctx context.Context, spec extensions.NodeGroup) ([]corev1.Node, error) {
	selector, err := metav1.LabelSelectorAsSelector(&spec.NodeSelector)
	if err != nil {
		return nil, external.Invalid(extensions.ReasonInvalidParameters, "nodeSelector: %v", err)
	}
	name, connection := clusterOf(spec), f.hub
	if name != oam.LocalCluster {
		if connection, err = f.fleet.Connect(name); err != nil {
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
	f.watch(name, connection, core)
	return nodes.Items, nil
}

// watch begins with an event for each node, so nothing is lost between a list and its start.
func (f *nodeFollower) watch(name string, connection *cluster.Connection, core *corev1client.CoreV1Client) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if old, found := f.watches[name]; old.through == connection {
		return
	} else if found {
		old.stop()
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(core.RESTClient(), "nodes", "", fields.Everything()), ObjectType: &corev1.Node{},
		Transform: trimNode,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { f.wake(name) }, DeleteFunc: func(any) { f.wake(name) },
			UpdateFunc: func(before, after any) {
				if old, node := before.(*corev1.Node), after.(*corev1.Node); old.Spec.ProviderID != node.Spec.ProviderID || !maps.Equal(old.Labels, node.Labels) {
					f.wake(name)
				}
			},
		},
	})
	ctx, stop := context.WithCancel(f.lifetime)
	if connection != f.hub {
		context.AfterFunc(connection.Lifetime(), stop)
	}
	f.watches[name] = nodeWatch{through: connection, stop: stop}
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
