package members

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

const nodeUsagePath = "/apis/metrics.k8s.io/v1beta1/nodes"

// meter measures the hub cluster and each member.
type meter struct {
	fleet     *cluster.Fleet
	local     *rest.Config
	localHTTP *http.Client
	interval  time.Duration
	gauges    gauges
}

func (m *meter) run(ctx context.Context) {
	go m.keep(ctx, oam.LocalCluster, nil)
	forEach(ctx, m.fleet, m.keep)
}

func (m *meter) keep(ctx context.Context, name string, changes signal) {
	latest, remove := m.gauges.add(name)
	context.AfterFunc(ctx, remove)
	var reported string
	for going := true; going; going = changes.wait(ctx, time.After(m.interval)) {
		r, err := m.measure(ctx, name)
		latest.Store(&r)
		// The fleet logs outages. Any other error is logged here, once.
		if err == nil {
			reported = ""
		} else if ctx.Err() == nil && !cluster.IsUnreachable(err) && err.Error() != reported {
			klog.ErrorS(err, "Could not measure a cluster", "cluster", name)
			reported = err.Error()
		}
	}
}

// measure returns as much as it could read, also with an error.
func (m *meter) measure(ctx context.Context, name string) (r reading, _ error) {
	core, err := m.clientOf(name)
	if err != nil {
		return r, err
	}
	nodes, err := core.Nodes().List(ctx, metav1.ListOptions{ResourceVersion: "0"}) // from the server's cache
	r.connected = err == nil || apierrors.IsForbidden(err)
	if err != nil {
		return r, fmt.Errorf("listing nodes: %w", err)
	}
	r.nodes = sum(nodes.Items)
	r.usage, err = usageOf(ctx, core.RESTClient())
	if err != nil && !apierrors.IsNotFound(err) {
		return r, fmt.Errorf("reading %s: %w", nodeUsagePath, err)
	}
	return r, nil
}

func (m *meter) clientOf(name string) (*typedcorev1.CoreV1Client, error) {
	if name == oam.LocalCluster {
		return typedcorev1.NewForConfigAndClient(m.local, m.localHTTP)
	}
	connection, err := m.fleet.Connect(name)
	if err != nil {
		return nil, err
	}
	return typedcorev1.NewForConfigAndClient(connection.Config, connection.HTTP)
}

func sum(nodes []corev1.Node) *nodeTotals {
	totals := &nodeTotals{capacity: corev1.ResourceList{}, allocatable: corev1.ResourceList{}}
	for _, node := range nodes {
		if metav1.HasLabel(node.ObjectMeta, "node-role.kubernetes.io/control-plane") || metav1.HasLabel(node.ObjectMeta, "node-role.kubernetes.io/master") {
			totals.masters++
		} else {
			totals.workers++
		}
		addTo(totals.capacity, node.Status.Capacity)
		addTo(totals.allocatable, node.Status.Allocatable)
	}
	return totals
}

func usageOf(ctx context.Context, api rest.Interface) (corev1.ResourceList, error) {
	answer, err := api.Get().AbsPath(nodeUsagePath).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var nodes struct {
		Items []struct{ Usage corev1.ResourceList }
	}
	if err := json.Unmarshal(answer, &nodes); err != nil {
		return nil, err
	}
	total := corev1.ResourceList{}
	for _, node := range nodes.Items {
		addTo(total, node.Usage)
	}
	return total, nil
}

func addTo(total, more corev1.ResourceList) {
	for name, amount := range more {
		sum := total[name]
		sum.Add(amount)
		total[name] = sum
	}
}
