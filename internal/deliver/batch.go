package deliver

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/apply"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/metrics"
	"mizzen.dev/mizzen/internal/tracker"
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
}

func (b *batch) deliver(ctx context.Context, parcels []*parcel) {
	// Hooks that change or check rendered objects belong here.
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
	if parcels = b.surviving(parcels); len(parcels) == 0 {
		return
	}
	b.plan(ctx, parcels)
	if parcels = b.surviving(parcels); len(parcels) > 0 {
		b.record(ctx, parcels)
		b.apply(ctx, b.surviving(parcels))
		b.forgetDerived()
	}
}

func (b *batch) plan(ctx context.Context, parcels []*parcel) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("plan"), time.Now())
	recorded := b.recorded()
	b.each(parcels, func(p *parcel) (err error) {
		if p.manifest, err = b.shared.Applier.Prepare(b.owner(), p.object); err != nil {
			return err
		}
		creator := p.entry.Creator
		p.entry.ClusterObjectReference = p.manifest.Ref.Stored()
		p.entry.Creator, p.entry.FieldPath = creator, p.notes.FieldPath()
		if entry, found := recorded[p.manifest.Ref.Key]; found {
			if p.recorded, err = b.isRecorded(ctx, p, entry); p.recorded && p.again || err != nil {
				return err
			}
		}
		p.change, err = b.shared.Applier.Plan(b.AsApplication(ctx), b.owner(), p.manifest)
		return err
	})
	b.checkLimits(b.surviving(parcels), recorded)
}

// recorded returns the entry that has the manifest of each of the run's objects.
func (b *batch) recorded() map[live.Key]v1beta1.ManagedResource {
	recorded := map[live.Key]v1beta1.ManagedResource{}
	if t := b.Ledger.Current(b.Run); t != nil {
		for _, entry := range t.Entries {
			recorded[tracker.KeyOf(entry)] = entry
		}
	}
	return recorded
}

// isRecorded reports whether recording a parcel would change nothing, or only undo what a later component rendered.
func (b *batch) isRecorded(ctx context.Context, p *parcel, entry v1beta1.ManagedResource) (bool, error) {
	t, author := b.Ledger.Current(b.Run), tracker.AuthorOf(p.entry)
	if tracker.AuthorOf(entry) != author {
		return p.again && slices.ContainsFunc(t.Entries, func(own v1beta1.ManagedResource) bool { return tracker.AuthorOf(own) == author }), nil
	}
	manifest, err := b.recordedManifest(ctx, t, entry)
	if err != nil && !p.again {
		return false, nil // recording it afresh may mend that
	}
	return err == nil && manifest.JSON != nil && manifest.Equal(p.manifest), err
}

// checkLimits catches what the preflight could not render.
func (b *batch) checkLimits(parcels []*parcel, recorded map[live.Key]v1beta1.ManagedResource) {
	var total tally
	sizes := make(map[live.Key]int, len(recorded))
	for key, entry := range recorded {
		if sizes[key] = 0; entry.Raw != nil {
			sizes[key] = len(entry.Raw.Raw)
		}
		total.bytes += int64(sizes[key])
	}
	for _, p := range parcels {
		key := p.manifest.Ref.Key
		total.bytes += int64(len(p.manifest.JSON) - sizes[key])
		sizes[key] = len(p.manifest.JSON)
		total.objects = len(sizes)
		if b.errs[p.order] == nil {
			b.errs[p.order] = total.check(b.shared, p.entry.Component)
		}
	}
}

func (b *batch) record(ctx context.Context, parcels []*parcel) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("record"), time.Now())
	hasCompanion := func(p *parcel) bool { return p.manifest.Ref.IsSecret() || p.notes.Sensitive }
	last := lastOfEachObject(parcels)
	if len(last) == len(parcels) {
		parcels = slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return p.recorded })
		last = slices.Clone(parcels)
	}
	b.each(slices.DeleteFunc(last, func(p *parcel) bool { return !hasCompanion(p) }), func(p *parcel) error { return b.saveCompanion(ctx, p.manifest) })

	parcels = b.surviving(parcels)
	entries := make([]v1beta1.ManagedResource, len(parcels))
	for i, p := range parcels {
		if entries[i] = p.entry; !hasCompanion(p) {
			entries[i].Raw = &runtime.RawExtension{Raw: p.manifest.JSON}
		}
	}
	if err := b.Ledger.Record(ctx, b.Run, entries); err != nil {
		for _, p := range parcels {
			b.errs[p.order] = err
		}
	}
}

func (b *batch) apply(ctx context.Context, parcels []*parcel) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("apply"), time.Now())
	ctx = b.AsApplication(ctx)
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
