package apply

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
)

// Preview is what applying a manifest would do. Before is nil for an object that would be created.
type Preview struct {
	Before, After *live.Object
	// RecreateFor is as in Change.
	RecreateFor string
}

// Preview tries a write as a dry run. Unlike Plan it changes nothing at all, not even who manages the object's fields.
func (a *Applier) Preview(ctx context.Context, owner types.NamespacedName, manifest Manifest) (Preview, error) {
	for attempt := 0; ; attempt++ {
		current, err := a.cluster.Fetch(ctx, manifest.Ref)
		if err != nil {
			return Preview{}, fmt.Errorf("reading %s: %w", manifest.Ref, err)
		}
		change, preview := &Change{Manifest: manifest, owner: owner}, Preview{Before: current, After: current}
		if needed, err := a.assess(ctx, change, current); err != nil || !needed {
			return preview, err
		}
		answer, err := a.rehearse(ctx, change)
		if err == nil {
			preview.After, preview.RecreateFor = answer, change.RecreateFor
			return preview, nil
		}
		if attempt == conflictRetries || !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			return preview, fmt.Errorf("the dry run of %s failed: %w", manifest.Ref, err)
		}
	}
}

func (a *Applier) rehearse(ctx context.Context, change *Change) (*live.Object, error) {
	resource, err := a.cluster.Resource(change.Manifest.Ref)
	if err != nil {
		return nil, err
	}
	if change.RecreateFor != "" {
		// The server will not show the successor while its name is taken.
		if err := a.makeWay(ctx, resource, change, true); err != nil {
			return nil, err
		}
		return compacted(mergeIntoCurrent(ctx, resource, change))
	}
	change.Manifest.Release = "" // or Helm's fields would really be handed over
	if change.current != nil && change.current.ClientSide {
		// An apply would drop the fields of client-side writes only after a real write had handed them over.
		change.Refusal = "its fields are not those of an apply yet"
	}
	return a.request(ctx, resource, change, true)
}

// Fate is what becomes of an object that an Application no longer wants.
type Fate int

// The fates.
const (
	// FateNone is that of an object which is gone or going, or is not the Application's.
	FateNone Fate = iota
	FateDeleted
	// FateUnconfirmed is deletion, once someone has confirmed it.
	FateUnconfirmed
	FateReleased
	FateLeftToSharers
)

// Outcome is what a removal would come to.
type Outcome struct {
	Fate Fate
	// Object is as it is now, or nil.
	Object *live.Object
	// Unconfirmed is set with FateUnconfirmed.
	Unconfirmed *UnconfirmedError
}

// PreviewRemoval says what Remove would do. It only reads.
func (a *Applier) PreviewRemoval(ctx context.Context, owner types.NamespacedName, removal Removal) (Outcome, error) {
	current, err := a.cluster.Get(ctx, removal.Ref)
	if meta.IsNoMatchError(err) {
		var served bool
		if removal.Ref, served, err = a.cluster.Rediscover(removal.Ref); served {
			current, err = a.cluster.Fetch(ctx, removal.Ref)
		}
	}
	if err != nil {
		return Outcome{}, fmt.Errorf("reading %s: %w", removal.Ref, err)
	}
	outcome := Outcome{Object: current}
	if current == nil || !isHeldBy(current, owner) && (!removal.Named || !isFree(current)) {
		return outcome, nil
	}
	if removal, err = a.withClaims(ctx, owner, removal.underRules(current), current); err != nil {
		return Outcome{}, fmt.Errorf("reading %s: %w", removal.Ref, err)
	}
	outcome.Fate, _ = removal.fate(owner, current)
	if outcome.Fate == FateUnconfirmed {
		outcome.Unconfirmed = &UnconfirmedError{Ref: removal.Ref, UID: current.UID, Reason: removal.holdFor(current)}
	}
	return outcome, nil
}
