package apply

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/jobs"
)

const (
	hashPath     = "metadata.labels." + oam.LabelRenderHash
	replicasPath = "spec.replicas"
)

// Inspect compares an object with the manifest recorded for it. It returns the change that would repair it, or nil.
// Where the kind is watched, that takes no request.
func (a *Applier) Inspect(ctx context.Context, owner types.NamespacedName, manifest Manifest) (*Change, error) {
	manifest.Repairing = true
	current, watched := a.cluster.Peek(ctx, manifest.Ref)
	if !watched {
		var err error
		current, err = a.cluster.Fetch(ctx, manifest.Ref)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", manifest.Ref, err)
		}
	}
	if current != nil && (current.Deleting || current.Owner != owner && slices.Contains(current.SharedBy, owner)) {
		return nil, nil
	}
	change := &Change{Manifest: manifest, owner: owner}
	needed, err := a.assess(ctx, change, current)
	// The hash alone is no reason to write: vela-core computes another.
	if err != nil || !needed || slices.Equal(change.Drift, []string{hashPath}) {
		return nil, err
	}
	change.Drift = slices.DeleteFunc(change.Drift, func(path string) bool { return path == hashPath })
	same, err := a.onlyDefaultsDiffer(ctx, *change)
	switch {
	case err != nil:
		return nil, err
	case !same:
		return change, nil
	case manifest.CRD != nil && a.isRecent(manifest.CRD):
		return nil, ErrSchemaPending
	}
	current.Matches.Store(manifest.digest())
	return nil, nil
}

// assess decides whether current may be written and whether it needs to be, and fills in the change.
func (a *Applier) assess(ctx context.Context, change *Change, current *live.Object) (needed bool, err error) {
	manifest, kept := change.Manifest, change.Manifest.kept()
	*change = Change{Manifest: manifest, Refusal: change.Refusal, owner: change.owner, current: current}
	switch {
	case manifest.Treatment.ReadOnly && current == nil && !manifest.Repairing:
		return false, fmt.Errorf("%s is marked as read-only but does not exist", manifest.Ref)
	case manifest.Treatment.ReadOnly, current == nil && manifest.Repairing && kept.OnRepair:
		return false, nil
	case manifest.jobIs(jobs.Leave), current == nil && manifest.jobIs(jobs.Update):
		return false, nil
	}
	if unwatchable, err := a.cluster.IsUnwatchable(manifest.Ref); err != nil {
		return false, fmt.Errorf("%s: %w", manifest.Ref, err)
	} else if unwatchable {
		return a.assessByValue(ctx, change)
	}
	after, err := a.options.holdersAfter(change, current)
	if err != nil {
		return false, err
	}
	if current != nil && (after.owner != change.owner || kept.Whole) {
		change.claim, change.Drift = &after, []string{sharersPath}
		return !after.areThoseOf(current), nil
	}
	reruns := current != nil && manifest.jobIs(jobs.Rerun) && current.UID == manifest.JobUID
	isKnownToMatch := current != nil && current.Matches.Load() == manifest.digest()
	if isKnownToMatch && !reruns && after.areThoseOf(current) {
		return false, nil
	}
	change.body, err = manifest.body()
	if err != nil {
		return false, fmt.Errorf("%s: %w", manifest.Ref, err)
	}
	if reruns {
		err = a.planRecreation(ctx, change, "the run")
	} else if current != nil {
		err = a.assessContent(ctx, change, after)
	}
	if err != nil {
		return false, err
	}
	if len(after.sharers) > 0 {
		err = setMetadata(change.body, "annotations", oam.AnnotationSharedBy, live.FormatSharers(after.sharers))
	}
	return change.Creates() || len(change.Drift) > 0, err
}
