// Package localchart installs Mizzen's chart on a cluster of package localcluster, where no container runs. Its caller starts the
// programs that the pods would have run, on loopback.
package localchart

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes"

	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
)

// The Helm release has this name and namespace.
const Name, Namespace = "mizzen", "vela-system"

// toLoopback makes a Service lead to this machine, under its usual name and port. An endpoint may not be a loopback address.
const toLoopback = `{"spec": {"type": "ExternalName", "externalName": "127.0.0.1", "clusterIP": null, "clusterIPs": null, "ipFamilies": null, "ipFamilyPolicy": null}}`

// Release is an installed chart whose Deployments have no pods.
type Release struct {
	cluster *localcluster.Cluster
	api     kubernetes.Interface
}

// Install installs the chart in a folder, with a free port for the webhooks. values may be nil.
func Install(ctx context.Context, cluster *localcluster.Cluster, folder string, values map[string]any) (*Release, error) {
	chart, err := loader.Load(folder)
	if err != nil {
		return nil, err
	}
	ports, err := localcluster.FreePorts(1)
	if err != nil {
		return nil, err
	}
	helm, discoveryCache := action.NewConfiguration(), filepath.Join(filepath.Dir(cluster.Kubeconfig), "cache")
	flags := &genericclioptions.ConfigFlags{KubeConfig: &cluster.Kubeconfig, Namespace: new(Namespace), CacheDir: &discoveryCache}
	if err := helm.Init(flags, Namespace, "secret"); err != nil {
		return nil, err
	}
	install := action.NewInstall(helm)
	install.ReleaseName, install.Namespace, install.CreateNamespace = Name, Namespace, true
	install.WaitStrategy, install.Timeout, install.DisableOpenAPIValidation = kube.HookOnlyStrategy, localcluster.WaitTimeout, true
	onLoopback := map[string]any{
		"replicaCount": 0, "webhookService": map[string]any{"port": ports[0]},
		"multicluster": map[string]any{"clusterGateway": map[string]any{"replicaCount": 0}},
	}
	if _, err := install.RunWithContext(ctx, chart, util.CoalesceTables(onLoopback, values)); err != nil {
		return nil, fmt.Errorf("installing %s: %w", folder, err)
	}
	api, err := kubernetes.NewForConfig(cluster.Config)
	if err != nil {
		return nil, err
	}
	r := &Release{cluster: cluster, api: api}
	return r, r.leadServicesToLoopback(ctx)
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

// Command prepares a program as the pod of a Deployment would run it: with its arguments, and as its service account.
// The caller must add the arguments that move the program's listeners to loopback.
func (r *Release) Command(ctx context.Context, deployment, program string) (*exec.Cmd, error) {
	found, err := r.api.AppsV1().Deployments(Namespace).Get(ctx, deployment, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pod := found.Spec.Template.Spec
	kubeconfig, err := r.cluster.KubeconfigOf(ctx, Namespace, pod.ServiceAccountName)
	if err != nil {
		return nil, err
	}
	return r.cluster.Command(program, append(pod.Containers[0].Args, "--kubeconfig="+kubeconfig)...), nil
}

// Manager is a running mizzen-core.
type Manager struct{ MetricsURL string }

// StartManager runs the controller manager with further arguments, and returns once it is ready.
func (r *Release) StartManager(ctx context.Context, group *procgroup.Group, program string, args ...string) (Manager, error) {
	ports, err := localcluster.FreePorts(2)
	if err != nil {
		return Manager{}, err
	}
	cmd, err := r.Command(ctx, Name, program)
	if err != nil {
		return Manager{}, err
	}
	health, metrics := localcluster.Address(ports[0]), localcluster.Address(ports[1])
	// The addresses come last, and so win.
	cmd.Args = slices.Concat(cmd.Args, args, []string{"--health-addr=" + health, "--metrics-addr=" + metrics, "--webhook-host=127.0.0.1"})
	if err := group.Start("mizzen-core", cmd); err != nil {
		return Manager{}, err
	}
	return Manager{MetricsURL: "http://" + metrics + "/metrics"}, localcluster.Await(ctx, "mizzen-core to be ready", func(ctx context.Context) error {
		if err := get(ctx, "http://"+health+"/readyz"); err != nil {
			return err
		}
		return r.callWebhooks(ctx)
	})
}

// callWebhooks fails until the API server has seen the CA bundles, which is a moment after the manager has written them.
func (r *Release) callWebhooks(ctx context.Context) error {
	const empty = `{"apiVersion": "core.oam.dev/v1beta1", "kind": "Application", "metadata": {"generateName": "probe-"}, "spec": {"components": []}}`
	return r.api.CoreV1().RESTClient().Post().AbsPath("/apis/core.oam.dev/v1beta1/namespaces/default/applications").
		Param("dryRun", metav1.DryRunAll).SetHeader("Content-Type", "application/json").Body([]byte(empty)).Do(ctx).Error()
}

func get(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return nil
}
