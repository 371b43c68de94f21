package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/support"
)

// rollBackNow carries out mizzen rollback --now. It gives the good revision a new tracker in place of the run's, and fills that
// cluster by cluster, so that none waits for another. Repair and pruning then do as they do after an automatic rollback.
func (r *route) rollBackNow(ctx context.Context, ended *activeRun, request repair.Instant) (*activeRun, error) {
	history, err := r.store.list(ctx)
	if err != nil {
		return nil, err
	}
	good, err := history.Open(request.Revision)
	if err != nil {
		return nil, err
	}
	t, progress := request.Progress(ended.trackers.All())
	if t == nil {
		if begun, err := r.beginInstantRollback(ctx, ended, request, history, good); !begun {
			return ended, err
		}
		t, progress = request.Progress(ended.trackers.All())
	}
	if good == nil {
		return nil, fmt.Errorf("revision %s is no longer stored", request.Revision)
	}
	if err := ended.trackers.Promote(ctx, ended.target().Run, t); err != nil {
		return nil, err
	}
	target := ended.target().RolledBackTo(good)
	back := &instantRollback{
		activeRun: r.newRun(ctx, ended.delivery.For(target), ended.trackers, false), request: request, progress: progress, waiting: map[string]error{},
		unrenderable: func() error { return r.checkRenderable(ctx, good) },
	}
	if err := back.record(ctx); err != nil {
		return back.withTarget(target.OnlyOn()), err
	}
	r.setRolledBack(request.Condition(back.remarks()...))
	var unfinished string
	if back.isInexact {
		target, unfinished = target.OnlyOn(), "true"
	} else if len(request.Clusters) > 0 || len(back.waiting) > 0 {
		target, unfinished = target.OnlyOn(slices.DeleteFunc(slices.Clone(back.progress.Recorded), back.isWaiting)...), "true"
	}
	return back.withTarget(target), back.trackers.Annotate(ctx, target.Run, inventory.AnnotationUnfinished, unfinished)
}

// beginInstantRollback makes the request's tracker, unless the request is refused or status has yet to show it.
func (r *route) beginInstantRollback(
	ctx context.Context, ended *activeRun, request repair.Instant, history revision.History, good *revision.Revision,
) (begun bool, err error) {
	moves, err := r.operators.moves(ctx, ended.trackers.All())
	if err != nil {
		return false, err
	}
	if refusal, isRefused := request.Refusal(good, moves); isRefused {
		r.setRolledBack(refusal)
		return false, nil
	}
	progress := request.Begin(ended.trackers.All(), history, ended.target().RolledBackTo(good))
	if err := r.checkRenderable(ctx, good); err != nil && progress.Source == "" {
		r.setRolledBack(v1beta1.Condition{Type: v1beta1.ConditionRolledBack, Status: corev1.ConditionFalse, Reason: v1beta1.ReasonRejected, Message: err.Error()})
		return false, nil
	}
	r.setRolledBack(request.Condition())
	if !revision.IsRolledBack(r.stored) {
		// Status comes first, or the new tracker would look like the run's with its entries lost, and they would be restored.
		r.waits.RequeueNow()
		return false, nil
	}
	// No later rollback returns to a revision whose release someone has rolled back.
	if bad, run := ended.target().Revision, r.app.Status.Workflow; bad.HasSucceeded() && bad.Ref.Name != request.Revision && bad.HasRecorded(run) {
		if err := r.store.setStatus(ctx, bad, v1beta1.ApplicationRevisionStatus{Workflow: run}); err != nil {
			return false, err
		}
	}
	if err := r.store.recordRun(ctx, ended.delivery, ended.trackers, r.app.Status.Workflow); err != nil {
		return false, err
	}
	err = ended.trackers.BeginRollback(ctx, ended.target().Run, request.Revision, map[string]string{
		inventory.AnnotationInstant: progress.Encode(), inventory.AnnotationUnfinished: "true",
	})
	return err == nil, err
}

// checkRenderable says why a revision whose manifests are no longer recorded cannot be rendered again.
func (r *route) checkRenderable(ctx context.Context, good *revision.Revision) error {
	if err := support.AsError(r.options.Support.InSnapshot(r.app, good.Snapshot)); err != nil {
		return fmt.Errorf("revision %s cannot be rendered again: %w", good.Ref.Name, err)
	}
	if !r.identity.mayRender(ctx, good) {
		return fmt.Errorf("revision %s has no recorded manifests, and the present author did not write it; roll back without --now", good.Ref.Name)
	}
	return nil
}

func (r *route) setRolledBack(condition v1beta1.Condition) {
	condition.Message, condition.LastTransitionTime = status.Shorten(condition.Message), r.now
	r.app.Status.Conditions.Set(condition)
}

// instantRollback is one reconcile's work on the tracker of an instant rollback. Its run is that of the good revision.
type instantRollback struct {
	*activeRun
	request  repair.Instant
	progress repair.InstantProgress
	// unrenderable is asked again for each cluster that is added or comes back, since the author may have changed.
	unrenderable func() error
	// waiting has the clusters that have not gone back, each with the cause.
	waiting map[string]error
	// isInexact says that the revision's steps delivered what cannot be rendered without them. Nothing is pruned then.
	isInexact bool
}

var errAwaitsStage = errors.New("a trait's objects wait for those before them to be healthy")

func (b *instantRollback) isWaiting(cluster string) bool { return b.waiting[cluster] != nil }

func (b *instantRollback) withTarget(target *revision.Target) *activeRun {
	b.delivery = b.delivery.For(target)
	return b.activeRun
}

// record gives the tracker the good manifests of each cluster that lacks them and can be reached.
func (b *instantRollback) record(ctx context.Context) error {
	var instances []render.Instance
	clusters := sets.New[string]()
	for _, entry := range b.trackers.All().Entries() {
		clusters.Insert(clusterOf(entry))
	}
	if b.progress.Source == "" {
		applied := b.placements.Applied(b.target().Workflow(), func(member string, _ bool) bool { return b.deliverer.Cluster.Fleet().Has(member) })
		instances = b.placements.Renderable(placement.WithoutInputs(applied))
		b.isInexact = len(instances) < len(applied) || !b.isPredictable()
		for _, instance := range instances {
			clusters.Insert(cmp.Or(instance.Placement.Cluster, oam.LocalCluster))
		}
		clusters.Insert(oam.LocalCluster) // for the objects of policies
	}
	due := sets.New[string]()
	for name := range clusters {
		if !b.request.Covers(name) {
			continue
		}
		if err := b.outageOf(ctx, name); err != nil {
			b.waiting[name] = err
		} else if !slices.Contains(b.progress.Recorded, name) {
			due.Insert(name)
		}
	}
	if len(due) == 0 {
		return nil
	}
	if b.progress.Source == "" {
		b.reinstall(ctx, due, instances)
	} else if err := b.copyEntries(ctx, due); err != nil {
		return err
	}
	b.progress.Recorded = append(b.progress.Recorded, slices.DeleteFunc(sets.List(due), b.isWaiting)...)
	return b.trackers.Annotate(ctx, b.target().Run, inventory.AnnotationInstant, b.progress.Encode())
}

func clusterOf(entry inventory.Entry) string {
	return cmp.Or(inventory.KeyOf(entry).Cluster, oam.LocalCluster)
}

// copyEntries leaves the writes to repair.
func (b *instantRollback) copyEntries(ctx context.Context, due sets.Set[string]) error {
	source := b.trackers.All().Named(b.progress.Source)
	if source == nil {
		return nil // pruning has emptied it, so the revision had nothing on the clusters that are left
	}
	entries := slices.DeleteFunc(slices.Clone(source.Entries), func(entry inventory.Entry) bool { return !due.Has(clusterOf(entry)) })
	return b.trackers.Record(ctx, b.target().Run, entries)
}

func (b *instantRollback) reinstall(ctx context.Context, due sets.Set[string], instances []render.Instance) {
	fail := func(name string, err error) {
		if err != nil && b.waiting[name] == nil {
			b.waiting[name] = err
			if !errors.Is(err, errAwaitsStage) && !cluster.IsUnreachable(err) {
				b.reinstallErr = cmp.Or(b.reinstallErr, err)
			}
		}
	}
	if refusal := b.unrenderable(); refusal != nil {
		for name := range due {
			fail(name, refusal)
		}
		return
	}
	if due.Has(oam.LocalCluster) {
		fail(oam.LocalCluster, b.delivery.ApplyPolicies(ctx))
	}
	on := func(instance render.Instance) string { return cmp.Or(instance.Placement.Cluster, oam.LocalCluster) }
	instances = slices.DeleteFunc(instances, func(instance render.Instance) bool { return !due.Has(on(instance)) })
	for i, result := range b.delivery.Reinstall(ctx, instances) {
		if !result.Complete {
			fail(on(instances[i]), cmp.Or(result.Err, errAwaitsStage))
		}
	}
}

// remarks say what has not gone back.
func (b *instantRollback) remarks() (remarks []string) {
	if names := slices.Sorted(maps.Keys(b.waiting)); len(names) > 0 {
		remarks = append(remarks, fmt.Sprintf("Still to go back: cluster %s (%v).", strings.Join(names, ", "), b.waiting[names[0]]))
	}
	if b.isInexact {
		remarks = append(remarks, "What only a step can render stays as it is, and nothing is deleted; to run the steps, roll back without --now.")
	}
	return remarks
}

// outageOf returns why a cluster is known to be out of reach, or nil. Its return wakes the Application.
func (s *scope) outageOf(ctx context.Context, name string) error {
	if live.ClusterName(name) == "" {
		return nil
	}
	cluster.Visit(ctx, name)
	return s.deliverer.Cluster.Fleet().Health(name)
}
