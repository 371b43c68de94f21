package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// installation takes one revision of a Helm release as far as it can go in one pass. How far that is rests in the
// release's record, so the next pass, or the next process, goes on from there.
type installation struct {
	*batch
	*helm.Plan
	release types.NamespacedName
	// head is the record as it was rendered. What no template has seen takes its entry and labels from it.
	head          *parcel
	objects       []*parcel
	before, after []helm.Hook
	hooks         *hookRunner
}

// ForCharts is AsApplication for whatever may call vela/helm for a release in a cluster.
// sensitive says that its inputs may hold a value from a Secret.
func (d *Delivery) ForCharts(ctx context.Context, cluster string, sensitive bool) context.Context {
	run := d.App.Status.Workflow
	return helm.WithCaller(d.AsApplication(ctx), helm.Caller{
		App: d.owner(), Cluster: live.ClusterName(cluster), PublishVersion: d.Run.PublishVersion, Settled: run != nil && run.Finished, Sensitive: sensitive,
		Trusts: d.recordChecker(live.ClusterName(cluster)).trusts,
	})
}

// InstallChart installs what a step's call of vela/helm has rendered, and says what it still waits for. It takes over its argument.
func (d *Delivery) InstallChart(ctx context.Context, objects []*unstructured.Unstructured, sensitive bool) (waiting string, err error) {
	b := &batch{Delivery: d, errs: make([]error, 1)}
	parcels := make([]*parcel, len(objects))
	for i, object := range objects {
		if err := apply.Own(object, d.owner()); err != nil {
			return "", fmt.Errorf("labelling %s: %w", live.RefOf(object), err)
		}
		parcels[i] = &parcel{object: object, notes: tracker.Notes{Sensitive: sensitive}}
	}
	b.deliver(ctx, parcels)
	return b.waiting[0], b.errs[0]
}

// installCharts installs the releases among the parcels. It returns the other parcels, but not of an order whose release waits for its first hooks.
func (b *batch) installCharts(ctx context.Context, parcels []*parcel) []*parcel {
	if !slices.ContainsFunc(parcels, func(p *parcel) bool { return helm.HasPlan(p.object) }) {
		return parcels
	}
	// A release may need the namespaces and kinds that others bring.
	isOthersFoundation := func(p *parcel) bool {
		return isFoundation(live.RefOf(p.object).GroupKind) && live.HelmMarksOf(p.object).Release.Name == ""
	}
	first := slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return !isOthersFoundation(p) })
	parcels = slices.DeleteFunc(slices.Clone(parcels), isOthersFoundation)
	b.review(ctx, first)
	b.send(ctx, first)
	b.awaitKinds(ctx, b.surviving(first), parcels)
	for {
		i := slices.IndexFunc(parcels, func(p *parcel) bool { return b.errs[p.order] == nil && helm.HasPlan(p.object) })
		if i < 0 {
			return parcels
		}
		head := parcels[i]
		in := &installation{batch: b, head: head}
		if in.Plan, b.errs[head.order] = helm.TakePlan(head.object); b.errs[head.order] != nil {
			continue
		}
		in.release = in.Record.Key()
		head.notes.Release = in.release.String()
		parcels = slices.DeleteFunc(parcels, func(p *parcel) bool { return p == head || p.order == head.order && in.claim(p) })
		if b.errs[head.order] = in.run(ctx); in.Record.IsPending() && in.Record.Notes.Done < len(in.before) {
			parcels = slices.DeleteFunc(parcels, func(p *parcel) bool { return p.order == head.order })
		}
	}
}

func (in *installation) claim(p *parcel) bool {
	if !helm.Reclaim(p.object, in.release) {
		return false
	}
	live.SendTo(p.object, in.Cluster)
	p.notes.Release = in.head.notes.Release
	in.objects = append(in.objects, p)
	return true
}

func (in *installation) run(ctx context.Context) (err error) {
	if err := cmp.Or(in.checkCluster(), in.checkAlone()); err != nil {
		return err
	}
	if !in.SkipHooks {
		if in.before, in.after, err = in.Record.Hooks(); err != nil {
			return err
		}
	}
	for _, hook := range slices.Concat(in.before, in.after) {
		live.SendTo(hook.Object, in.Cluster)
	}
	in.hooks = &hookRunner{Delivery: in.Delivery, host: in, cluster: in.Cluster, progress: &in.Record.Notes.Progress}
	if in.Record.IsDeployed() {
		return in.conclude(ctx, in.objects)
	}
	if err := in.begin(ctx); err != nil {
		return err
	}
	awaited, err := in.advance(ctx)
	if err == nil && awaited != "" && time.Since(in.Record.Notes.Since) > in.Timeout {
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
	if in.waiting == nil {
		in.waiting = map[int]string{}
	}
	in.waiting[in.head.order] = fmt.Sprintf("Helm release %s is waiting for %s", in.release.Name, awaited)
	return in.save(ctx)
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
	if err := in.noteAdopted(ctx); err != nil {
		return err
	}
	if err := in.layGroundwork(ctx); err != nil {
		return err
	}
	notes.Since = time.Now()
	return in.save(ctx)
}

// layGroundwork creates the namespace and the CRDs that are missing. Those that the release has already are recorded as kept,
// also if only Helm has owned them: an earlier revision may have had them in its manifest, and would otherwise take them along.
func (in *installation) layGroundwork(ctx context.Context) error {
	objects, err := in.GroundworkObjects()
	if err != nil {
		return err
	}
	var missing []*parcel
	var present []v1beta1.ManagedResource
	for i, object := range slices.Concat(objects, in.SkippedObjects()) {
		ref, skipped := in.refOf(object), i >= len(objects)
		if skipped && ref.GroupKind != crdKind {
			continue
		}
		if isFoundation(ref.GroupKind) {
			ref.Namespace = ""
		}
		switch found, err := in.shared.Cluster.Fetch(in.AsApplication(ctx), ref); {
		case apierrors.IsForbidden(err): // whoever may not see it could not make it
		case err != nil:
			return fmt.Errorf("reading %s: %w", ref, err)
		case found == nil && skipped:
		case found == nil:
			missing = append(missing, in.listed(object))
		case (found.Owner == in.owner() || found.Owner.Name == "") && found.Helm.Release == in.release:
			present = append(present, in.listing(ref, true))
		}
	}
	if err := errors.Join(in.list(ctx, present), in.ship(ctx, missing...)); err != nil {
		return err
	}
	users := slices.Clone(in.objects)
	for _, hook := range in.before {
		users = append(users, &parcel{object: hook.Object})
	}
	in.awaitKinds(ctx, missing, users)
	return nil
}

// advance returns what the release waits for, if anything.
func (in *installation) advance(ctx context.Context) (awaited string, err error) {
	if awaited, err = in.hooks.run(ctx, in.before, 0); awaited != "" || err != nil {
		return awaited, err
	}
	if err := in.ship(ctx, in.objects...); err != nil {
		return "", err
	}
	if in.Record.Notes.Done <= len(in.before) {
		if awaited, err = in.firstUnready(ctx); awaited != "" || err != nil {
			return awaited, err
		}
		in.Record.Notes.Next()
	}
	return in.hooks.run(ctx, in.after, len(in.before)+1)
}

func (in *installation) firstUnready(ctx context.Context) (string, error) {
	if !in.Wait {
		return "", nil
	}
	for _, p := range in.objects {
		if object, err := in.read(ctx, p.manifest.Ref); err != nil || object == nil || !helm.IsReady(object) {
			return p.manifest.Ref.String() + " to be ready", err
		}
	}
	return "", nil
}
