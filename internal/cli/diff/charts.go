package diff

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/render"
)

// component renders a component, and waits for the download of a chart that the controller would leave to a later reconcile.
func (j *job) component(ctx context.Context, input render.Input) (*render.Result, error) {
	ctx = helm.WithCaller(ctx, helm.Caller{
		App: j.Application, Cluster: live.ClusterName(input.Placement.Cluster), PublishVersion: j.app.Annotations[oam.AnnotationPublishVersion],
	})
	for {
		result, err := j.Renderer.Component(ctx, input)
		slow, isSlow := errors.AsType[*cueeval.SlowError](err)
		if !isSlow {
			return result, err
		}
		select {
		case <-slow.Done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// unpackReleases takes out of a component's objects the records of Helm releases, which are bookkeeping, and marks the releases' objects.
func (j *job) unpackReleases(ctx context.Context, objects []wanted) ([]wanted, error) {
	for {
		i := slices.IndexFunc(objects, func(w wanted) bool { return helm.HasPlan(w.object) })
		if i < 0 {
			return objects, nil
		}
		record := objects[i]
		plan, err := helm.TakePlan(record.object)
		if err != nil {
			return nil, err
		}
		release := plan.Record.Key()
		objects, j.releases = slices.Delete(objects, i, i+1), append(j.releases, placedRelease{plan.Cluster, release.String()})
		for i := range objects {
			if helm.Reclaim(objects[i].object, release) {
				objects[i].release = release.String()
				live.SendTo(objects[i].object, plan.Cluster)
			}
		}
		if plan.Record.IsDeployed() {
			continue
		}
		if before, after, _ := plan.Record.Hooks(); !plan.SkipHooks && len(before)+len(after) > 0 {
			j.unknownf("Helm release %s runs hooks, which are not shown", release)
		}
		prerequisites, err := j.missingPrerequisites(ctx, plan, live.DestinationOf(record.object).Cluster)
		if err != nil {
			return nil, err
		}
		for _, object := range prerequisites {
			objects = append(objects, wanted{object: object, entry: record.entry, source: record.source})
		}
	}
}

// noteDeleteHooks says so if an unwanted object is the record of a release that would run hooks as it goes.
func (j *job) noteDeleteHooks(r *removal) {
	if !r.Ref.IsHelmRecord() || r.Action != prune.Delete && r.Action != prune.Hold {
		return
	}
	record, err := helm.ReadRecord(r.Object.JSON)
	if err != nil {
		return // the controller runs no hooks of a damaged record either
	}
	if before, after, _ := record.DeleteHooks(); len(before)+len(after) > 0 {
		j.notef("Helm release %s runs delete hooks, unless one of its objects is kept; they are not shown", record.Key())
	}
}

// missingPrerequisites returns the namespace and the CRDs that installing would make. Those that exist are never changed.
func (j *job) missingPrerequisites(ctx context.Context, plan *helm.Plan, cluster string) (missing []*unstructured.Unstructured, err error) {
	objects, err := plan.PrerequisiteObjects()
	if err != nil {
		return nil, err
	}
	for _, object := range slices.Concat(objects, plan.SkippedObjects()) {
		key := live.RefOf(object).Key
		key.Cluster, key.Namespace = cluster, "" // neither a CRD nor a Namespace has one
		j.prerequisites = append(j.prerequisites, key)
	}
	for _, object := range objects {
		live.SendTo(object, cluster)
		found, err := j.Inspector.Cluster.Fetch(ctx, live.DestinationOf(object))
		if err != nil {
			return nil, err
		}
		if found == nil {
			missing = append(missing, object)
		}
	}
	return missing, nil
}
