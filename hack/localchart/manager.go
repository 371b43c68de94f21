package localchart

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/hack/localcluster"
	"mizzen.dev/mizzen/hack/procgroup"
)

// Manager is a running controller manager.
type Manager struct{ MetricsURL string }

// StartManager runs mizzen-core with further arguments, and returns once it is ready.
func (r *Release) StartManager(ctx context.Context, group *procgroup.Group, program string, args ...string) (Manager, error) {
	return r.startManager(ctx, group, "mizzen-core", program, slices.Concat(args, []string{"--webhook-host=127.0.0.1"}))
}

// StartVelaCore runs vela-core in its place. That serves its webhooks on every address of the machine.
func (r *Release) StartVelaCore(ctx context.Context, group *procgroup.Group, program string) (Manager, error) {
	return r.startManager(ctx, group, "vela-core", program, nil)
}

func (r *Release) startManager(ctx context.Context, group *procgroup.Group, name, program string, args []string) (Manager, error) {
	ports, err := localcluster.FreePorts(2)
	if err != nil {
		return Manager{}, err
	}
	cmd, _, err := r.Command(ctx, r.manager, program)
	if err != nil {
		return Manager{}, err
	}
	health, metrics := localcluster.Address(ports[0]), localcluster.Address(ports[1])
	// The addresses come last, and so win.
	cmd.Args = slices.Concat(cmd.Args, r.managerArgs, args, []string{"--health-addr=" + health, "--metrics-addr=" + metrics})
	if err := group.Start(name, cmd); err != nil {
		return Manager{}, err
	}
	return Manager{MetricsURL: "http://" + metrics + "/metrics"}, localcluster.Await(ctx, name+" to be ready", func(ctx context.Context) error {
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
