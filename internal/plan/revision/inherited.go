package revision

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
)

// annotationGeneration is on the revisions of KubeVela from 1.11.1 on. It names the generation of the Application for which the
// revision stands.
const annotationGeneration = "app.oam.dev/application-generation"

// settledPhases are those in which nothing has kept a controller from following the spec.
var settledPhases = []v1beta1.Phase{
	v1beta1.PhaseRunning, v1beta1.PhaseUnhealthy, v1beta1.PhaseWorkflowSuspending, v1beta1.PhaseWorkflowFailed, v1beta1.PhaseWorkflowTerminated,
}

// lacksOrigin reports whether scoped policies had a part in the revision, and vela-core made it.
func (r *Revision) lacksOrigin() bool {
	for _, definition := range r.Snapshot.PolicyDefinitions {
		if definition != nil && definition.Spec.Scope == render.ScopeApplication {
			return OriginOf(r.Snapshot).Written == ""
		}
	}
	return false
}

// isOfVelaCore reports whether vela-core is known to have made the revision.
func (r *Revision) isOfVelaCore() bool {
	return r.lacksOrigin() || r.Object != nil && r.Object.Annotations[annotationGeneration] != ""
}

// followsHoldingController reports whether the flags are those of a vela-core that holds changes back.
func (r PolicyRules) followsHoldingController() bool { return r.ApplyPolicyUpdates != nil }

// standsFor is WasMadeFrom, and also knows of vela-core's revisions, which have the spec only as policies rewrote it. What
// vela-core has seen of the Application, and has held back, stays held. That is noted in the revision, since status will change.
func (r Resolver) standsFor(latest *Revision, app *v1beta1.Application) bool {
	if latest.WasMadeFrom(&app.Spec) {
		return true
	}
	if !latest.lacksOrigin() || latest.Object == nil {
		return false
	}
	generation := strconv.FormatInt(app.Generation, 10)
	isSettled := app.Status.ObservedGeneration == app.Generation && slices.Contains(settledPhases, app.Status.Phase)
	if isSettled && r.Policies.followsHoldingController() && latest.PublishVersion() == "" {
		latest.generation = generation
	}
	return cmp.Or(latest.generation, latest.Object.Annotations[annotationGeneration]) == generation
}

// originOf returns the origin of the latest revision, for which d has been worked out. vela-core records none, so its revision
// is taken to have d's, with the context that its report shows to be in force.
func (r Resolver) originOf(ctx context.Context, latest *Revision, d Desired) (Origin, error) {
	if !latest.lacksOrigin() {
		return OriginOf(latest.Snapshot), nil
	}
	latest.assumedOrigin = d.origin
	if d.Rewrite == nil || !r.Policies.followsHoldingController() {
		return latest.assumedOrigin, nil
	}
	custom, err := r.ReportedContext(ctx)
	if err == nil && custom != nil {
		latest.assumedOrigin.Custom, err = encodeCustom(custom)
	}
	return latest.assumedOrigin, err
}

// withAssumedOrigin returns the revision's snapshot as Mizzen would have stored it.
func (r *Revision) withAssumedOrigin() *v1beta1.Snapshot {
	if r.assumedOrigin.Written == "" {
		return r.Snapshot
	}
	snapshot := *r.Snapshot
	snapshot.Application.Annotations = labels.Merge(snapshot.Application.Annotations,
		labels.Set{annotationWritten: r.assumedOrigin.Written, annotationCustom: r.assumedOrigin.Custom})
	return &snapshot
}
