// Package localchart installs Mizzen's chart, or KubeVela's, on a cluster of package localcluster, where no container runs.
// Its caller starts the programs that the pods would have run, on loopback.
package localchart

import (
	"context"
	"fmt"
	"path/filepath"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes"

	"mizzen.dev/mizzen/hack/localcluster"
)

// The Helm release of Mizzen's chart has this name, and that of either chart this namespace.
const (
	Name      = "mizzen"
	Namespace = "vela-system"
)

// toLoopback makes a Service lead to this machine, under its usual name and port. An endpoint may not be a loopback address.
const toLoopback = `{"spec": {"type": "ExternalName", "externalName": "127.0.0.1", "clusterIP": null, "clusterIPs": null, "ipFamilies": null, "ipFamilyPolicy": null}}`

// Release is an installed chart whose Deployments have no pods.
type Release struct {
	cluster *localcluster.Cluster
	api     kubernetes.Interface
	// name is the Helm release's, and manager that of the controller manager's Deployment.
	name, manager            string
	webhookPort, gatewayPort int
	// managerArgs make up for what the manager would find in its pod.
	managerArgs []string
}

// Install installs Mizzen's chart, which is in a folder, with free ports for the webhooks and the gateway. values may be nil.
func Install(ctx context.Context, cluster *localcluster.Cluster, folder string, values map[string]any) (*Release, error) {
	r := &Release{cluster: cluster, name: Name, manager: Name}
	return r, r.install(ctx, folder, values)
}

func (r *Release) install(ctx context.Context, folder string, values map[string]any) error {
	chart, err := loader.Load(folder)
	if err != nil {
		return err
	}
	ports, err := localcluster.FreePorts(2)
	if err != nil {
		return err
	}
	r.webhookPort, r.gatewayPort = ports[0], ports[1]
	helm, discoveryCache := action.NewConfiguration(), r.path("cache")
	flags := &genericclioptions.ConfigFlags{KubeConfig: &r.cluster.Kubeconfig, Namespace: new(Namespace), CacheDir: &discoveryCache}
	if err := helm.Init(flags, Namespace, "secret"); err != nil {
		return err
	}
	install := action.NewInstall(helm)
	install.ReleaseName, install.Namespace, install.CreateNamespace, install.DisableHooks = r.name, Namespace, true, true
	install.WaitStrategy, install.Timeout, install.DisableOpenAPIValidation = kube.HookOnlyStrategy, localcluster.WaitTimeout, true
	onLoopback := map[string]any{
		"replicaCount": 0, "webhookService": map[string]any{"port": r.webhookPort},
		"multicluster": map[string]any{"clusterGateway": map[string]any{"replicaCount": 0, "port": r.gatewayPort}},
	}
	if _, err := install.RunWithContext(ctx, chart, util.CoalesceTables(onLoopback, values)); err != nil {
		return fmt.Errorf("installing %s: %w", folder, err)
	}
	r.api, err = kubernetes.NewForConfig(r.cluster.Config)
	if err != nil {
		return err
	}
	return r.leadServicesToLoopback(ctx)
}

// path names a file that ends with the cluster.
func (r *Release) path(elements ...string) string {
	return filepath.Join(filepath.Dir(r.cluster.Kubeconfig), filepath.Join(elements...))
}

func (r *Release) leadServicesToLoopback(ctx context.Context) error {
	services := r.api.CoreV1().Services(Namespace)
	list, err := services.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, service := range list.Items {
		if _, err := services.Patch(ctx, service.Name, types.MergePatchType, []byte(toLoopback), metav1.PatchOptions{}); err != nil {
			return fmt.Errorf("leading Service %s to loopback: %w", service.Name, err)
		}
	}
	return nil
}
