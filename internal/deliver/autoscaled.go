package deliver

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/render"
)

// autoscaled returns a test of whether the run delivers an autoscaler for a workload. That may come in a later step or stage, so all
// components are rendered if a workload is about to lose its count.
func (b *batch) autoscaled(ctx context.Context, objects []*rendered, history func() map[live.Key][]inventory.Recording) func(live.Key) bool {
	var all []*unstructured.Unstructured
	mayLoseCount := false
	for _, o := range objects {
		all = append(all, o.object)
		mayLoseCount = mayLoseCount || !o.onlyIfChanged && mayDropReplicas(o.object, history)
	}
	if mayLoseCount {
		for _, component := range b.d.Target.Spec().Components {
			late := b.d.Target.HasStage(component, v1beta1.StagePostDispatch)
			// What cannot be rendered yet is left out. If that is a mistake, its own step says so.
			result, _ := b.d.renderer.component(ctx, b.d.shared.TrialRenderer, Request{Instance: render.Instance{Component: component}}, late)
			all = append(all, result.Objects...)
		}
	}
	return apply.AutoscaledAmong(all)
}

func mayDropReplicas(object *unstructured.Unstructured, history func() map[live.Key][]inventory.Recording) bool {
	spec, hasSpec := object.Object["spec"].(map[string]any)
	if !hasSpec || spec["replicas"] != nil {
		return false
	}
	return slices.ContainsFunc(history()[live.DestinationOf(object).Key], func(earlier inventory.Recording) bool {
		return inventory.HasCompanion(earlier.Entry) || gjson.GetBytes(inventory.ManifestOf(earlier.Entry), "spec.replicas").Exists()
	})
}
