package deliver

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/limits"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// compareAndDryRun works out for each object its entry and the write that it needs, and has the server try that write.
func (b *batch) compareAndDryRun(ctx context.Context, objects []*rendered) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("plan"), time.Now())
	inv := b.d.Inventory()
	recorded, byKubeVela := inv.Recorded(), b.entriesOfKubeVela(inv)
	history := sync.OnceValue(inv.History)
	autoscaled := b.autoscaled(ctx, objects, history)
	// The operators' state is asked before the work is spread.
	stateful, stateErrs := map[*rendered]bool{}, map[*rendered]error{}
	if rules := inv.Target.Rules(); rules.HasObjectRules() {
		for _, o := range objects {
			stateful[o], stateErrs[o] = b.d.losesState(ctx, live.DestinationOf(o.object).Key, rules.For(policy.SubjectOf(o.object)))
		}
	}
	b.each(objects, func(o *rendered) (err error) {
		cluster.Visit(ctx, live.DestinationOf(o.object).Cluster)
		if err := cmp.Or(stateErrs[o], b.prepare(inv, o, stateful[o])); err != nil {
			return err
		}
		entry, found := recorded[o.manifest.Ref.Key]
		if found {
			if due, err := b.compareWithRecord(ctx, inv, o, entry); !due || err != nil {
				return err
			}
		}
		if theirs, found := byKubeVela[o.manifest.Ref.Key]; found && o.onlyIfChanged && !o.recorded && isAsKubeVelaRecords(inv.Target, o, theirs) {
			o.recorded = true
			return nil
		}
		handling := o.manifest.Handling
		handling.Autoscaled = autoscaled(o.manifest.Ref.Key)
		if !b.restores {
			handling.Previous = b.d.manifestsOf(ctx, history()[o.manifest.Ref.Key])
		}
		o.change, err = b.d.Client.plan(ctx, o.manifest.With(handling))
		o.metadata.Adopted = inventory.MetadataOf(entry).Adopted || o.change != nil && o.change.Adopts()
		o.entry = inventory.WithMetadata(o.entry, o.metadata)
		return err
	})
	for _, o := range objects {
		if o.err != nil && o.metadata.ReadOnly {
			b.d.setup.Waits.ForObject(o.manifest.Ref, nil)
		}
	}
	b.checkLimits(b.remaining(objects), recorded)
}

// manifestsOf leaves out those that cannot be read. The object's managed fields still tell most of what they had.
func (d *Delivery) manifestsOf(ctx context.Context, recordings []inventory.Recording) (manifests []json.RawMessage) {
	for _, recording := range recordings {
		if manifest, err := d.companions.Manifest(ctx, recording.Tracker, recording.Entry); err == nil && manifest.JSON != nil {
			manifests = append(manifests, manifest.JSON)
		}
	}
	return manifests
}

// prepare gives an object its manifest, and its entry all that the policies say of it.
func (b *batch) prepare(inv *inventory.Inventory, o *rendered, stateful bool) error {
	manifest, err := b.d.shared.Applier.Prepare(inv.Target.Owner(), o.object)
	if err != nil {
		return err
	}
	treatment := inv.TreatmentOf(policy.SubjectOf(o.object), manifest.Ref.Key)
	treatment.TakeOver = treatment.TakeOver || o.takesOver
	if o.metadata.HelmRelease != "" && manifest.Ref.IsHelmRecord() {
		treatment.Kept.OnUpdate = false // a Helm release's progress is stored in its record
	}
	handling := apply.Handling{Treatment: treatment, Sensitive: o.metadata.Sensitive, Stateful: stateful, HelmRelease: o.metadata.HelmRelease}
	handling.Tracked = trackedIn(inv, manifest.Ref.Key, b.restores, b.d.companions.Manifest)
	if o.job != nil {
		handling.Job, handling.JobUID = &o.job.action, o.metadata.Job.UID
	}
	o.manifest, o.metadata.PolicyMarks = manifest.With(handling), inventory.MarksOf(inv.Target.Rules(), o.object)
	if treatment.ReadOnly || inv.Target.OmitsManifests() {
		o.metadata.Hash = manifest.Hash()
		if manifest.Ref.IsSecret() || o.metadata.Sensitive {
			o.metadata.Hash = "withheld" // readers of the tracker could test guesses against it
		}
	}
	if b.restores {
		o.manifest = asRepair(inv.Target.Rules(), o.manifest)
	}
	o.entry = inventory.WithMetadata(inventory.WithRef(o.entry, manifest.Ref), o.metadata)
	o.entry.SkipGC = o.entry.SkipGC || treatment.IsOrphaned() || live.HelmMarksOf(o.object).Keep
	return nil
}

// asRepair is for an object that has been applied already. Any write to it would be a repair, which apply-once may forbid.
func asRepair(rules *policy.Rules, manifest apply.Manifest) apply.Manifest {
	if !rules.KeepsDrift() {
		return manifest
	}
	handling := manifest.Handling
	handling.Repairing = true
	if rules.AppliesOnce() {
		handling.Treatment.Kept = policy.Kept{OnRepair: true, Whole: true}
	}
	return manifest.With(handling)
}

// losesState reports whether an object would lose its operator's state if its policies had it recreated.
func (d *Delivery) losesState(ctx context.Context, key live.Key, treatment policy.Treatment) (bool, error) {
	if len(treatment.RecreateFields) == 0 {
		return false, nil
	}
	return d.setup.OperatorState.HasUnmovedState(ctx, key)
}

// compareWithRecord looks at what the run has recorded for an object, and reports whether the live object is due a look too.
func (b *batch) compareWithRecord(ctx context.Context, inv *inventory.Inventory, o *rendered, entry inventory.Entry) (due bool, err error) {
	target := inv.Target
	o.recorded, err = b.isRecorded(ctx, inv.Current, o, entry)
	if err != nil || !o.onlyIfChanged {
		return true, err
	}
	if !o.recorded {
		if entry.Raw == nil && !inventory.HasMetadata(entry) && target.OmitsManifests() {
			o.manifest = asRepair(target.Rules(), o.manifest) // vela-core has applied it, and kept nothing to compare with
		}
		return true, nil
	}
	if run := target.App.Status.Workflow; !target.Rules().KeepsDrift() || run == nil || run.Finished || entry.Deleted {
		return false, nil
	}
	// Repair does not bring the object back under apply-once, and its step would wait for ever.
	object, err := b.d.shared.Cluster.Get(b.d.Client.AsApplication(ctx), o.manifest.Ref)
	o.onlyIfChanged = object != nil
	return !o.onlyIfChanged, err
}

// isRecorded reports whether recording an object would change nothing, or only undo what a later component rendered.
func (b *batch) isRecorded(ctx context.Context, t *inventory.Tracker, o *rendered, entry inventory.Entry) (bool, error) {
	if id := inventory.IDOf(o.entry); inventory.IDOf(entry) != id {
		return o.onlyIfChanged && slices.ContainsFunc(t.Entries, func(own inventory.Entry) bool { return inventory.IDOf(own) == id }), nil
	}
	if m := inventory.MetadataOf(entry); m.PolicyMarks != o.metadata.PolicyMarks || m.Job != o.metadata.Job || entry.SkipGC != o.entry.SkipGC {
		return false, nil
	}
	if o.metadata.Hash != "" {
		return !entry.Deleted, nil
	}
	manifest, err := b.d.companions.Manifest(ctx, t, entry)
	if err != nil && !o.onlyIfChanged {
		return false, nil // recording it afresh may fix that
	}
	return err == nil && manifest.JSON != nil && manifest.Equal(o.manifest), err
}

// checkLimits catches what could not be rendered at the start of the run.
func (b *batch) checkLimits(objects []*rendered, recorded map[live.Key]inventory.Entry) {
	var total int64
	sizes := make(map[live.Key]int, len(recorded))
	for key, entry := range recorded {
		sizes[key] = len(inventory.ManifestOf(entry))
		total += int64(sizes[key])
	}
	for _, o := range objects {
		key := o.manifest.Ref.Key
		total += int64(len(o.manifest.JSON) - sizes[key])
		sizes[key] = len(o.manifest.JSON)
		if b.errs[o.request] == nil {
			b.errs[o.request] = b.d.shared.checkSize(limits.Size{Objects: len(sizes), Bytes: total}, o.entry.Component)
		}
	}
}

// checkSize blames the component that has taken the Application past a limit.
func (d *Deliverer) checkSize(size limits.Size, component string) error {
	if err := d.Limits.CheckRendered(size); err != nil {
		return &render.InvalidError{Component: component, Problem: err.Error()}
	}
	return nil
}
