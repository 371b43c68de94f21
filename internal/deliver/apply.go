package deliver

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/render"
)

// These say whether a render includes the PostDispatch traits, which read the live workload.
const withPostDispatch, withoutPostDispatch = true, false

// Step is the workflow step that applies something. It is zero outside a run.
type Step struct {
	ID string
	// TriedBefore says that this is not its first try.
	TriedBefore bool
	// Unsaved says that the stored status does not have its ID yet.
	Unsaved bool
}

// StepOf describes a step by its state before this try.
func StepOf(state v1beta1.SubStepStatus) Step {
	return Step{ID: state.ID, TriedBefore: state.Reason != ""}
}

// Request asks for an instance of a component to be applied.
type Request struct {
	render.Instance
	Step Step
	// OnlyChanges says that the step has applied it before. Only what now renders differently is then sent; drift is left to repair.
	OnlyChanges bool
	// Sensitive says that the component's properties may hold a value from a Secret.
	Sensitive bool
	// Patch, if set, may change each rendered object.
	Patch func(*unstructured.Unstructured) error
}

// Result says how far a request got.
type Result struct {
	// Complete is false while a stage waits for the one before it to be healthy.
	Complete bool
	Err      error
}

// Apply renders instances, takes their objects through the checks, records them and applies them, as far as their stages allow.
// The requests share each write to the tracker. parallelism, unless it is 0, lowers how many objects are written at once.
func (d *Delivery) Apply(ctx context.Context, requests []Request, parallelism int) []Result {
	b := d.newBatch(len(requests))
	b.parallelism = parallelism
	return b.applyInStages(ctx, requests)
}

func (b *batch) applyInStages(ctx context.Context, requests []Request) []Result {
	d := b.d
	renders, awaitsStage := make([]render.Result, len(requests)), make([]bool, len(requests))
	for i, request := range requests {
		renders[i], b.errs[i] = d.renderer.request(ctx, request, withoutPostDispatch)
	}
	for _, stage := range []v1beta1.Stage{v1beta1.StagePreDispatch, v1beta1.StageDefaultDispatch, v1beta1.StagePostDispatch} {
		var objects []*rendered
		for i, request := range requests {
			awaitsStage[i] = awaitsStage[i] || b.errs[i] == nil && !d.health.allowsStage(ctx, stage, request.Instance)
			if b.errs[i] != nil || awaitsStage[i] {
				continue
			}
			if stage == v1beta1.StagePostDispatch && d.Target.HasStage(request.Component, stage) {
				renders[i], b.errs[i] = d.renderer.request(ctx, request, withPostDispatch)
			}
			objects = append(objects, b.objectsOfStage(i, request, renders[i], stage)...)
		}
		b.apply(ctx, objects)
		if stage == v1beta1.StagePostDispatch {
			b.tolerateRefusals(objects, requests)
		}
	}
	results := make([]Result, len(requests))
	for i := range results {
		results[i] = Result{Complete: b.errs[i] == nil && !awaitsStage[i] && b.helmWaits[i] == "", Err: b.errs[i]}
	}
	return results
}

func (b *batch) objectsOfStage(position int, request Request, result render.Result, stage v1beta1.Stage) (objects []*rendered) {
	target := b.d.Target
	id := inventory.NewInstanceID(target.App.Namespace, request.Component.Name, request.Placement)
	for _, object := range result.Objects {
		entry, metadata := inventory.EntryFor(id, object, request.Sensitive || result.Sensitive)
		if target.StageOf(request.Component, entry.Trait) == stage {
			objects = append(objects, &rendered{request: position, step: request.Step, onlyIfChanged: request.OnlyChanges, object: object, entry: entry, metadata: metadata})
		}
	}
	return objects
}

// tolerateRefusals lets an instance go on although the server has refused the objects of its PostDispatch traits, as under vela-core.
// The trait's status shows the error. If such objects were delivered before, the error stands, or pruning would delete them.
func (b *batch) tolerateRefusals(objects []*rendered, requests []Request) {
	for _, o := range objects {
		err, instance := b.errs[o.request], requests[o.request].Instance
		if !apierrors.IsInvalid(err) || o.metadata.Sensitive {
			continue
		}
		deliveredBefore := slices.ContainsFunc(b.d.Inventory().All.Entries(), func(entry inventory.Entry) bool {
			return entry.Component == instance.Component.Name && b.d.Target.StageOf(instance.Component, entry.Trait) == v1beta1.StagePostDispatch
		})
		if !deliveredBefore {
			b.d.health.noteRefusal(instance, err)
			b.errs[o.request] = nil
		}
	}
}

// ApplyPolicies applies the objects of the revision's policies where they render differently than recorded.
func (d *Delivery) ApplyPolicies(ctx context.Context) error {
	policies := d.Target.ObjectPolicies()
	b := d.newBatch(len(policies))
	b.outsideRun = true
	var objects []*rendered
	for i, policy := range policies {
		var result render.Result
		result, b.errs[i] = d.renderer.policy(ctx, d.shared.Renderer, policy)
		for _, object := range result.Objects {
			objects = append(objects, &rendered{
				request: i, onlyIfChanged: true, object: object, entry: inventory.EntryForPolicy(policy.Name), metadata: inventory.Metadata{Sensitive: result.Sensitive},
			})
		}
	}
	b.apply(ctx, objects)
	return errors.Join(b.errs...)
}

// MayChangeWhileWaiting reports whether applying a component again could write anything while its step waits.
func (d *Delivery) MayChangeWhileWaiting(component v1beta1.Component) bool {
	varies, _ := d.shared.Renderer.Varies(d.Target.Definitions(), component)
	hasStages := d.Target.HasStage(component, v1beta1.StagePreDispatch) || d.Target.HasStage(component, v1beta1.StagePostDispatch)
	return varies || hasStages || d.Target.Rules().KeepsDrift()
}

// Refresh renders the PostDispatch traits of instances again after their run, since they may follow the workload's status.
func (d *Delivery) Refresh(ctx context.Context, instances []render.Instance) error {
	const stage = v1beta1.StagePostDispatch
	b, requests := d.newBatch(len(instances)), make([]Request, len(instances))
	b.outsideRun = true
	var objects []*rendered
	for i, instance := range instances {
		if !d.Target.HasStage(instance.Component, stage) {
			continue
		}
		_, varies := d.shared.Renderer.Varies(d.Target.Definitions(), instance.Component)
		isUpToDate := !varies && d.Inventory().HasStage(instance, stage)
		if isUpToDate || !d.health.allowsStage(ctx, stage, instance) {
			continue
		}
		var result render.Result
		requests[i] = Request{Instance: instance, OnlyChanges: true}
		result, b.errs[i] = d.renderer.request(ctx, requests[i], withPostDispatch)
		objects = append(objects, b.objectsOfStage(i, requests[i], result, stage)...)
	}
	b.apply(ctx, objects)
	b.tolerateRefusals(objects, requests)
	return errors.Join(b.errs...)
}
