package apply

// An unwatchable kind is one that an aggregated API serves by its own code, as vela-prism does for Grafana. It may refuse an apply,
// carry out a dry run, and keep no labels or managed fields. So its objects are compared by value, written with a create or a merge
// patch, and never tried first. What an object cannot say of itself is taken from the trackers.

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/kube/live"
)

// Tracked is what an Application's trackers say of an object.
type Tracked struct {
	// Written says that the Application has recorded the object in order to write it.
	Written bool
	// Manifests are all that are recorded for it.
	Manifests []json.RawMessage
	// Unechoed lists the fields that did not read back as they were last written, such as a password or a counter.
	Unechoed []string
}

// TrackedSource reads Tracked, as it was before the write was planned.
type TrackedSource func(context.Context) (Tracked, error)

// valueChange is the part of a Change that only an unwatchable kind has.
type valueChange struct {
	Tracked

	earlier []map[string]any
	// edits are what is sent. news are those of them that are known to change something.
	edits, news []edit
	// readBack is Unechoed as the write has left it.
	readBack []string
}

// Unechoed returns what Tracked is to say after the write. ok is false unless that differs from none, or from what it says now.
func (c *Change) Unechoed() (paths []string, ok bool) {
	if c.byValue == nil || c.written == nil {
		return nil, false
	}
	return c.byValue.readBack, len(c.byValue.readBack)+len(c.byValue.Unechoed) > 0
}

// assessByValue is assess for an unwatchable kind.
func (a *Applier) assessByValue(ctx context.Context, change *Change) (needed bool, err error) {
	manifest, current := change.Manifest, change.current
	change.byValue, err = newValueChange(ctx, manifest)
	if err != nil {
		return false, fmt.Errorf("%s: %w", manifest.Ref, err)
	}
	after, err := a.holdersByValue(change)
	if err != nil {
		return false, err
	}
	if current != nil && (after.owner != change.owner || manifest.kept().Whole) {
		change.claim, change.Drift = &after, []string{sharersPath}
		return !current.Unversioned && !after.areThoseOf(current), nil
	}
	change.body, err = manifest.body()
	if err == nil && current != nil {
		err = a.compareByValue(ctx, change, after)
	} else if err == nil {
		err = setSharers(change.body, after.sharers)
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", manifest.Ref, err)
	}
	// A run also sends what cannot be read back, and so learns it for its own tracker.
	return change.Creates() || len(change.Drift) > 0 || !manifest.Repairing && len(change.byValue.edits) > 0, nil
}

func newValueChange(ctx context.Context, manifest Manifest) (_ *valueChange, err error) {
	v := &valueChange{}
	if manifest.Tracked != nil {
		v.Tracked, err = manifest.Tracked(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, content := range v.Manifests {
		body, err := Manifest{Ref: manifest.Ref, JSON: content}.body()
		if err != nil {
			return nil, err
		}
		v.earlier = append(v.earlier, body.Object)
	}
	return v, nil
}

// holdersByValue is holdersAfter. An object that cannot name its owner is the Application's if that has recorded it, since
// nothing is recorded that was found to exist, unless a policy allows it.
func (a *Applier) holdersByValue(change *Change) (holders, error) {
	if change.current == nil || !change.current.Unversioned {
		return a.options.holdersAfter(change, change.current)
	}
	treatment := change.Manifest.Treatment
	mayAdopt := treatment.TakeOver || treatment.Shared || a.options.AdoptUnowned
	if !change.byValue.Written && !mayAdopt {
		return holders{}, &OwnershipError{Ref: change.Manifest.Ref}
	}
	return holders{owner: change.owner}, nil
}

func setSharers(body *unstructured.Unstructured, sharers []types.NamespacedName) error {
	if len(sharers) == 0 {
		return nil
	}
	return SetAnnotation(body, oam.AnnotationSharedBy, live.FormatSharers(sharers))
}

func (a *Applier) compareByValue(ctx context.Context, change *Change, after holders) error {
	content, err := change.current.Content()
	if err != nil {
		return err
	}
	if err := keepLiveValues(change, content); err != nil {
		return err
	}
	if err := setSharers(change.body, after.sharers); err != nil {
		return err
	}
	v := change.byValue
	edits := editsOf(change.body.Object, content.Object, v.earlier)
	if len(after.sharers) == 0 && len(change.current.SharedBy) > 0 {
		edits = append(edits, edit{path: []string{"metadata", "annotations", oam.AnnotationSharedBy}, exists: true})
	}
	for _, e := range edits {
		switch settled := slices.Contains(v.Unechoed, e.String()) && (change.Manifest.Repairing || !e.isNew); {
		case settled && e.exists: // The server has put its own value there, and may insist on it.
		case settled, e.isLost(change.current):
			v.edits = append(v.edits, e)
		default:
			v.edits, v.news, change.Drift = append(v.edits, e), append(v.news, e), append(change.Drift, e.String())
		}
	}
	if len(v.news) == 0 && len(v.Unechoed) == 0 {
		v.edits = nil // They are only labels that the server would not keep.
	}
	return a.assessRecreationByValue(ctx, change, content)
}

func (a *Applier) assessRecreationByValue(ctx context.Context, change *Change, content *unstructured.Unstructured) error {
	edited, err := withEdits(content, change.byValue.news)
	if err != nil {
		return err
	}
	for _, path := range change.Manifest.Treatment.RecreateFields {
		before, _ := fields.GetPath(content.Object, path)
		if after, _ := fields.GetPath(edited.Object, path); !reflect.DeepEqual(before, after) {
			return a.planRecreation(ctx, change, path)
		}
	}
	return nil
}

// previewByValue works out on the client what a dry run would show.
func previewByValue(change *Change) (*live.Object, error) {
	switch {
	case change.claim != nil:
		return change.current, nil
	case change.current == nil:
		return live.Compact(change.body)
	}
	content, err := change.current.Content()
	if err != nil {
		return nil, err
	}
	return compacted(withEdits(content, change.byValue.news))
}

// sendByValue is send for an unwatchable kind. A dry run does nothing.
func (a *Applier) sendByValue(ctx context.Context, resource dynamic.ResourceInterface, change *Change, dryRun bool) error {
	if dryRun {
		return nil
	}
	if err := a.writeByValue(ctx, resource, change); err != nil {
		return err
	}
	// The answer may only repeat the request.
	stored, err := a.cluster.Fetch(ctx, change.Manifest.Ref)
	if err != nil || stored == nil || change.claim != nil {
		return err
	}
	content, err := stored.Content()
	if err != nil {
		return err
	}
	change.written = stored
	for _, e := range editsOf(change.body.Object, content.Object, change.byValue.earlier) {
		if !e.isLost(stored) {
			change.byValue.readBack = append(change.byValue.readBack, e.String())
		}
	}
	return nil
}

func (a *Applier) writeByValue(ctx context.Context, resource dynamic.ResourceInterface, change *Change) (err error) {
	ref := change.Manifest.Ref
	if change.RecreateFor != "" && change.current != nil {
		if err := a.carryOut(ctx, change.owner, change.removal(), change.current); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		change.current = nil
	}
	switch {
	case change.current == nil:
		_, err = resource.Create(ctx, change.body, metav1.CreateOptions{FieldManager: oam.FieldManager})
		return err
	case change.claim != nil:
		_, err = setHolders(ctx, resource, change.current, *change.claim, false)
	case a.options.replaces(change.Manifest):
		err = replaceByValue(ctx, resource, change)
	default:
		err = patchByValue(ctx, resource, change)
	}
	return conflictIfGone(err, ref)
}

func replaceByValue(ctx context.Context, resource dynamic.ResourceInterface, change *Change) error {
	whole, err := replacement(change)
	if err == nil {
		_, err = resource.Update(ctx, whole, metav1.UpdateOptions{FieldManager: oam.FieldManager})
	}
	return err
}

func patchByValue(ctx context.Context, resource dynamic.ResourceInterface, change *Change) error {
	patch := &unstructured.Unstructured{Object: map[string]any{}}
	for _, e := range change.byValue.edits {
		if err := unstructured.SetNestedField(patch.Object, e.value, e.path...); err != nil {
			return err
		}
	}
	// vela-prism answers for "board" with "board@default", and refuses a patch that leaves that name in place.
	patch.SetName(change.Manifest.Ref.Name)
	patch.SetResourceVersion(change.current.ResourceVersion)
	encoded, err := json.Marshal(patch.Object)
	if err == nil {
		_, err = resource.Patch(ctx, patch.GetName(), types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: oam.FieldManager})
	}
	return err
}
