package revision

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
)

// Target is what the cluster is being brought to: one run of one revision, under its policies.
type Target struct {
	// App is the Application as the cluster has it, with the status that the reconcile is working on.
	App *v1beta1.Application
	// Revision is nil if it is gone or cannot be read. Nothing can be rendered then, but repair and deletion work.
	Revision *Revision
	Run      Run
	// SingleStage applies all of a component's objects together, whatever their traits' stages.
	SingleStage bool

	// rules are the revision's, specRules the spec's, and failedRules those of the run that a rollback has undone.
	rules, specRules, failedRules *policy.Rules
	// restored is nil unless a rollback is partial. It then has the clusters on which nothing of a later revision is wanted.
	restored sets.Set[string]
}

// NewTarget reads the policies. A fault in them is reported where a revision is made.
func NewTarget(app *v1beta1.Application, r *Revision, run Run, singleStage bool) *Target {
	t := &Target{App: app, Revision: r, Run: run, SingleStage: singleStage}
	t.specRules, _ = policy.RulesOf(app.Spec.Policies, app.Labels)
	t.rules = t.specRules
	if r != nil {
		t.rules, _ = policy.RulesOf(r.Snapshot.Application.Spec.Policies, app.Labels)
	}
	return t
}

// RolledBackTo returns the target once its failed run has been rolled back to an earlier revision.
func (t *Target) RolledBackTo(good *Revision) *Target {
	back := NewTarget(t.App, good, t.Run, t.SingleStage)
	back.failedRules = t.rules
	return back
}

// IsRollback reports whether RolledBackTo has made the target.
func (t *Target) IsRollback() bool { return t.failedRules != nil }

// OnlyOn returns a rollback's target when only some clusters have gone back. What the others have goes on serving.
func (t *Target) OnlyOn(clusters ...string) *Target {
	partial := *t
	partial.restored = sets.New(clusters...)
	return &partial
}

// IsPartialRollback reports whether OnlyOn has made the target.
func (t *Target) IsPartialRollback() bool { return t.restored != nil }

// IsRestoredOn reports whether a rollback is all that is wanted on a cluster.
func (t *Target) IsRestoredOn(cluster string) bool {
	return t.IsRollback() && (t.restored == nil || t.restored.Has(cmp.Or(cluster, oam.LocalCluster)))
}

// KeepsDrift reports whether apply-once may cover an object, under the policies of the revision or of the run that it has undone.
func (t *Target) KeepsDrift() bool {
	return t.rules.KeepsDrift() || t.IsRollback() && t.failedRules.KeepsDrift()
}

// Workflow returns the run that has delivered the revision. After a rollback that is not the one in status.
func (t *Target) Workflow() *v1beta1.WorkflowStatus {
	if t.IsRollback() {
		return t.Revision.Object.Status.Workflow
	}
	return t.App.Status.Workflow
}

// HasFinished reports whether the run in status has ended, well or not.
func (t *Target) HasFinished() bool {
	return t.App.Status.Workflow != nil && t.App.Status.Workflow.Finished
}

// Owner is the Application's name, as its objects' labels have it.
func (t *Target) Owner() types.NamespacedName {
	return types.NamespacedName{Namespace: t.App.Namespace, Name: t.App.Name}
}

// Rules returns the policies of the revision or, without one, of the spec.
func (t *Target) Rules() *policy.Rules { return t.rules }

// SpecRules returns the policies of the spec, which may not have become a revision yet.
func (t *Target) SpecRules() *policy.Rules { return t.specRules }

// ProtectingRules returns the policies that can keep an object from being deleted. The spec's count at once.
func (t *Target) ProtectingRules() []*policy.Rules { return []*policy.Rules{t.rules, t.specRules} }

// ConsentingRules returns the policies that can consent to a deletion. Those of a spec that has not run cannot.
func (t *Target) ConsentingRules() []*policy.Rules {
	if t.IsRollback() {
		return []*policy.Rules{t.rules, t.failedRules}
	}
	return []*policy.Rules{t.rules}
}

// OmitsManifests reports whether nothing would ever read the run's manifests, so that its tracker has none.
func (t *Target) OmitsManifests() bool { return t.rules.AppliesOnce() && !t.rules.Release.Rollback }

// Spec returns that of the revision or, without one, of the Application.
func (t *Target) Spec() *v1beta1.ApplicationSpec {
	if t.Revision == nil {
		return &t.App.Spec
	}
	return &t.Revision.Snapshot.Application.Spec
}

// Definitions returns the revision's.
func (t *Target) Definitions() *v1beta1.Definitions { return &t.Revision.Snapshot.Definitions }

// ObjectPolicies returns the revision's policies that render objects.
func (t *Target) ObjectPolicies() []v1beta1.ApplicationPolicy {
	return render.ObjectPolicies(t.Definitions(), t.Spec())
}

// Subject is the Application that templates see: the revision's spec, with today's metadata unless a publishVersion freezes that too, or
// a rollback returns to it.
func (t *Target) Subject() *v1beta1.Application {
	subject := withSpec(t.App, *t.Spec())
	if stored := t.Revision.Object; stored != nil && (t.Revision.Freezes(t.App) || t.IsRollback()) {
		subject.Labels, subject.Annotations = t.Revision.Snapshot.Application.Labels, stored.Annotations
	}
	return subject
}

// RenderInput returns what the revision gives to the render of an instance.
func (t *Target) RenderInput(instance render.Instance, cluster version.Info) render.Input {
	return render.Input{
		Application: t.Subject(), Revision: t.Revision.Ref, Definitions: t.Definitions(), Custom: t.Revision.Custom(),
		Component: instance.Component, Placement: instance.Placement, ClusterVersion: cluster,
	}
}

// HasStage reports whether any of a component's traits is applied in a stage of its own.
func (t *Target) HasStage(component v1beta1.Component, stage v1beta1.Stage) bool {
	return !t.SingleStage && render.HasStage(t.Definitions(), component, stage)
}

// StageOf returns the stage of a component's objects that have a trait's label.
func (t *Target) StageOf(component v1beta1.Component, traitLabel string) v1beta1.Stage {
	if t.SingleStage {
		return v1beta1.StageDefaultDispatch
	}
	return render.StageOfObject(t.Definitions(), component, traitLabel)
}

// HandsOverHealth reports whether a policy takes over health once the run has succeeded.
func (t *Target) HandsOverHealth() bool {
	return slices.ContainsFunc(t.Spec().Policies, func(p v1beta1.ApplicationPolicy) bool {
		definition := render.FindPolicy(t.Definitions(), p.Type)
		return definition != nil && definition.ManageHealthCheck
	})
}
