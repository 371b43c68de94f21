// Package simnode fakes the scheduler and the kubelets of a cluster that runs no containers.
//
// Every pod is bound at once and becomes ready, or succeeds at once if it is not meant to restart.
// Images, probes, resources, taints and selectors are ignored, and pods get no address.
package simnode

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

// heartbeat is a kubelet's own period, well within the controller manager's grace period.
const heartbeat = 10 * time.Second

// Nodes is a set of simulated nodes in one cluster.
type Nodes struct {
	// ReadyAfter, if set before Run, says how long a pod runs until it passes its readiness probe.
	ReadyAfter func(*corev1.Pod) time.Duration
	// FailsAfter, if set before Run, says whether a pod that is meant to keep running fails, and how long after its start.
	// From then on it is not ready.
	FailsAfter func(*corev1.Pod) (after time.Duration, fails bool)

	client kubernetes.Interface
	names  []string
}

// Register creates count ready nodes. They do nothing until Run is called.
func Register(ctx context.Context, config *rest.Config, count int) (*Nodes, error) {
	if count < 1 {
		return nil, fmt.Errorf("asked for %d nodes; use 1 or more", count)
	}
	client, err := kubernetes.NewForConfig(rest.AddUserAgent(rest.CopyConfig(config), "simnode"))
	if err != nil {
		return nil, err
	}
	n := &Nodes{client: client}
	for i := range count {
		n.names = append(n.names, fmt.Sprintf("simulated-%d", i+1))
	}
	return n, n.keepAlive(ctx)
}

// Run keeps the nodes alive and serves their pods until ctx ends. It logs what fails to the
// context's logger, and tries again.
func (n *Nodes) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := n.keepAlive(ctx); err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Missed a heartbeat")
			}
		}, heartbeat)
	})
	running.Go(func() { n.servePods(ctx) })
	running.Wait()
}
