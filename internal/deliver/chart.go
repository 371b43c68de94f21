package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/window"
)

// installation takes one revision of a Helm release as far as it can go in one reconcile. How far that is is stored in the
// release's record, so the next reconcile, or the next process, goes on from there.
type installation struct {
	d     *Delivery
	batch *batch
	*helm.Plan
	release types.NamespacedName
	// head is the record as it was rendered. What no template has seen takes its entry and labels from it.
	head          *rendered
	objects       []*rendered
	before, after []helm.Hook
	hooks         *hookRunner
}

// ForCharts is AsApplication for whatever may call vela/helm for a release in a cluster.
// sensitive says that its inputs may hold a value from a Secret.
func (d *Delivery) ForCharts(ctx context.Context, cluster string, sensitive bool) context.Context {
	publishVersion := d.Target.Run.PublishVersion
	if d.reinstalls {
		publishVersion = d.Target.Revision.PublishVersion()
	}
	return helm.WithCaller(d.Client.AsApplication(ctx), helm.Caller{
		App: d.Target.Owner(), Cluster: live.ClusterName(cluster), PublishVersion: publishVersion,
		Settled: d.Target.HasFinished() && !d.reinstalls, Sensitive: sensitive,
		Rollback: d.reinstalls || d.Inventory().Annotation(inventory.AnnotationRollback) != "", Trusts: d.recordChecker(live.ClusterName(cluster)).trusts,
	})
}

// InstallChart installs what a step's call of vela/helm has rendered, and says what it still waits for. It takes over its argument.
func (d *Delivery) InstallChart(ctx context.Context, step Step, objects []*unstructured.Unstructured, sensitive bool) (waiting string, err error) {
	b := d.newBatch(1)
	all := make([]*rendered, len(objects))
	for i, object := range objects {
		if err := apply.Own(object, d.Target.Owner()); err != nil {
			return "", fmt.Errorf("labelling %s: %w", live.RefOf(object), err)
		}
		all[i] = &rendered{step: step, object: object, metadata: inventory.Metadata{Sensitive: sensitive}}
	}
	b.apply(ctx, all)
	return b.helmWaits[0], b.errs[0]
}

// installCharts installs the releases among the objects. It returns the other objects, but not of a request whose release waits for its first hooks.
func (b *batch) installCharts(ctx context.Context, objects []*rendered) []*rendered {
	if !slices.ContainsFunc(objects, func(o *rendered) bool { return helm.HasPlan(o.object) }) {
		return objects
	}
	// A release may need the namespaces and kinds that others bring.
	isOthersPrerequisite := func(o *rendered) bool {
		return live.RefOf(o.object).IsPrerequisite() && live.HelmMarksOf(o.object).Release.Name == ""
	}
	first := slices.DeleteFunc(slices.Clone(objects), func(o *rendered) bool { return !isOthersPrerequisite(o) })
	objects = slices.DeleteFunc(slices.Clone(objects), isOthersPrerequisite)
	b.check(ctx, first)
	b.send(ctx, first)
	b.awaitKinds(ctx, b.remaining(first), objects)
	for {
		i := slices.IndexFunc(objects, func(o *rendered) bool { return b.errs[o.request] == nil && helm.HasPlan(o.object) })
		if i < 0 {
			return objects
		}
		head := objects[i]
		in := &installation{d: b.d, batch: b, head: head}
		in.Plan, b.errs[head.request] = helm.TakePlan(head.object)
		if b.errs[head.request] != nil {
			continue
		}
		in.release = in.Record.Key()
		head.metadata.HelmRelease = in.release.String()
		objects = slices.DeleteFunc(objects, func(o *rendered) bool { return o == head || o.request == head.request && in.claim(o) })
		b.errs[head.request] = in.run(ctx)
		if in.Record.IsPending() && in.Record.Notes.Done < len(in.before) {
			objects = slices.DeleteFunc(objects, func(o *rendered) bool { return o.request == head.request })
		}
	}
}

func (in *installation) claim(o *rendered) bool {
	if !helm.Reclaim(o.object, in.release) {
		return false
	}
	live.SendTo(o.object, in.Cluster)
	o.metadata.HelmRelease = in.head.metadata.HelmRelease
	in.objects = append(in.objects, o)
	return true
}

func (in *installation) run(ctx context.Context) (err error) {
	if err := cmp.Or(in.checkCluster(), in.checkAlone()); err != nil {
		return err
	}
	if !in.SkipHooks && !in.d.reinstalls {
		in.before, in.after, err = in.Record.Hooks()
		if err != nil {
			return err
		}
	}
	for _, hook := range slices.Concat(in.before, in.after) {
		live.SendTo(hook.Object, in.Cluster)
	}
	in.hooks = &hookRunner{d: in.d, host: in, cluster: in.Cluster, progress: &in.Record.Notes.Progress}
	if in.RechecksCRDs && !in.HasCheckedCRDs(in.head.step.ID) {
		if err := in.applyPrerequisites(ctx); err != nil {
			return err
		}
	}
	if in.Record.IsDeployed() {
		return in.conclude(ctx, in.objects)
	}
	if err := in.begin(ctx); err != nil {
		return err
	}
	awaited, err := in.advance(ctx)
	if err == nil && awaited != "" && in.waited() > in.Timeout {
		err = timedOut(in.Timeout, awaited)
	}
	if err != nil {
		return in.fail(ctx, err)
	}
	if awaited == "" {
		in.Record.Complete()
		return in.conclude(ctx, nil)
	}
	in.Record.Waiting("waiting for " + awaited)
	in.batch.helmWaits[in.head.request] = fmt.Sprintf("Helm release %s is waiting for %s", in.release.Name, awaited)
	return in.save(ctx)
}

// waited is how much of options.timeout the revision has used.
func (in *installation) waited() time.Duration {
	since := in.Record.Notes.Since
	return time.Since(since) - window.Entry.In(&in.d.Target.App.Status).PausedSince(since, time.Now())
}

// begin stores a new revision before anything of it exists, so that what the chart has drawn at random is never lost.
func (in *installation) begin(ctx context.Context) error {
	notes := &in.Record.Notes
	if !notes.Since.IsZero() {
		if !in.Record.IsPending() {
			notes.Since = time.Now()
			in.Record.Waiting("trying again")
		}
		return nil
	}
	if err := in.d.CheckCluster(ctx, in.Cluster); err != nil {
		return err
	}
	if err := in.noteAdopted(ctx); err != nil {
		return err
	}
	if err := in.applyPrerequisites(ctx); err != nil {
		return err
	}
	notes.Since = time.Now()
	return in.save(ctx)
}

// advance returns what the release waits for, if anything.
func (in *installation) advance(ctx context.Context) (awaited string, err error) {
	awaited, err = in.hooks.run(ctx, in.before, 0)
	if awaited != "" || err != nil {
		return awaited, err
	}
	if err := in.apply(ctx, in.objects...); err != nil {
		return "", err
	}
	if in.Record.Notes.Done <= len(in.before) {
		awaited, err = in.firstUnready(ctx)
		if awaited != "" || err != nil {
			return awaited, err
		}
		in.Record.Notes.Next()
	}
	return in.hooks.run(ctx, in.after, len(in.before)+1)
}

// firstUnready names the first object that options.wait waits for. It fails if any of the Jobs has.
func (in *installation) firstUnready(ctx context.Context) (awaited string, err error) {
	if !in.Wait || in.d.reinstalls {
		return "", nil
	}
	inv := in.d.Inventory()
	recorded := inv.Recorded()
	for _, o := range in.objects {
		object, err := in.d.readEntry(ctx, inv.Current, recorded[o.manifest.Ref.Key])
		if job, failed := errors.AsType[*JobError](err); failed {
			return "", failure(job.Error())
		}
		if err != nil {
			return "", err
		}
		if object != nil && object.Job.Failed {
			return "", failure(jobs.Describe(o.manifest.Ref.Key, jobs.Failed))
		}
		if awaited == "" && (object == nil || !helm.IsReady(object)) {
			awaited = o.manifest.Ref.String() + " to be ready"
		}
	}
	return awaited, nil
}
