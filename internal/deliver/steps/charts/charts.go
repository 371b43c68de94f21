// Package charts is vela/helm as workflow steps see it.
package charts

import (
	"context"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
)

// Functions returns #Render. A step has no outputs to deliver, so here the call installs the release too.
func Functions(renderer *helm.Renderer) call.Table {
	return call.Table{{Provider: "helm", Function: "render"}: call.Of(func(ctx context.Context, c *call.Call, params helm.Params) (call.Reply, error) {
		d := c.Delivery
		result, err := renderer.Render(d.ForCharts(ctx, oam.LocalCluster, c.Sensitive), params)
		if err != nil {
			return call.Reply{}, err
		}
		shown := result
		shown.Resources = result.Resources[:len(result.Resources)-1] // without the record
		// A chart may draw a password at random, for its Secrets and its notes.
		reply, err := call.Answer(shown, result.Sensitive || result.HasSecrets())
		if err == nil {
			reply.Waiting, err = d.InstallChart(ctx, deliver.StepOf(c.Step), result.Resources, result.Sensitive)
		}
		return reply, err
	})}
}
