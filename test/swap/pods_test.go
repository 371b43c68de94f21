package swap_test

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

// runPods starts Kubernetes' own controllers, so that Deployments have pods and garbage is collected.
func (s *site) runPods() {
	s.Helper()
	command := exec.CommandContext(s.Context(), filepath.Join(s.env.Assets, "kube-controller-manager"),
		"--kubeconfig="+testenv.Kubeconfig(s, s.env.Config), "--secure-port=0", "--leader-elect=false",
		"--controllers=deployment,replicaset,garbagecollector")
	command.Env = testenv.Environ()
	s.must(command.Start())
	s.Cleanup(func() { _ = command.Wait() }) // the test's end kills it
	s.hasPods = true
}

// reportPodsReady plays the kubelet, once.
func (s *site) reportPodsReady(namespace string) {
	s.Helper()
	var pods corev1.PodList
	s.must(s.env.Client.List(s.Context(), &pods, client.InNamespace(namespace), client.MatchingFields{"status.phase": string(corev1.PodPending)}))
	ready := client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`))
	for i := range pods.Items {
		s.must(client.IgnoreNotFound(s.env.Client.Status().Patch(s.Context(), &pods.Items[i], ready)))
	}
}

// waitPods waits until the Deployments' controller has acted on all that has been written.
func (s *site) waitPods() {
	s.Helper()
	testenv.Eventually(s, "each Deployment to have its pods", func() error {
		s.reportReady()
		var deployments appsv1.DeploymentList
		s.must(s.env.Client.List(s.Context(), &deployments))
		var behind []error
		for _, d := range deployments.Items {
			if status := d.Status; d.Namespace != testenv.SystemNamespace &&
				(status.ObservedGeneration != d.Generation || status.UpdatedReplicas != *d.Spec.Replicas || status.Replicas != *d.Spec.Replicas) {
				behind = append(behind, fmt.Errorf("%s has %+v", d.Name, status))
			}
		}
		return errors.Join(behind...)
	})
}
