package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/course"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/render"
)

// unhealthy describes the components of a running Application that the controller would find unhealthy.
// Health policies are templates too, and it may read one otherwise than vela-core does.
func (j *job) unhealthy(ctx context.Context) (found []string) {
	definitions := &j.revision.Snapshot.Definitions
	managed := slices.ContainsFunc(j.revision.Snapshot.Application.Spec.Policies, func(policy v1beta1.ApplicationPolicy) bool {
		definition := render.FindPolicy(definitions, policy.Type)
		return definition != nil && definition.ManageHealthCheck
	})
	if managed || j.app.Status.Phase != v1beta1.PhaseRunning {
		return nil
	}
	bySource := map[string][]*rehearsal{}
	for _, r := range j.rehearsed {
		bySource[r.source] = append(bySource[r.source], r)
	}
	for _, unit := range j.course.Units {
		objects := bySource[unit.Subject()]
		// What is unknown or missing has been reported.
		if len(objects) == 0 || j.unsure[unit.Component.Name] || slices.ContainsFunc(objects, func(r *rehearsal) bool { return r.preview.Before == nil }) {
			continue
		}
		status, err := j.judge(ctx, unit, objects)
		if j.fail(err); err == nil && !status.Healthy {
			found = append(found, strings.TrimSuffix(fmt.Sprintf("%s would be reported unhealthy: %s", unit.Subject(), status.Message), ": "))
		}
	}
	return found
}

func (j *job) judge(ctx context.Context, unit course.Unit, objects []*rehearsal) (v1beta1.ComponentStatus, error) {
	input := health.Input{
		AppName: j.app.Name, AppRevision: j.revision.Ref.Name, Namespace: cmp.Or(unit.Placement.Namespace, j.app.Namespace), Cluster: unit.Placement.Cluster,
		Component: unit.Component, Definitions: &j.revision.Snapshot.Definitions,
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
