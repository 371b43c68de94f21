package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
)

const concurrentRequests = 8

// dryRun is that of one object.
type dryRun struct {
	wanted
	manifest apply.Manifest
	preview  apply.Preview
	err      error
}

// tryOnServer makes a dry run of each wanted object.
func (j *job) tryOnServer(ctx context.Context) {
	last := map[live.Key]*dryRun{}
	for _, w := range j.wanted {
		r := &dryRun{wanted: w}
		r.manifest, r.err = j.Applier.Prepare(j.Application, w.object)
		if r.err != nil {
			r.manifest = apply.Manifest{Ref: live.DestinationOf(w.object)}
		}
		key := r.manifest.Ref.Key
		if w.sensitive {
			j.sensitive.Insert(key)
		}
		if j.accounted != nil {
			j.accounted.Insert(key)
		}
		j.dryRuns, last[key] = append(j.dryRuns, r), r
	}
	all := slices.DeleteFunc(slices.Clone(j.dryRuns), func(r *dryRun) bool { return last[r.manifest.Ref.Key] != r })
	objects := make([]*unstructured.Unstructured, len(all))
	for i, r := range all {
		objects[i] = r.object
	}
	history, autoscaled := j.inventory.History(), apply.AutoscaledAmong(objects)
	concurrently(all, func(r *dryRun) {
		if r.err != nil {
			return
		}
		var handling apply.Handling
		handling, r.err = j.handlingOf(ctx, r)
		handling.Autoscaled = autoscaled(r.manifest.Ref.Key)
		for _, earlier := range history[r.manifest.Ref.Key] {
			if manifest := inventory.ManifestOf(earlier.Entry); manifest != nil { // only the controller opens companions
				handling.Previous = append(handling.Previous, manifest)
			}
		}
		if r.err == nil {
			r.preview, r.err = j.Applier.Preview(ctx, j.Application, r.manifest.With(handling))
		}
	})
	for _, r := range all {
		if err := j.conclude(r); err != nil {
			j.Errors = append(j.Errors, fmt.Errorf("%s: %w", r.source, err))
		}
	}
}

// handlingOf says how the controller would write an object.
func (j *job) handlingOf(ctx context.Context, r *dryRun) (apply.Handling, error) {
	ref := r.manifest.Ref
	handling := apply.Handling{Treatment: j.inventory.TreatmentOf(policy.SubjectOf(r.object), ref.Key), HelmRelease: r.release, Sensitive: j.isSensitive(ref.Key)}
	handling.Treatment.TakeOver = handling.Treatment.TakeOver || r.takesOver
	handling.Tracked = deliver.TrackedIn(j.inventory, ref.Key)
	if ref.GroupKind != jobs.Kind {
		return handling, nil
	}
	current, err := j.Inspector.Cluster.Fetch(ctx, ref)
	entry, found := j.inventory.Recorded()[ref.Key]
	if j.isNewRun {
		entry, found = inventory.Entry{}, false
	}
	action, record := jobs.Decide(inventory.MetadataOf(entry).Job, current, jobs.Request{AppliedBefore: found, Job: r.object, Now: time.Now()})
	handling.Job, handling.JobUID = &action, record.UID
	return handling, err
}

func concurrently[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(concurrentRequests)
	for _, item := range items {
		group.Go(func() error {
			do(item)
			return nil
		})
	}
	_ = group.Wait() // no call returns an error
}

func (j *job) conclude(r *dryRun) (err error) {
	change := Change{Action: Update, Ref: r.manifest.Ref, Remark: r.source}
	unconfirmed, held := errors.AsType[*prune.UnconfirmedError](r.err)
	switch missing := j.missingPrerequisite(r); {
	case j.isUnreachable(r.err):
		return nil
	case held:
		change.Action = Recreate
		change.hold(unconfirmed)
		r.preview.After, err = live.Compact(r.object)
		if err != nil {
			return err
		}
	case apply.IsWaiting(r.err):
		change.Action, change.Remark = Recreate, fmt.Sprintf("%s; %v", r.source, r.err)
		r.preview.After, err = live.Compact(r.object)
		if err != nil {
			return err
		}
	case missing != "":
		change.Remark += fmt.Sprintf("; not tried on the server, which has no %s yet", missing)
		r.preview.After, err = live.Compact(r.object)
		if err != nil {
			return err
		}
	case r.err != nil:
		return r.err
	case r.preview.Before == nil && r.preview.After == nil:
		return nil // a Job that has run, and is gone
	}
	if r.preview.Before == nil {
		change.Action = Create
	} else if field := r.preview.RecreateFor; field != "" {
		change.Action, change.Remark = Recreate, fmt.Sprintf("%s; %s changes", r.source, field)
	}
	if err := j.describe(&change, r.preview.Before, r.preview.After); err != nil {
		return err
	}
	if change.Action != Update || !bytes.Equal(change.before, change.after) {
		j.Changes = append(j.Changes, change)
	}
	return nil
}

// missingPrerequisite names the namespace, kind or object for lack of which a dry run failed, if it may exist by the time of the real one.
func (j *job) missingPrerequisite(r *dryRun) string {
	ref, mayCome := r.manifest.Ref, len(j.deliveries.Unknown)+len(j.unknown) > 0
	brings := func(is func(*unstructured.Unstructured, live.Ref) bool) bool {
		return mayCome || slices.ContainsFunc(j.wanted, func(w wanted) bool {
			other := live.DestinationOf(w.object)
			return other.Cluster == ref.Cluster && is(w.object, other)
		})
	}
	status, _ := errors.AsType[*apierrors.StatusError](r.err)
	switch {
	case j.awaitsCRDUpgrade(r):
		return "upgraded CRD for " + ref.Kind
	case apierrors.IsNotFound(r.err) && status != nil && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces":
		if ref.Cluster == "" && ref.Namespace == j.app.Namespace || brings(func(_ *unstructured.Unstructured, other live.Ref) bool {
			return other.GroupKind == live.NamespaceKind && other.Name == ref.Namespace
		}) {
			return "namespace " + ref.Namespace
		}
	case meta.IsNoMatchError(r.err):
		if brings(func(object *unstructured.Unstructured, other live.Ref) bool {
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
			return other.Kind == "CustomResourceDefinition" && kind == ref.Kind && strings.HasSuffix(other.Name, "."+ref.Group)
		}) {
			return "kind " + ref.Kind
		}
	default:
		return j.missingDependency(r)
	}
	return ""
}
