package deliver

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/health"
	"mizzen.dev/mizzen/internal/render"
)

// creatorPolicy marks the entries of object policies, whose names may equal a component's.
const creatorPolicy = "policy"

// Order asks for a component to be delivered.
type Order struct {
	Component v1beta1.Component
	// Again says that the run has dispatched it before. Only what now renders otherwise is then sent; drift is left to repair.
	Again bool
}

// Receipt says how far an order got.
type Receipt struct {
	// Complete is false while a stage waits for the one before it to be healthy.
	Complete bool
	Err      error
}

// Dispatch renders components, checks their objects, records them and applies them, as far as their stages allow.
// The components share each write to the tracker.
func (d *Delivery) Dispatch(ctx context.Context, orders []Order) []Receipt {
	b := &batch{Delivery: d, errs: make([]error, len(orders))}
	objects, held := make([][]*unstructured.Unstructured, len(orders)), make([]bool, len(orders))
	for i, order := range orders {
		objects[i], b.errs[i] = d.render(ctx, order.Component, false)
	}
	for _, stage := range []v1beta1.Stage{v1beta1.StagePreDispatch, v1beta1.StageDefaultDispatch, v1beta1.StagePostDispatch} {
		var parcels []*parcel
		for i, order := range orders {
			if b.errs[i] != nil || held[i] {
				continue
			}
			if held[i] = !d.mayStart(ctx, stage, order.Component); held[i] {
				continue
			}
			if stage == v1beta1.StagePostDispatch && d.hasStage(order.Component, stage) {
				objects[i], b.errs[i] = d.render(ctx, order.Component, true)
			}
			for _, object := range objects[i] {
				entry := v1beta1.ManagedResource{Component: order.Component.Name, Trait: object.GetLabels()[oam.LabelTraitType]}
				if d.stageOf(order.Component, entry) == stage {
					parcels = append(parcels, &parcel{order: i, again: order.Again, object: object, entry: entry})
				}
			}
		}
		b.deliver(ctx, parcels)
	}
	receipts := make([]Receipt, len(orders))
	for i := range receipts {
		receipts[i] = Receipt{Complete: b.errs[i] == nil && !held[i], Err: b.errs[i]}
	}
	return receipts
}

// DispatchPolicies applies the objects of the revision's policies where they render otherwise than recorded.
func (d *Delivery) DispatchPolicies(ctx context.Context) error {
	policies := d.objectPolicies()
	b := &batch{Delivery: d, errs: make([]error, len(policies))}
	var parcels []*parcel
	for i, policy := range policies {
		var objects []*unstructured.Unstructured
		objects, b.errs[i] = d.renderPolicy(ctx, d.shared.Renderer, policy)
		for _, object := range objects {
			entry := v1beta1.ManagedResource{Component: policy.Name}
			entry.Creator = creatorPolicy
			parcels = append(parcels, &parcel{order: i, again: true, object: object, entry: entry})
		}
	}
	b.deliver(ctx, parcels)
	return errors.Join(b.errs...)
}

// NeedsAnotherLook reports whether dispatching a component again could apply anything while its step waits.
func (d *Delivery) NeedsAnotherLook(component v1beta1.Component) bool {
	early, _ := d.shared.Renderer.Varies(d.definitions(), component)
	return early || d.hasStage(component, v1beta1.StagePreDispatch) || d.hasStage(component, v1beta1.StagePostDispatch)
}

// Refresh renders the PostDispatch traits of finished components again, since they may follow the workload's status.
func (d *Delivery) Refresh(ctx context.Context, components []v1beta1.Component) error {
	b := &batch{Delivery: d, errs: make([]error, len(components))}
	var parcels []*parcel
	for i, component := range components {
		if !d.hasStage(component, v1beta1.StagePostDispatch) {
			continue
		}
		if _, late := d.shared.Renderer.Varies(d.definitions(), component); !late && d.hasRecorded(component, v1beta1.StagePostDispatch) ||
			!d.mayStart(ctx, v1beta1.StagePostDispatch, component) {
			continue
		}
		var objects []*unstructured.Unstructured
		objects, b.errs[i] = d.render(ctx, component, true)
		for _, object := range objects {
			entry := v1beta1.ManagedResource{Component: component.Name, Trait: object.GetLabels()[oam.LabelTraitType]}
			if d.stageOf(component, entry) == v1beta1.StagePostDispatch {
				parcels = append(parcels, &parcel{order: i, again: true, object: object, entry: entry})
			}
		}
	}
	b.deliver(ctx, parcels)
	return errors.Join(b.errs...)
}

// mayStart reports whether a stage's objects may be applied now.
func (d *Delivery) mayStart(ctx context.Context, stage v1beta1.Stage, component v1beta1.Component) bool {
	switch {
	case stage == v1beta1.StagePreDispatch,
		stage == v1beta1.StageDefaultDispatch && (!d.hasStage(component, v1beta1.StagePreDispatch) || d.hasRecorded(component, stage)),
		stage == v1beta1.StagePostDispatch && !d.hasStage(component, stage):
		return true
	default:
		return health.ReadyFor(stage, d.definitions(), component, d.Health(ctx, component))
	}
}

func (d *Delivery) hasStage(component v1beta1.Component, stage v1beta1.Stage) bool {
	return !d.shared.SingleStage && render.HasStage(d.definitions(), component, stage)
}

func (d *Delivery) hasRecorded(component v1beta1.Component, stage v1beta1.Stage) bool {
	return slices.ContainsFunc(d.entriesOf(component.Name), func(entry v1beta1.ManagedResource) bool { return d.stageOf(component, entry) == stage })
}

func (d *Delivery) stageOf(component v1beta1.Component, entry v1beta1.ManagedResource) v1beta1.Stage {
	if d.shared.SingleStage {
		return v1beta1.StageDefaultDispatch
	}
	return render.StageOfObject(d.definitions(), component, entry.Trait)
}
