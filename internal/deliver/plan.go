package deliver

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// plan works out for each parcel its entry, and the write that it needs.
func (b *batch) plan(ctx context.Context, parcels []*parcel) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("plan"), time.Now())
	recorded, unnoted := b.recorded(), b.unnoted()
	// The rules and the gate are asked before the work is spread.
	rules, stateful, stateErrs := b.Rules(), map[*parcel]bool{}, map[*parcel]error{}
	if rules.SinglesOut() {
		for _, p := range parcels {
			stateful[p], stateErrs[p] = b.losesState(ctx, live.DestinationOf(p.object).Key, rules.For(policy.SubjectOf(p.object)))
		}
	}
	b.each(parcels, func(p *parcel) error {
		cluster.Visit(ctx, live.DestinationOf(p.object).Cluster)
		if err := cmp.Or(stateErrs[p], b.prepare(p)); err != nil {
			return err
		}
		p.manifest.Stateful = stateful[p]
		entry, found := recorded[p.manifest.Ref.Key]
		if found {
			if due, err := b.compareWithRecord(ctx, p, entry); !due || err != nil {
				return err
			}
		}
		if earlier, found := unnoted[p.manifest.Ref.Key]; found && p.again && !p.recorded && b.isAsVelaCoreRecords(p, earlier) {
			p.recorded = true
			return nil
		}
		var err error
		p.change, err = b.shared.Applier.Plan(b.AsApplication(ctx), b.owner(), p.manifest)
		p.notes.Adopted = tracker.NotesOf(entry).Adopted || p.change != nil && p.change.Adopts()
		p.entry.FieldPath = p.notes.FieldPath()
		return err
	})
	for _, p := range parcels {
		if p.err != nil && p.notes.ReadOnly {
			b.awaitObject(p.manifest.Ref, nil)
		}
	}
	b.checkLimits(b.surviving(parcels), recorded)
}

// prepare gives a parcel its manifest, and its entry all that the policies say of it.
func (b *batch) prepare(p *parcel) (err error) {
	if p.manifest, err = b.shared.Applier.Prepare(b.owner(), p.object); err != nil {
		return err
	}
	treatment := b.treatmentOf(policy.SubjectOf(p.object), p.manifest.Ref.Key)
	p.manifest.Sensitive = p.notes.Sensitive
	if p.manifest.Release = p.notes.Release; p.notes.Release != "" && p.manifest.Ref.IsHelmRecord() {
		treatment.Kept.OnUpdate = false // a release's progress rests in its record
	}
	p.manifest.Treatment, p.notes.Marks = treatment, b.marksOf(p.object, treatment)
	if treatment.ReadOnly || b.omitsManifests() {
		p.notes.Hash, p.notes.Expires = p.manifest.Hash(), isExpiringJob(p.manifest.Ref.Stored(), p.manifest.JSON)
		if p.manifest.Ref.IsSecret() || p.notes.Sensitive {
			p.notes.Hash = "withheld" // readers of the tracker could test guesses against it
		}
	}
	if b.restoring {
		b.recordOnly(p)
	}
	creator := p.entry.Creator
	p.entry.ClusterObjectReference = p.manifest.Ref.Stored()
	p.entry.Creator, p.entry.FieldPath, p.entry.SkipGC = creator, p.notes.FieldPath(), p.entry.SkipGC || treatment.Spared() || live.HelmMarksOf(p.object).Keep
	return nil
}

// recordOnly is for an object that has been applied already: any write would be a repair, and apply-once has its say.
func (b *batch) recordOnly(p *parcel) {
	if !b.Rules().KeepsDrift() {
		return
	}
	if p.manifest.Repairing = true; b.Rules().AppliesOnce() {
		p.manifest.Treatment.Kept = policy.Kept{OnRepair: true, Whole: true}
	}
}

// compareWithRecord looks at what the run has recorded for a parcel's object, and reports whether the object is due a look too.
func (b *batch) compareWithRecord(ctx context.Context, p *parcel, entry v1beta1.ManagedResource) (due bool, err error) {
	if p.recorded, err = b.isRecorded(ctx, p, entry); err != nil || !p.again {
		return true, err
	}
	if !p.recorded {
		if entry.Raw == nil && !tracker.IsNoted(entry) && b.omitsManifests() {
			b.recordOnly(p) // vela-core has applied it, and kept nothing to compare with
		}
		return true, nil
	}
	if run := b.App.Status.Workflow; !b.Rules().KeepsDrift() || run == nil || run.Finished || entry.Deleted {
		return false, nil
	}
	// Repair does not bring the object back under apply-once, and its step would wait for ever.
	object, err := b.shared.Cluster.Get(b.AsApplication(ctx), p.manifest.Ref)
	p.again = object != nil
	return !p.again, err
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
	if tracker.NotesOf(entry).Marks != p.notes.Marks || entry.SkipGC != p.entry.SkipGC {
		return false, nil
	}
	if p.notes.Hash != "" {
		return !entry.Deleted, nil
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
		sizes[key] = len(rawOf(entry))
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
