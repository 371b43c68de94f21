package members

import (
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
)

// reading is one measurement of a cluster. What could not be read is nil, and has no series, so that an old figure is never
// shown as current.
type reading struct {
	connected bool
	nodes     *nodeTotals
	usage     corev1.ResourceList
}

type nodeTotals struct {
	workers, masters      int
	capacity, allocatable corev1.ResourceList
}

func gauge(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("cluster_"+name, help, []string{"cluster"}, nil)
}

// resourceGauges has a gauge for each resource that is shown.
type resourceGauges map[corev1.ResourceName]*prometheus.Desc

var (
	connected = gauge("isconnected", "1 if the cluster's API server answered when last asked, else 0.")
	workers   = gauge("worker_node_number", "Nodes without a control-plane role.")
	masters   = gauge("master_node_number", "Nodes with a control-plane role.")

	capacity = resourceGauges{
		corev1.ResourceCPU:    gauge("cpu_capacity", "Millicores that the nodes have."),
		corev1.ResourceMemory: gauge("memory_capacity", "Bytes of memory that the nodes have."),
		corev1.ResourcePods:   gauge("pod_capacity", "Pods that the nodes can hold."),
	}
	allocatable = resourceGauges{
		corev1.ResourceCPU:    gauge("cpu_allocatable", "Millicores that the nodes offer to pods."),
		corev1.ResourceMemory: gauge("memory_allocatable", "Bytes of memory that the nodes offer to pods."),
		corev1.ResourcePods:   gauge("pod_allocatable", "Pods that may be scheduled on the nodes."),
	}
	usage = resourceGauges{
		corev1.ResourceCPU:    gauge("cpu_usage", "Millicores in use on the nodes, according to metrics.k8s.io."),
		corev1.ResourceMemory: gauge("memory_usage", "Bytes of memory in use on the nodes, according to metrics.k8s.io."),
	}
)

// gauges shows the latest reading of each cluster. A scrape asks no cluster.
type gauges struct {
	latest sync.Map // name to *atomic.Pointer[reading]
}

// add returns where to store a cluster's readings, and a function that removes its series. That function leaves alone the
// series of a later cluster with the same name.
func (g *gauges) add(name string) (latest *atomic.Pointer[reading], remove func()) {
	latest = new(atomic.Pointer[reading])
	g.latest.Store(name, latest)
	return latest, func() { g.latest.CompareAndDelete(name, latest) }
}

// Describe implements prometheus.Collector.
func (*gauges) Describe(out chan<- *prometheus.Desc) {
	all := reading{nodes: &nodeTotals{}, usage: corev1.ResourceList{}}
	all.each(func(desc *prometheus.Desc, _ float64) { out <- desc })
}

// Collect implements prometheus.Collector.
func (g *gauges) Collect(out chan<- prometheus.Metric) {
	for name, latest := range g.latest.Range {
		if r := latest.(*atomic.Pointer[reading]).Load(); r != nil {
			r.each(func(desc *prometheus.Desc, value float64) {
				out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, name.(string))
			})
		}
	}
}

func (r *reading) each(show func(*prometheus.Desc, float64)) {
	if r.connected {
		show(connected, 1)
	} else {
		show(connected, 0)
	}
	if n := r.nodes; n != nil {
		show(workers, float64(n.workers))
		show(masters, float64(n.masters))
		capacity.each(n.capacity, show)
		allocatable.each(n.allocatable, show)
	}
	if r.usage != nil {
		usage.each(r.usage, show)
	}
}

func (g resourceGauges) each(amounts corev1.ResourceList, show func(*prometheus.Desc, float64)) {
	for name, desc := range g {
		if amount := amounts[name]; name == corev1.ResourceCPU {
			show(desc, float64(amount.MilliValue()))
		} else {
			show(desc, amount.AsApproximateFloat64())
		}
	}
}
