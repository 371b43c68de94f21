package deliver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/health"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// creatorPolicy marks the entries of object policies, whose names may equal a component's.
const creatorPolicy = "policy"

// Order asks for a unit to be delivered.
type Order struct {
	Unit
	// Again says that the step has dispatched it before. Only what now renders otherwise is then sent; drift is left to repair.
	Again bool
	// Sensitive says that the component's properties may hold a value from a Secret.
	Sensitive bool
	// Amend, if set, may change each rendered object.
	Amend func(*unstructured.Unstructured) error
}

// Receipt says how far an order got.
type Receipt struct {
	// Complete is false while a stage waits for the one before it to be healthy.
	Complete bool
	Err      error
}

// Dispatch renders units, checks their objects, records them and applies them, as far as their stages allow.
// The units share each write to the tracker.
func (d *Delivery) Dispatch(ctx context.Context, orders []Order) []Receipt {
	b := &batch{Delivery: d, errs: make([]error, len(orders))}
	results, held := make([]render.Result, len(orders)), make([]bool, len(orders))
	for i, order := range orders {
		results[i], b.errs[i] = d.render(ctx, order, false)
	}
	for _, stage := range []v1beta1.Stage{v1beta1.StagePreDispatch, v1beta1.StageDefaultDispatch, v1beta1.StagePostDispatch} {
		var parcels []*parcel
		for i, order := range orders {
			if b.errs[i] != nil || held[i] {
				continue
			}
			if held[i] = !d.mayStart(ctx, stage, order.Unit); held[i] {
				continue
			}
			if stage == v1beta1.StagePostDispatch && d.hasStage(order.Component, stage) {
				results[i], b.errs[i] = d.render(ctx, order, true)
			}
			parcels = append(parcels, d.parcelsOf(i, order, results[i], stage)...)
		}
		if stage == v1beta1.StagePostDispatch {
			b.deliverLate(ctx, parcels, func(order int) Unit { return orders[order].Unit })
		} else {
			b.deliver(ctx, parcels)
		}
	}
	receipts := make([]Receipt, len(orders))
	for i := range receipts {
		receipts[i] = Receipt{Complete: b.errs[i] == nil && !held[i] && b.waiting[i] == "", Err: b.errs[i]}
	}
	return receipts
}

// parcelsOf packs the objects of one stage.
func (d *Delivery) parcelsOf(position int, order Order, result render.Result, stage v1beta1.Stage) []*parcel {
	site := d.SiteOf(order.Unit)
	notes := tracker.Notes{Namespace: site.Namespace, ReplicaKey: site.ReplicaKey, Sensitive: order.Sensitive || result.Sensitive}
	var parcels []*parcel
	for _, object := range result.Objects {
		entry := v1beta1.ManagedResource{Component: order.Component.Name, Trait: object.GetLabels()[oam.LabelTraitType]}
		if d.stageOf(order.Component, entry) == stage {
			if notes.Cluster = ""; site.Cluster != "" || live.DestinationOf(object).Cluster != "" {
				notes.Cluster = cmp.Or(site.Cluster, oam.LocalCluster)
			}
			parcels = append(parcels, &parcel{order: position, again: order.Again, object: object, entry: entry, notes: notes})
		}
	}
	return parcels
}

// DispatchPolicies applies the objects of the revision's policies where they render otherwise than recorded.
func (d *Delivery) DispatchPolicies(ctx context.Context) error {
	policies := d.objectPolicies()
	b := &batch{Delivery: d, errs: make([]error, len(policies)), needsNoRun: true}
	var parcels []*parcel
	for i, policy := range policies {
		var result render.Result
		result, b.errs[i] = d.renderPolicy(ctx, d.shared.Renderer, policy)
		for _, object := range result.Objects {
			entry := v1beta1.ManagedResource{Component: policy.Name}
			entry.Creator = creatorPolicy
			parcels = append(parcels, &parcel{order: i, again: true, object: object, entry: entry, notes: tracker.Notes{Sensitive: result.Sensitive}})
		}
	}
	b.deliver(ctx, parcels)
	return errors.Join(b.errs...)
}

// NeedsAnotherLook reports whether dispatching a component again could apply anything while its step waits.
func (d *Delivery) NeedsAnotherLook(component v1beta1.Component) bool {
	early, _ := d.shared.Renderer.Varies(d.definitions(), component)
	return early || d.Rules().KeepsDrift() || d.hasStage(component, v1beta1.StagePreDispatch) || d.hasStage(component, v1beta1.StagePostDispatch)
}

// Refresh renders the PostDispatch traits of finished units again, since they may follow the workload's status.
func (d *Delivery) Refresh(ctx context.Context, units []Unit) error {
	b := &batch{Delivery: d, errs: make([]error, len(units)), needsNoRun: true}
	var parcels []*parcel
	for i, unit := range units {
		if !d.hasStage(unit.Component, v1beta1.StagePostDispatch) {
			continue
		}
		if _, late := d.shared.Renderer.Varies(d.definitions(), unit.Component); !late && d.hasRecorded(unit, v1beta1.StagePostDispatch) ||
			!d.mayStart(ctx, v1beta1.StagePostDispatch, unit) {
			continue
		}
		var result render.Result
		order := Order{Unit: unit, Again: true}
		result, b.errs[i] = d.render(ctx, order, true)
		parcels = append(parcels, d.parcelsOf(i, order, result, v1beta1.StagePostDispatch)...)
	}
	b.deliverLate(ctx, parcels, func(order int) Unit { return units[order] })
	return errors.Join(b.errs...)
}

// mayStart reports whether a stage's objects may be applied now.
func (d *Delivery) mayStart(ctx context.Context, stage v1beta1.Stage, unit Unit) bool {
	switch {
	case stage == v1beta1.StagePreDispatch,
		stage == v1beta1.StageDefaultDispatch && (!d.hasStage(unit.Component, v1beta1.StagePreDispatch) || d.hasRecorded(unit, stage)),
		stage == v1beta1.StagePostDispatch && !d.hasStage(unit.Component, stage):
		return true
	default:
		return health.ReadyFor(stage, d.definitions(), unit.Component, d.Health(ctx, unit).ComponentStatus)
	}
}

func (d *Delivery) hasStage(component v1beta1.Component, stage v1beta1.Stage) bool {
	return !d.shared.SingleStage && render.HasStage(d.definitions(), component, stage)
}

func (d *Delivery) hasRecorded(unit Unit, stage v1beta1.Stage) bool {
	return slices.ContainsFunc(d.entriesOf(unit), func(entry v1beta1.ManagedResource) bool { return d.stageOf(unit.Component, entry) == stage })
}

func (d *Delivery) stageOf(component v1beta1.Component, entry v1beta1.ManagedResource) v1beta1.Stage {
	if d.shared.SingleStage {
		return v1beta1.StageDefaultDispatch
	}
	return render.StageOfObject(d.definitions(), component, entry.Trait)
}
