package application

import (
	"context"
	"fmt"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/shard"
)

// joinShard sets up what only a shard needs.
func (r *reconciler) joinShard(ctx context.Context, mgr ctrl.Manager, c controller.Controller) error {
	if r.options.Shard == "" {
		return nil
	}
	selector, err := shard.LeavingSelector(r.options.Shard)
	if err != nil {
		return err
	}
	departures, err := shard.WatchAssignments(ctx, mgr, selector)
	if err != nil {
		return err
	}
	r.shard = &shardMember{shared: r.shared, departures: departures}
	r.deliverer.Cluster.KeepOnly(func(app types.NamespacedName) bool {
		return mgr.GetCache().Get(ctx, app, &v1beta1.Application{}, client.UnsafeDisableDeepCopy) == nil
	})
	if err := c.Watch(source.Kind[client.Object](departures, shard.ApplicationMetadata(), &handler.EnqueueRequestForObject{})); err != nil {
		return err
	}
	share := leadersApplications(mgr)
	return ctrlmetrics.Registry.Register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "mizzen_shard_applications", Help: "Applications in this shard. A standby gives 0.",
		ConstLabels: prometheus.Labels{"shard": r.options.Shard},
	}, func() float64 { return float64(len(share())) }))
}

// shardMember hands Applications over to other shards, and takes them over.
type shardMember struct {
	*shared
	// departures has the Applications that were taken out of this shard by hand.
	departures client.Reader
}

// admit returns the Application if this shard is to work on it. app is nil if the cache has none.
// Reconciles of one Application never overlap, so no work is under way on one that is handed over here.
func (r *shardMember) admit(ctx context.Context, key types.NamespacedName, app *v1beta1.Application) (*v1beta1.Application, error) {
	departed := shard.ApplicationMetadata()
	if err := r.departures.Get(ctx, key, departed); client.IgnoreNotFound(err) != nil {
		return nil, err
	} else if err == nil {
		return nil, r.handOver(ctx, departed)
	}
	if app == nil {
		r.deliverer.Cluster.EvictDeparted()
		return nil, nil
	}
	switch marks := shard.AssignmentOf(app); {
	case r.options.Ignores(app), marks.Shard != r.options.Shard, marks.Owner != "" && marks.Owner != r.options.Shard:
		return nil, nil
	case marks.Move != "" && marks.Owner != "":
		return nil, r.dropOwnership(ctx, app)
	case marks.Move != "":
		return nil, nil
	case marks.Owner == "" && hasHistory(app):
		return r.takeOver(ctx, app)
	}
	if lacks, err := r.lacksRecords(ctx, app); err != nil || !lacks {
		return app, err
	}
	return app, r.collectRecords(ctx, app)
}

// hasHistory is false for a new Application, which is claimed together with its finalizer.
func hasHistory(app *v1beta1.Application) bool {
	return slices.ContainsFunc(app.Finalizers, isOurFinalizer) || app.Status.LatestRevision != nil
}

// handOver hands over an Application whose label was changed or removed by hand.
func (r *shardMember) handOver(ctx context.Context, app *metav1.PartialObjectMetadata) error {
	r.deliverer.Cluster.EvictDeparted()
	if r.options.Ignores(app) {
		return nil
	}
	if err := confirmVersion(ctx, r.uncached, app); err != nil {
		return err
	}
	to := shard.AssignmentOf(app).Shard
	if to == "" {
		return r.dropOwnership(ctx, app)
	}
	if err := shard.MoveRecords(ctx, r.uncached, r.client, client.ObjectKeyFromObject(app), to); err != nil {
		return err
	}
	if err := r.dropOwnership(ctx, app); err != nil {
		return err
	}
	shard.ReportMove(ctx, r.deliverer.Events, app, r.options.Shard, to, shard.MoveByHand)
	return nil
}

func (r *shardMember) dropOwnership(ctx context.Context, app metav1.Object) error {
	answer := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: app.GetNamespace(), Name: app.GetName()}}
	change := shard.Change{Labels: map[string]*string{oam.LabelShardOwner: new("")}, ResourceVersion: app.GetResourceVersion()}
	if err := r.client.Patch(ctx, answer, change); err != nil {
		return fmt.Errorf("handing over the Application: %w", staleIfGone(err))
	}
	r.applications.Wrote(answer) // or a cache that lags would still show it as ours
	return nil
}

// takeOver claims an Application that another process has had.
func (r *shardMember) takeOver(ctx context.Context, app *v1beta1.Application) (*v1beta1.Application, error) {
	if err := r.collectRecords(ctx, app); err != nil {
		return nil, err
	}
	s := r.newScope(app)
	if err := s.patchMetadata(ctx, func(app *v1beta1.Application) { stampShard(app, r.options.Shard) }); err != nil {
		return nil, fmt.Errorf("claiming the Application for shard %s: %w", r.options.Shard, err)
	}
	return s.app, nil
}

func stampShard(app *v1beta1.Application, id string) {
	if id == "" {
		return
	}
	metav1.SetMetaDataLabel(&app.ObjectMeta, oam.LabelShardOwner, id)
	if !shard.AssignmentOf(app).Placed {
		delete(app.Annotations, oam.AnnotationShardPlaced)
	}
}

// lacksRecords reports whether status speaks of records that the cache does not have. Another program may have relabelled them,
// and they must not be taken for lost.
func (r *shardMember) lacksRecords(ctx context.Context, app *v1beta1.Application) (bool, error) {
	key, latest := client.ObjectKeyFromObject(app), app.Status.LatestRevision
	if latest == nil || !app.DeletionTimestamp.IsZero() || !controllerutil.ContainsFinalizer(app, oam.FinalizerApplication) {
		return false, nil
	}
	revisions, err := r.revisions.Of(ctx, key)
	if err != nil {
		return false, err
	}
	hasLatest := slices.ContainsFunc(revisions, func(held *v1beta1.ApplicationRevision) bool { return held.Name == latest.Name })
	tracked, err := r.deliverer.Trackers.HasAny(ctx, key)
	return !hasLatest && !r.options.DisableRevisions || !tracked && len(app.Status.AppliedResources) > 0, err
}

// collectRecords reads the records from the server, since the cache may not have them yet, and brings those that are elsewhere into the shard.
func (r *shardMember) collectRecords(ctx context.Context, app *v1beta1.Application) error {
	records, err := shard.ReadRecords(ctx, r.uncached, client.ObjectKeyFromObject(app))
	if err != nil {
		return err
	}
	if outside := records.Outside(r.options.Shard); len(outside) > 0 {
		if err := confirmVersion(ctx, r.uncached, app); err != nil {
			return err
		}
		if err := outside.Relabel(ctx, r.client, r.options.Shard); err != nil {
			return err
		}
		if len(records.Outside(r.options.Shard)) > 0 {
			return errStale // one has gone meanwhile
		}
	}
	for _, record := range records {
		switch record := record.(type) {
		case *v1beta1.ResourceTracker:
			r.deliverer.Trackers.Saw(record)
		case *v1beta1.ApplicationRevision:
			r.revisions.Wrote(record)
		}
	}
	return nil
}
