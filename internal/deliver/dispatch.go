package deliver

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/apply"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/metrics"
)

// parcel is one object on its way to the cluster.
type parcel struct {
	// component is the position of its component in the batch.
	component int
	object    *unstructured.Unstructured
	entry     v1beta1.ManagedResource
	manifest  apply.Manifest
	// change is nil if the object needs no write.
	change *apply.Change
	err    error
}

// batch is components that are delivered together. One that fails drops out, and the others go on.
type batch struct {
	*Delivery
	errs []error
}

// Dispatch renders components, checks their objects, records them and applies them. It returns an error, or nil, for each.
// The components share each write to the tracker.
func (d *Delivery) Dispatch(ctx context.Context, components []v1beta1.Component) []error {
	b := &batch{Delivery: d, errs: make([]error, len(components))}
	var foundations, rest []*parcel
	for i, component := range components {
		var objects []*unstructured.Unstructured
		objects, b.errs[i] = d.render(ctx, component)
		for _, object := range objects {
			p := &parcel{component: i, object: object, entry: v1beta1.ManagedResource{
				Component: component.Name, Trait: object.GetLabels()[oam.LabelTraitType]}}
			if isFoundation(live.RefOf(object).GroupKind) {
				foundations = append(foundations, p)
			} else {
				rest = append(rest, p)
			}
		}
	}
	// Hooks that change or check rendered objects belong here.
	b.send(ctx, foundations)
	b.awaitKinds(ctx, b.surviving(foundations), rest)
	b.send(ctx, rest)
	return b.errs
}

func (b *batch) send(ctx context.Context, parcels []*parcel) {
	if len(parcels) > 0 {
		b.plan(ctx, parcels)
		b.record(ctx, b.surviving(parcels))
		b.apply(ctx, b.surviving(parcels))
		b.forgetDerived()
	}
}

func (b *batch) plan(ctx context.Context, parcels []*parcel) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("plan"), time.Now())
	ctx = b.asApplication(ctx)
	b.each(b.surviving(parcels), func(p *parcel) (err error) {
		if p.manifest, err = b.shared.Applier.Prepare(b.owner(), p.object); err == nil {
			p.change, err = b.shared.Applier.Plan(ctx, b.owner(), p.manifest)
		}
		return err
	})
}

func (b *batch) record(ctx context.Context, parcels []*parcel) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("record"), time.Now())
	secrets := slices.DeleteFunc(lastOfEachObject(parcels), func(p *parcel) bool { return !p.manifest.Ref.IsSecret() })
	b.each(secrets, func(p *parcel) error { return b.saveCompanion(ctx, p.manifest) })

	parcels = b.surviving(parcels)
	entries := make([]v1beta1.ManagedResource, len(parcels))
	for i, p := range parcels {
		entries[i] = p.entry
		entries[i].ClusterObjectReference = p.manifest.Ref.Stored()
		if !p.manifest.Ref.IsSecret() {
			entries[i].Raw = &runtime.RawExtension{Raw: p.manifest.JSON}
		}
	}
	if err := b.Ledger.Record(ctx, b.Run, entries); err != nil {
		for _, p := range parcels {
			b.errs[p.component] = err
		}
	}
}

func (b *batch) apply(ctx context.Context, parcels []*parcel) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("apply"), time.Now())
	ctx = b.asApplication(ctx)
	b.each(slices.DeleteFunc(lastOfEachObject(parcels), func(p *parcel) bool { return p.change == nil }), func(p *parcel) error {
		wrote, err := b.shared.Applier.Apply(ctx, p.change)
		if wrote && p.change.Refusal != "" {
			b.shared.Events.Eventf(b.App, corev1.EventTypeWarning, "Fallback",
				"Wrote %s with a plain create or update, because server-side apply refuses it: %s", p.manifest.Ref, p.change.Refusal)
		}
		return err
	})
}

// each works on parcels concurrently, and gives each component the first of its errors.
func (b *batch) each(parcels []*parcel, do func(*parcel) error) {
	b.forEach(len(parcels), func(i int) { parcels[i].err = do(parcels[i]) })
	for _, p := range parcels {
		if b.errs[p.component] == nil {
			b.errs[p.component] = p.err
		}
	}
}

func (b *batch) surviving(parcels []*parcel) []*parcel {
	return slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return b.errs[p.component] != nil })
}

// lastOfEachObject settles which version counts when an object is rendered more than once.
func lastOfEachObject(parcels []*parcel) []*parcel {
	last := make(map[live.Key]*parcel, len(parcels))
	for _, p := range parcels {
		last[p.manifest.Ref.Key] = p
	}
	return slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return last[p.manifest.Ref.Key] != p })
}
