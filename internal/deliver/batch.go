package deliver

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/internal/deliver/companion"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// rendered is one object on its way to the cluster.
type rendered struct {
	// request is the position in the batch of the component or policy that rendered it.
	request int
	step    Step
	// onlyIfChanged skips the object if the tracker has the same manifest.
	onlyIfChanged bool
	// takesOver lets the object be written although it exists and no Application owns it.
	takesOver bool
	// recorded is true if the tracker has the same manifest.
	recorded bool

	object   *unstructured.Unstructured
	entry    inventory.Entry
	metadata inventory.Metadata
	manifest apply.Manifest
	// job is nil for any other kind.
	job *plannedJob
	// change is nil if the object needs no write.
	change  *apply.Change
	written bool
	err     error
}

// batch is requests that are applied together. One that fails drops out, and the others go on.
type batch struct {
	d           *Delivery
	parallelism int
	errs        []error
	// outsideRun says that its objects are rendered again in every reconcile, also in the first after vela-core has been replaced.
	outsideRun bool
	// repeats says that its objects have been applied before.
	repeats bool
	// restores says that the objects are there, and only their tracker entries are lost.
	restores bool
	// undoes says that its objects are those to which a failed Helm release goes back.
	undoes bool
	// helmWaits says, by request, what a Helm release waits for.
	helmWaits map[int]string
}

func (d *Delivery) newBatch(requests int) *batch {
	return &batch{d: d, errs: make([]error, requests), helmWaits: map[int]string{}}
}

// apply is the one way to the cluster for a rendered object.
func (b *batch) apply(ctx context.Context, objects []*rendered) {
	if len(objects) == 0 {
		return
	}
	objects = b.installCharts(ctx, objects)
	b.resumeMoves(ctx, objects)
	b.planJobs(ctx, objects)
	b.check(ctx, objects)
	var prerequisites, rest []*rendered
	for _, o := range objects {
		if live.RefOf(o.object).IsPrerequisite() {
			prerequisites = append(prerequisites, o)
		} else {
			rest = append(rest, o)
		}
	}
	b.send(ctx, prerequisites)
	b.awaitKinds(ctx, b.remaining(prerequisites), rest)
	b.send(ctx, rest)
}

// send dry-runs each write, records the objects in the tracker, and only then writes them.
func (b *batch) send(ctx context.Context, objects []*rendered) {
	objects = b.remaining(objects)
	if len(objects) == 0 {
		return
	}
	b.compareAndDryRun(ctx, objects)
	b.recordAndWrite(ctx, b.sendDependencies(ctx, objects))
}

func (b *batch) recordAndWrite(ctx context.Context, objects []*rendered) {
	objects = b.remaining(objects)
	if len(objects) == 0 {
		return
	}
	b.record(ctx, objects)
	objects = b.remaining(objects)
	// An object that is moving from another cluster gets its operator's state before it is created.
	for _, o := range objects {
		if b.errs[o.request] == nil {
			b.errs[o.request] = b.d.setup.OperatorState.Receive(ctx, b.d, o.manifest)
		}
	}
	// Without a dry run, nothing has shown that the others could be written first.
	dependencies, rest := partition(objects, unwrittenDependencies(objects, objects...))
	if len(dependencies) > 0 {
		b.write(ctx, b.remaining(dependencies))
	}
	b.write(ctx, b.remaining(rest))
	b.recordCreatedJobs(ctx, objects)
	b.recordUnechoed(ctx, objects)
}

// resumeMoves forces the write of an object whose move between clusters was interrupted. Repair skips such objects.
func (b *batch) resumeMoves(ctx context.Context, objects []*rendered) {
	if run := b.d.Target.App.Status.Workflow; run == nil || run.Finished || b.restores {
		return
	}
	for _, o := range objects {
		if key := live.DestinationOf(o.object).Key; o.onlyIfChanged && key.Group != "" { // core kinds have no operator
			inTransit, err := b.d.setup.OperatorState.IsInTransit(ctx, key)
			o.onlyIfChanged = !inTransit && err == nil
		}
	}
}

func (b *batch) record(ctx context.Context, objects []*rendered) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("record"), time.Now())
	d := b.d
	b.addDigests(ctx, objects)
	objects = b.remaining(objects)
	// The root tracker is updated even if the run's tracker has every object. An earlier try may have failed between the two writes.
	toRoot := d.trackers.All().Root() != nil || slices.ContainsFunc(objects, func(o *rendered) bool { return o.metadata.Lasting })
	all, last := objects, lastOfEachObject(objects)
	// If an object is rendered twice, all are recorded again, because the order of the entries says which version counts.
	if hasDuplicates := len(last) != len(objects); !hasDuplicates {
		objects = slices.DeleteFunc(slices.Clone(objects), func(o *rendered) bool { return o.recorded })
		last = slices.Clone(objects)
	}
	prefix := d.companionPrefix()
	b.each(slices.DeleteFunc(last, func(o *rendered) bool { return !inventory.HasCompanion(o.entry) }), func(o *rendered) error {
		return d.companions.Save(ctx, prefix, o.manifest)
	})
	objects = b.remaining(objects)
	entries := make([]inventory.Entry, len(objects))
	for i, o := range objects {
		entries[i] = o.entry
		if !inventory.HasCompanion(o.entry) && o.metadata.Hash == "" && !o.metadata.Unmanaged {
			entries[i].Raw = &runtime.RawExtension{Raw: o.manifest.JSON}
		}
	}
	err := d.trackers.Record(ctx, d.Target.Run, entries)
	if err == nil && toRoot {
		err = d.Recorder.updateRoot(ctx, false)
	}
	if err != nil {
		for _, o := range b.remaining(all) {
			b.errs[o.request] = err
		}
	}
}

// companionPrefix is what the names of the run's companions begin with. After a rollback it is not the run's revision.
func (d *Delivery) companionPrefix() string {
	if t := d.Inventory().Current; t != nil {
		return d.companions.PrefixOf(t)
	}
	return d.Target.Run.Revision
}

// addDigests puts the digest into each entry that needs one. An object that is recorded with another is recorded again.
func (b *batch) addDigests(ctx context.Context, objects []*rendered) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o *rendered) bool { return !companion.NeedsDigest(o.entry) })
	if len(objects) == 0 {
		return
	}
	recorded := b.d.Inventory().Recorded()
	b.each(objects, func(o *rendered) error {
		digest, err := b.d.companions.DigestOfManifest(ctx, o.manifest)
		o.entry = companion.WithDigest(o.entry, digest)
		o.recorded = o.recorded && inventory.MetadataOf(recorded[o.manifest.Ref.Key]).Digest == digest
		return err
	})
}

func (b *batch) write(ctx context.Context, objects []*rendered) {
	defer metrics.Since(metrics.ComponentStages.WithLabelValues("apply"), time.Now())
	b.each(slices.DeleteFunc(lastOfEachObject(objects), func(o *rendered) bool { return o.change == nil }), func(o *rendered) error {
		wrote, err := b.d.Client.apply(ctx, o.change)
		o.written = err == nil
		if wrote && o.change.RecreateFor != "" {
			b.d.eventf(corev1.EventTypeNormal, "Recreated", "%s", describeRecreation(o.change))
		}
		if wrote && o.change.Refusal != "" {
			b.d.eventf(corev1.EventTypeWarning, "Fallback",
				"Wrote %s with a plain create or update, because server-side apply refuses it: %s", o.manifest.Ref, o.change.Refusal)
		}
		return err
	})
}

// each works on objects concurrently, and gives each request the first of its errors.
func (b *batch) each(objects []*rendered, do func(*rendered) error) {
	limit := b.d.shared.Concurrency
	forEach(len(objects), min(limit, cmp.Or(b.parallelism, limit)), func(i int) { objects[i].err = do(objects[i]) })
	for _, o := range objects {
		if b.errs[o.request] == nil {
			b.errs[o.request] = o.err
		}
	}
}

// remaining returns the objects that are still to be sent.
func (b *batch) remaining(objects []*rendered) []*rendered {
	return slices.DeleteFunc(slices.Clone(objects), func(o *rendered) bool { return o.recorded && o.onlyIfChanged || b.errs[o.request] != nil })
}

// lastOfEachObject settles which version counts when an object is rendered more than once.
func lastOfEachObject(objects []*rendered) []*rendered {
	last := make(map[live.Key]*rendered, len(objects))
	for _, o := range objects {
		last[o.manifest.Ref.Key] = o
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *rendered) bool { return last[o.manifest.Ref.Key] != o })
}
