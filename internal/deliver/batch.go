package deliver

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// parcel is one object on its way to the cluster.
type parcel struct {
	// order is the position in the batch of the component or policy that rendered it.
	order int
	// again says to send it only if it differs from what is recorded; recorded that it does not.
	again, recorded bool

	object   *unstructured.Unstructured
	entry    v1beta1.ManagedResource
	notes    tracker.Notes
	manifest apply.Manifest
	// change is nil if the object needs no write.
	change *apply.Change
	err    error
}

// batch is components that are delivered together. One that fails drops out, and the others go on.
type batch struct {
	*Delivery
	errs []error
	// needsNoRun says that its objects are rendered again in every pass, also in the first after a swap.
	needsNoRun bool
	// waiting says, by order, what a Helm release waits for.
	waiting map[int]string
}

func (b *batch) deliver(ctx context.Context, parcels []*parcel) {
	parcels = b.installCharts(ctx, parcels)
	b.resumeMoves(ctx, parcels)
	b.review(ctx, parcels)
	var foundations, rest []*parcel
	for _, p := range parcels {
		if isFoundation(live.RefOf(p.object).GroupKind) {
			foundations = append(foundations, p)
		} else {
			rest = append(rest, p)
		}
	}
	b.send(ctx, foundations)
	b.awaitKinds(ctx, b.surviving(foundations), rest)
	b.send(ctx, rest)
}

func (b *batch) send(ctx context.Context, parcels []*parcel) {
	if len(parcels) > 0 {
		b.awaitOperators(ctx, parcels)
	}
	if parcels = b.surviving(parcels); len(parcels) == 0 {
		return
	}
	b.plan(ctx, parcels)
	if parcels = b.surviving(parcels); len(parcels) > 0 {
		b.record(ctx, parcels)
		b.receive(ctx, b.surviving(parcels))
		b.apply(ctx, b.surviving(parcels))
		b.forgetDerived()
	}
}

func (b *batch) record(ctx context.Context, parcels []*parcel) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("record"), time.Now())
	b.addDigests(ctx, parcels)
	parcels = b.surviving(parcels)
	hasCompanion := func(p *parcel) bool { return tracker.HasCompanion(p.entry) }
	// Even if it is recorded: the write to the root tracker may have failed after the other.
	toRoot := b.Ledger.Root() != nil || slices.ContainsFunc(parcels, func(p *parcel) bool { return p.notes.Lasting })
	all, last := parcels, lastOfEachObject(parcels)
	if len(last) == len(parcels) {
		parcels = slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return p.recorded })
		last = slices.Clone(parcels)
	}
	b.each(slices.DeleteFunc(last, func(p *parcel) bool { return !hasCompanion(p) }), func(p *parcel) error {
		return b.saveCompanion(ctx, b.trackerRevision(), p.manifest)
	})

	parcels = b.surviving(parcels)
	entries := make([]v1beta1.ManagedResource, len(parcels))
	for i, p := range parcels {
		if entries[i] = p.entry; !hasCompanion(p) && p.notes.Hash == "" && !p.notes.Listed {
			entries[i].Raw = &runtime.RawExtension{Raw: p.manifest.JSON}
		}
	}
	err := b.Ledger.Record(ctx, b.Run, entries)
	if err == nil && toRoot {
		err = b.updateRoot(ctx, false)
	}
	if err != nil {
		for _, p := range b.surviving(all) {
			b.errs[p.order] = err
		}
	}
}

func (b *batch) apply(ctx context.Context, parcels []*parcel) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("apply"), time.Now())
	ctx = b.AsApplication(ctx)
	b.each(slices.DeleteFunc(lastOfEachObject(parcels), func(p *parcel) bool { return p.change == nil }), func(p *parcel) error {
		wrote, err := b.shared.Applier.Apply(ctx, p.change)
		if wrote && p.change.RecreateFor != "" {
			b.shared.Events.Event(b.App, corev1.EventTypeNormal, "Recreated", describeRecreation(p.change))
		}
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
		if b.errs[p.order] == nil {
			b.errs[p.order] = p.err
		}
	}
}

// surviving returns the parcels that are still to be sent.
func (b *batch) surviving(parcels []*parcel) []*parcel {
	return slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return p.recorded && p.again || b.errs[p.order] != nil })
}

// lastOfEachObject settles which version counts when an object is rendered more than once.
func lastOfEachObject(parcels []*parcel) []*parcel {
	last := make(map[live.Key]*parcel, len(parcels))
	for _, p := range parcels {
		last[p.manifest.Ref.Key] = p
	}
	return slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return last[p.manifest.Ref.Key] != p })
}
