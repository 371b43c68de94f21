package apply

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/fields"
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
	return change, nil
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
	after, err := a.holdersAfter(change, current)
	if err != nil {
		return false, err
	}
	if current != nil && (after.owner != change.owner || kept.Whole) {
		change.claim, change.Drift = &after, []string{sharersPath}
		return !after.areThoseOf(current), nil
	}
	reruns := current != nil && manifest.jobIs(jobs.Rerun) && current.UID == manifest.JobUID
	if current != nil && !reruns && after.areThoseOf(current) && current.Matches.Load() == manifest.digest() {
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

// assessContent compares the body with the object that exists.
func (a *Applier) assessContent(ctx context.Context, change *Change, after holders) error {
	current := change.current
	content, err := current.Content()
	if err == nil {
		err = keepLiveValues(change, content)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", change.Manifest.Ref, err)
	}
	drift, history, err := compareContent(change.body, content, current)
	if err != nil {
		return fmt.Errorf("%s: %w", change.Manifest.Ref, err)
	}
	if !slices.Equal(after.sharers, current.SharedBy) {
		drift = append(drift, sharersPath)
	}
	if len(drift) == 0 {
		current.Matches.Store(change.Manifest.digest())
		return nil
	}
	change.Drift, err = a.yieldReplicas(ctx, change, drift, history.Owned)
	if err != nil || len(change.Drift) == 0 {
		return err
	}
	if change.Manifest.Repairing && slices.Equal(change.Drift, []string{hashPath}) {
		return nil // Inspect makes no write for that
	}
	return a.assessRecreation(ctx, change, content, history)
}

// yieldReplicas leaves spec.replicas out of the change once an autoscaler has taken the field.
// While the field is still ours it must stay in, or the server would reset it to its default.
func (a *Applier) yieldReplicas(ctx context.Context, change *Change, drift []string, owned fields.Owned) ([]string, error) {
	if !slices.Contains(drift, replicasPath) || owned == nil || owned.Has("spec", "replicas") {
		return drift, nil
	}
	scaled, err := a.autoscalers.scales(ctx, change.Manifest.Ref)
	if err != nil || !scaled {
		return drift, err
	}
	change.autoscaled = true
	unstructured.RemoveNestedField(change.body.Object, "spec", "replicas")
	return slices.DeleteFunc(drift, func(path string) bool { return path == replicasPath }), nil
}

// compare returns the paths at which current differs from body.
func compare(body *unstructured.Unstructured, current *live.Object) ([]string, error) {
	content, err := current.Content()
	if err != nil {
		return nil, err
	}
	drift, _, err := compareContent(body, content, current)
	return drift, err
}

func compareContent(body, content *unstructured.Unstructured, current *live.Object) ([]string, fields.History, error) {
	owned, err := fields.ParseOwned(current.OurFields...)
	if err != nil {
		return nil, fields.History{}, err
	}
	sameLabel := func(key string) bool {
		value := metadataOf(body, "labels", key)
		return value != "" && value == metadataOf(content, "labels", key)
	}
	sameHash := sameLabel(oam.LabelRenderHash)
	history := fields.History{
		Owned:        owned,
		SameManifest: sameHash || current.ByKubeVela && sameLabel(oam.LabelAppRevision),
		AppliedOnly:  !current.ClientSide,
	}
	drift := fields.Drift(body.Object, content.Object, history)
	if !sameHash {
		if !slices.Contains(drift, hashPath) {
			drift = append(drift, hashPath)
		}
		return drift, history, nil
	}
	dropped := current.DroppedFields()
	drift = slices.DeleteFunc(drift, func(path string) bool { return slices.Contains(dropped, path) })
	return drift, history, nil
}
