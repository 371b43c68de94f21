package localchart

import (
	"context"
	"fmt"
	"strings"

	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
)

const gatewayAPIService = "/apis/apiregistration.k8s.io/v1/apiservices/v1alpha1.cluster.core.oam.dev"

// StartGateway runs KubeVela's cluster gateway, and returns once the API server reaches it. Under Mizzen's chart, the manager
// must be running, since it makes the certificate.
func (r *Release) StartGateway(ctx context.Context, group *procgroup.Group, program string) error {
	cmd, kubeconfig, err := r.Command(ctx, r.name+"-cluster-gateway", program)
	if err != nil {
		return err
	}
	for i, arg := range cmd.Args {
		// KubeVela's chart sets this gate for an old image, and later ones refuse it.
		cmd.Args[i] = strings.Replace(arg, "APIPriorityAndFairness=false,", "", 1)
	}
	cmd.Args = append(cmd.Args, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", r.gatewayPort),
		"--kubeconfig="+kubeconfig, "--authentication-kubeconfig="+kubeconfig, "--authorization-kubeconfig="+kubeconfig)
	if err := group.Start("cluster-gateway", cmd); err != nil {
		return err
	}
	return localcluster.Await(ctx, "the cluster gateway to be available", func(ctx context.Context) error {
		return r.api.CoreV1().RESTClient().Get().AbsPath("/apis/cluster.core.oam.dev/v1alpha1/clustergateways").Do(ctx).Error()
	})
}
