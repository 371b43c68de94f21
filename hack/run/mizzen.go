package main

import (
	"context"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
)

// systemNamespace is where mizzen-core looks for definitions by default.
const systemNamespace = "vela-system"

func install(ctx context.Context, cluster *localcluster.Cluster, crds string) error {
	if _, err := envtest.InstallCRDs(cluster.Config, envtest.CRDInstallOptions{
		Paths: []string{crds}, ErrorIfPathMissing: true, MaxTime: localcluster.WaitTimeout,
	}); err != nil {
		return fmt.Errorf("installing the CRDs: %w", err)
	}
	c, err := client.New(cluster.Config, client.Options{})
	if err != nil {
		return err
	}
	if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: systemNamespace}}); err != nil {
		return fmt.Errorf("creating namespace %s: %w", systemNamespace, err)
	}
	builtIn, err := definitions.Objects(systemNamespace)
	if err != nil {
		return err
	}
	for _, definition := range builtIn {
		if err := c.Create(ctx, definition); err != nil {
			return fmt.Errorf("installing %s %s: %w", definition.GetKind(), definition.GetName(), err)
		}
	}
	return nil
}

// startMizzen returns once the controller manager is ready.
func startMizzen(ctx context.Context, group *procgroup.Group, cluster *localcluster.Cluster, opts options) (metricsURL string, err error) {
	ports, err := localcluster.FreePorts(2)
	if err != nil {
		return "", err
	}
	health, metrics := localcluster.Address(ports[0]), localcluster.Address(ports[1])
	// Ours come last and so win: the run depends on them.
	cmd := cluster.Command(opts.core, opts.coreArgs...)
	cmd.Args = append(cmd.Args, "--health-addr="+health, "--metrics-addr="+metrics)
	if opts.clusters > 1 {
		cmd.Args = append(cmd.Args, "--enable-cluster-gateway")
	}
	if err := group.Start("mizzen-core", cmd); err != nil {
		return "", err
	}
	return "http://" + metrics + "/metrics", localcluster.Await(ctx, "mizzen-core to be ready", func(ctx context.Context) error {
		return get(ctx, "http://"+health+"/readyz")
	})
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
