package simnode

import (
	"context"
	"fmt"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
)

// keepAlive states each node afresh, which also brings back one that was deleted, or given up
// on while the machine slept.
func (n *Nodes) keepAlive(ctx context.Context) error {
	for _, name := range n.names {
		if err := n.announce(ctx, name); err != nil {
			return fmt.Errorf("announcing node %s: %w", name, err)
		}
	}
	return nil
}

func (n *Nodes) announce(ctx context.Context, name string) error {
	apply := metav1.ApplyOptions{FieldManager: "simnode", Force: true}
	node := coreapply.Node(name).WithLabels(map[string]string{
		corev1.LabelHostname:   name,
		corev1.LabelOSStable:   "linux",
		corev1.LabelArchStable: runtime.GOARCH,
	})
	if _, err := n.client.CoreV1().Nodes().Apply(ctx, node, apply); err != nil {
		return err
	}
	if _, err := n.client.CoreV1().Nodes().ApplyStatus(ctx, coreapply.Node(name).WithStatus(nodeStatus()), apply); err != nil {
		return err
	}
	lease := coordinationapply.Lease(name, corev1.NamespaceNodeLease).WithSpec(coordinationapply.LeaseSpec().
		WithHolderIdentity(name).WithLeaseDurationSeconds(int32(4 * heartbeat.Seconds())).WithRenewTime(metav1.NowMicro()))
	_, err := n.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Apply(ctx, lease, apply)
	return err
}

// nodeStatus has no address, so `kubectl logs` fails at once and the API server dials nothing.
func nodeStatus() *coreapply.NodeStatusApplyConfiguration {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("1000"),
		corev1.ResourceMemory: resource.MustParse("4Ti"),
		corev1.ResourcePods:   resource.MustParse("1M"),
	}
	return coreapply.NodeStatus().WithCapacity(capacity).WithAllocatable(capacity).
		WithNodeInfo(coreapply.NodeSystemInfo().WithKubeletVersion("simulated")).
		WithConditions(coreapply.NodeCondition().WithType(corev1.NodeReady).WithStatus(corev1.ConditionTrue).
			WithReason("Simulated").WithMessage("This node runs no containers."))
}
