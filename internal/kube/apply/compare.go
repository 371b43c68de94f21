package apply

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/kube/live"
)

// assessContent compares the body with the object that exists, and takes out of it what is another's to write.
func (a *Applier) assessContent(ctx context.Context, change *Change, after holders) error {
	current := change.current
	content, history, drift, err := a.findDrift(ctx, change)
	if err != nil {
		return fmt.Errorf("%s: %w", change.Manifest.Ref, err)
	}
	if !slices.Equal(after.sharers, current.SharedBy) {
		drift = append(drift, sharersPath)
	}
	gained, err := gainedFields(change, content, history)
	if err != nil {
		return fmt.Errorf("%s: %w", change.Manifest.Ref, err)
	}
	change.possibleDrift = append(fields.PossibleDrift(change.body.Object, content.Object, history), gained...)
	drift = append(drift, change.possibleDrift...)
	if len(drift) == 0 {
		current.Matches.Store(change.Manifest.digest())
		return nil
	}
	// Each object that vela-core has written comes this far at each reconcile, and must not cost a search for its autoscaler.
	onlyHashDiffers := len(change.previous) == 0 && slices.Equal(drift, []string{hashPath})
	if change.Manifest.Repairing && onlyHashDiffers {
		change.Drift = drift
		return nil
	}
	change.Drift, err = a.yieldReplicas(ctx, change, drift, content, history.Ours)
	if err != nil || len(change.Drift) == 0 {
		return err
	}
	for _, previous := range change.previous {
		_, dropped := fields.WithoutDropped(previous, nil, change.body.Object, content.Object, history.Managers)
		change.Drift, change.merges = append(change.Drift, dropped.Paths...), change.merges || dropped.Stuck || dropped.HasRemnant
	}
	if change.Manifest.Repairing && slices.Equal(change.Drift, []string{hashPath}) {
		return nil // Inspect makes no write for that
	}
	return a.assessRecreation(ctx, change, content, history)
}

// findDrift returns the live object, how it came to be, and the paths at which it differs from the body.
func (a *Applier) findDrift(ctx context.Context, change *Change) (content *unstructured.Unstructured, history fields.History, drift []string, err error) {
	content, err = change.current.Content()
	if err != nil {
		return nil, history, nil, err
	}
	if err := keepLiveValues(change, content); err != nil {
		return nil, history, nil, err
	}
	change.previous = previousOf(change, content)
	managers, err := a.merger.managersOf(ctx, change)
	if err != nil {
		return nil, history, nil, err
	}
	omitFilled(change, content, managers)
	history = historyOf(change.body, content, change.current, managers)
	history.MergesMaps = history.MergesMaps || change.Manifest.MergesMaps
	history, err = a.merger.distrustLostVersions(change, content, history)
	if err != nil {
		return nil, history, nil, err
	}
	return content, history, driftOf(change.body, content, history, change.current.DroppedFields()), nil
}

// previousOf returns the earlier manifests whose fields the object may have. That is the one that it was last given, if its hash
// tells, or else its revision, since vela-core computes another hash. If neither does, a run takes them all, and repair none.
func previousOf(change *Change, content *unstructured.Unstructured) []map[string]any {
	if hasSameLabel(change.body, content, oam.LabelRenderHash) {
		return nil
	}
	var all, ofRevision []map[string]any
	isRevisionKnown := false
	for _, manifest := range change.Manifest.Previous {
		body, err := Manifest{Ref: change.Manifest.Ref, JSON: manifest}.body()
		if err != nil {
			continue // the managed fields still tell most of it
		}
		if hasSameLabel(body, content, oam.LabelRenderHash) {
			return []map[string]any{body.Object}
		}
		isOfRevision := hasSameLabel(body, content, oam.LabelAppRevision)
		isRevisionKnown = isRevisionKnown || isOfRevision
		if hasSameLabel(body, change.body, oam.LabelRenderHash) {
			continue // it has nothing that the new one lacks
		}
		all = append(all, body.Object)
		if isOfRevision {
			ofRevision = append(ofRevision, body.Object)
		}
	}
	if isRevisionKnown || change.Manifest.Repairing {
		return ofRevision
	}
	return all
}

// managersOf reads who owns the object's fields. An object that was restored from a backup may have no managed fields.
// A dry run then has the server compute them, since only they say which of its lists are keyed.
func (m merger) managersOf(ctx context.Context, change *Change) (fields.Managers, error) {
	current, ref := change.current, change.Manifest.Ref
	hasNone := len(current.OurFields)+len(current.OtherFields)+len(change.learned) == 0
	if hasNone && current.Owner == change.owner && current.ResourceVersion != "" {
		probe := &unstructured.Unstructured{}
		probe.SetGroupVersionKind(ref.GVK())
		probe.SetName(ref.Name)
		answer, err := m.cluster.Apply(ctx, ref, probe, metav1.ApplyOptions{FieldManager: oam.FieldManager, DryRun: dryRunOption(true)})
		if IsTransient(err) && refusalIn(err, change.Manifest) == "" {
			return fields.Managers{}, err
		} else if err == nil { // otherwise its lists count as atomic
			change.learned = answer.OtherFields
		}
	}
	return fields.ParseManagers(current.OurFields, slices.Concat(current.OtherFields, change.learned))
}

func hasSameLabel(body, content *unstructured.Unstructured, key string) bool {
	value := metadataOf(body, "labels", key)
	return value != "" && value == metadataOf(content, "labels", key)
}

func historyOf(body, content *unstructured.Unstructured, current *live.Object, managers fields.Managers) fields.History {
	hasSameHash := hasSameLabel(body, content, oam.LabelRenderHash)
	return fields.History{
		Managers:     managers,
		MergesMaps:   current.ByKubeVela && !hasSameHash,
		SameManifest: hasSameHash || current.ByKubeVela && hasSameLabel(body, content, oam.LabelAppRevision),
		AppliedOnly:  !current.ClientSide,
	}
}

// driftOf returns the paths at which content differs from body. pruned are those that the server is known not to keep.
func driftOf(body, content *unstructured.Unstructured, history fields.History, pruned []string) []string {
	drift := fields.Drift(body.Object, content.Object, history)
	if hasSameLabel(body, content, oam.LabelRenderHash) {
		return slices.DeleteFunc(drift, func(path string) bool { return slices.Contains(pruned, path) })
	}
	if !slices.Contains(drift, hashPath) {
		drift = append(drift, hashPath)
	}
	return drift
}

// compare returns the paths at which current differs from body.
func compare(body *unstructured.Unstructured, current *live.Object) ([]string, error) {
	content, err := current.Content()
	if err != nil {
		return nil, err
	}
	managers, err := fields.ParseManagers(current.OurFields, current.OtherFields)
	return driftOf(body, content, historyOf(body, content, current, managers), nil), err
}

// onlyDefaultsDiffer reports whether all the drift is in doubt, and a dry run shows that a write would change nothing.
func (a *Applier) onlyDefaultsDiffer(ctx context.Context, change Change) (bool, error) {
	if len(change.possibleDrift) == 0 || !slices.Equal(change.Drift, change.possibleDrift) {
		return false, nil
	}
	answer, err := a.dryRun(ctx, &change)
	if err != nil {
		return false, nil //nolint:nilerr // The repair meets the same error, and reports it.
	}
	var sides [2]map[string]any
	for i, object := range []*live.Object{change.current, answer} {
		content, err := object.Content()
		if err != nil {
			return false, err
		}
		sides[i] = content.Object
		delete(sides[i], "metadata")
	}
	return reflect.DeepEqual(sides[0], sides[1]), nil
}
