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
	selector, err := shard.Departures(r.options.Shard)
	if err != nil {
		return err
	}
	departures, err := shard.WatchMarks(ctx, mgr, selector)
	if err != nil {
		return err
	}
	r.departures = departures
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

// admit returns the Application that the cache found, or nil if this process is not to work on it.
// Passes of one Application never overlap, so whatever it lets go of here is drained.
func (r *reconciler) admit(ctx context.Context, key types.NamespacedName, found []*v1beta1.Application) (*v1beta1.Application, error) {
	if r.options.Shard != "" {
		departed := shard.ApplicationMetadata()
		if err := r.departures.Get(ctx, key, departed); client.IgnoreNotFound(err) != nil {
			return nil, err
		} else if err == nil {
			return nil, r.seeOff(ctx, departed)
		}
	}
	if len(found) == 0 {
		r.deliverer.Cluster.Shed()
		return nil, nil
	}
	app := found[0]
	if r.options.Ignores(app) {
		return nil, nil
	}
	if r.options.Shard == "" {
		return app, nil
	}
	switch marks := shard.MarksOf(app); {
	case marks.Shard != r.options.Shard, marks.Owner != "" && marks.Owner != r.options.Shard:
		return nil, nil
	case marks.Move != "" && marks.Owner != "":
		return nil, r.letGo(ctx, app)
	case marks.Move != "":
		return nil, nil
	case marks.Owner == "" && hasHistory(app):
		return r.takeOver(ctx, app)
	}
	if lacks, err := r.lacksRecords(ctx, app); err != nil || !lacks {
		return app, err
	}
	return app, r.gather(ctx, app)
}

// hasHistory is false for a new Application, which is claimed together with its finalizer.
func hasHistory(app *v1beta1.Application) bool {
	return slices.ContainsFunc(app.Finalizers, isOurFinalizer) || app.Status.LatestRevision != nil
}

// seeOff hands over an Application whose label was changed or removed by hand.
func (r *reconciler) seeOff(ctx context.Context, app *metav1.PartialObjectMetadata) error {
	r.deliverer.Cluster.Shed()
	if r.options.Ignores(app) {
		return nil
	}
	if err := r.confirmVersion(ctx, app); err != nil {
		return err
	}
	to := shard.MarksOf(app).Shard
	if to == "" {
		return r.letGo(ctx, app)
	}
	if err := shard.Carry(ctx, r.uncached, r.client, client.ObjectKeyFromObject(app), to); err != nil {
		return err
	}
	if err := r.letGo(ctx, app); err != nil {
		return err
	}
	shard.ReportMove(ctx, r.deliverer.Events, app, r.options.Shard, to, shard.MoveByHand)
	return nil
}

func (r *reconciler) letGo(ctx context.Context, app metav1.Object) error {
	answer := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: app.GetNamespace(), Name: app.GetName()}}
	change := shard.Change{Labels: map[string]*string{oam.LabelShardOwner: new("")}, ResourceVersion: app.GetResourceVersion()}
	if err := r.client.Patch(ctx, answer, change); err != nil {
		return fmt.Errorf("letting go of the Application: %w", staleIfGone(err))
	}
	r.applications.Wrote(answer) // or a cache that lags would still show it as ours
	return nil
}

// takeOver claims an Application that another process has had.
func (r *reconciler) takeOver(ctx context.Context, app *v1beta1.Application) (*v1beta1.Application, error) {
	if err := r.gather(ctx, app); err != nil {
		return nil, err
	}
	p := &pass{reconciler: r, app: app.DeepCopy()}
	if err := p.patchMetadata(ctx, r.stampShard); err != nil {
		return nil, fmt.Errorf("claiming the Application for shard %s: %w", r.options.Shard, err)
	}
	return p.app, nil
}

func (r *reconciler) stampShard(app *v1beta1.Application) {
	if r.options.Shard == "" {
		return
	}
	metav1.SetMetaDataLabel(&app.ObjectMeta, oam.LabelShardOwner, r.options.Shard)
	if !shard.MarksOf(app).Placed {
		delete(app.Annotations, oam.AnnotationShardPlaced)
	}
}

// lacksRecords reports whether status speaks of records that the cache does not have. Another program may have relabelled them,
// and they must not be taken for lost.
func (r *reconciler) lacksRecords(ctx context.Context, app *v1beta1.Application) (bool, error) {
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

// gather reads the records from the server, since the cache may not have them yet, and brings those that are elsewhere into the shard.
func (r *reconciler) gather(ctx context.Context, app *v1beta1.Application) error {
	records, err := shard.ReadRecords(ctx, r.uncached, client.ObjectKeyFromObject(app))
	if err != nil {
		return err
	}
	if outside := records.Outside(r.options.Shard); len(outside) > 0 {
		if err := r.confirmVersion(ctx, app); err != nil {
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
