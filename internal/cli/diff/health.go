package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/placement"
)

// unhealthy describes the components of a running Application that the controller would find unhealthy.
// Health policies are templates too, and it may read one otherwise than vela-core does.
func (j *job) unhealthy(ctx context.Context) (found []string) {
	if j.target.HandsOverHealth() || j.app.Status.Phase != v1beta1.PhaseRunning {
		return nil
	}
	bySource := map[string][]*dryRun{}
	for _, r := range j.dryRuns {
		bySource[r.source] = append(bySource[r.source], r)
	}
	for _, instance := range j.deliveries.Instances {
		objects := bySource[instance.String()]
		// What is unknown or missing has been reported.
		if len(objects) == 0 || j.unknown[instance.Component.Name] || slices.ContainsFunc(objects, func(r *dryRun) bool { return r.preview.Before == nil }) {
			continue
		}
		status, err := j.checkHealth(ctx, instance, objects)
		j.fail(err)
		if err == nil && !status.Healthy {
			found = append(found, strings.TrimSuffix(fmt.Sprintf("%s would be reported unhealthy: %s", instance.String(), status.Message), ": "))
		}
	}
	return found
}

func (j *job) checkHealth(ctx context.Context, instance placement.Instance, objects []*dryRun) (v1beta1.ComponentStatus, error) {
	input := health.Input{
		AppName: j.app.Name, AppRevision: j.target.Revision.Ref.Name, Namespace: cmp.Or(instance.Placement.Namespace, j.app.Namespace), Cluster: instance.Placement.Cluster,
		Component: instance.Component, Definitions: &j.target.Revision.Snapshot.Definitions,
		SingleStage: true, // all its objects exist, so no stage is pending
	}
	for _, r := range objects {
		labels := r.object.GetLabels()
		input.Objects = append(input.Objects, health.Object{
			Trait: labels[oam.LabelTraitType], Key: labels[oam.LabelTraitResource], TraitIndex: r.preview.Before.TraitIndex, JSON: r.preview.Before.JSON,
			Sensitive: j.isSensitive(r.manifest.Ref.Key),
		})
	}
	return j.Health.Component(ctx, input)
}
