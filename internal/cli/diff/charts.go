package diff

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver"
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
	return cueeval.Await(ctx, func() (*render.Result, error) { return j.Renderer.Component(ctx, input) })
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
		if plan.Record.Notes.StaleDigest {
			j.warnf("%s", helm.DescribeStaleDigest(release))
		}
		before, after, _ := plan.Record.Hooks()
		runsHooks := !plan.Record.IsDeployed() && !plan.SkipHooks && len(before)+len(after) > 0
		if runsHooks {
			j.unknownf("Helm release %s runs hooks, which are not shown", release)
		}
		prerequisites, err := j.writtenPrerequisites(ctx, plan, record)
		if err != nil {
			return nil, err
		}
		objects = append(objects, prerequisites...)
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

// writtenPrerequisites returns the namespace and the CRDs that installing would create or upgrade. It warns of CRDs that stay outdated.
func (j *job) writtenPrerequisites(ctx context.Context, plan *helm.Plan, record wanted) (written []wanted, err error) {
	objects, err := plan.PrerequisiteObjects()
	if err != nil {
		return nil, err
	}
	cluster, release := live.DestinationOf(record.object).Cluster, plan.Record.Key()
	for _, object := range slices.Concat(objects, plan.SkippedObjects()) {
		key := live.RefOf(object).Key
		key.Cluster, key.Namespace = cluster, "" // neither a CRD nor a Namespace has one
		j.prerequisites = append(j.prerequisites, key)
	}
	var gaps []string
	for _, object := range objects {
		live.SendTo(object, cluster)
		found, err := j.Inspector.Cluster.Fetch(ctx, live.DestinationOf(object))
		if apierrors.IsForbidden(err) {
			j.unknownf("whether Helm release %s needs to write %s %s is not known: %v", release, object.GetKind(), object.GetName(), err)
			continue
		}
		if err != nil {
			return nil, err
		}
		switch action := plan.ActionFor(object, found, j.Application); {
		case action.Write:
			deliver.LabelUnmanaged(object, record.object)
			written = append(written, wanted{object: object, entry: record.entry, source: record.source, release: release.String(), takesOver: found != nil})
		case action.Gap != "":
			gaps = append(gaps, action.Gap)
		}
	}
	if len(gaps) > 0 {
		j.warnf("Helm release %s: %s", release, plan.DescribeOutdated(gaps))
	}
	return written, nil
}

// awaitsCRDUpgrade reports whether a dry run has lost fields to, or was refused by, a CRD that a Helm release upgrades first.
func (j *job) awaitsCRDUpgrade(r *dryRun) bool {
	ref := r.manifest.Ref
	isUpgraded := slices.ContainsFunc(j.wanted, func(w wanted) bool {
		if !w.takesOver || live.DestinationOf(w.object).Cluster != ref.Cluster {
			return false
		}
		group, _, _ := unstructured.NestedString(w.object.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(w.object.Object, "spec", "names", "kind")
		return ref.GroupKind == schema.GroupKind{Group: group, Kind: kind}
	})
	if !isUpgraded || r.err != nil {
		return isUpgraded && apierrors.IsInvalid(r.err)
	}
	answer, err := contentOf(r.preview.After)
	return err == nil && lacksField(answer["spec"], r.object.Object["spec"])
}

// lacksField reports whether a part of the server's answer lacks a field that the same part of the manifest has.
func lacksField(answer, manifest any) bool {
	switch manifest := manifest.(type) {
	case map[string]any:
		kept, _ := answer.(map[string]any)
		for name, value := range manifest {
			if lacksField(kept[name], value) {
				return true
			}
		}
	case []any:
		kept, _ := answer.([]any)
		for i := range min(len(kept), len(manifest)) {
			if lacksField(kept[i], manifest[i]) {
				return true
			}
		}
	}
	return answer == nil && manifest != nil
}
