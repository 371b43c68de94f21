package apply

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/prune"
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
		answer, err := a.dryRun(ctx, change)
		if replace, refusal := a.onImmutableField(ctx, change, err); replace {
			answer, err = a.dryRun(ctx, change)
		} else if refusal != nil {
			return preview, refusal
		}
		if err == nil {
			preview.After, preview.RecreateFor = answer, change.RecreateFor
			return preview, nil
		}
		if attempt == conflictRetries || !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			return preview, fmt.Errorf("the dry run of %s failed: %w", manifest.Ref, manifest.Redact(err))
		}
	}
}

func (a *Applier) dryRun(ctx context.Context, change *Change) (*live.Object, error) {
	if change.byValue != nil {
		return previewByValue(change)
	}
	resource, err := a.cluster.Resource(change.Manifest.Ref)
	if err != nil {
		return nil, err
	}
	if change.RecreateFor != "" {
		// The server will not show the successor while its name is taken.
		if err := a.makeWay(ctx, resource, change, true); err != nil {
			return nil, err
		}
		return compacted(a.merger.mergeIntoCurrent(ctx, resource, change))
	}
	change.Manifest.HelmRelease = "" // or Helm's fields would really be handed over
	if change.current != nil && (change.current.ClientSide || len(change.lostVersions) > 0) {
		// An apply would drop the fields of client-side writes only after a real write had handed them over.
		change.Refusal = "its fields are not those of an apply yet"
	}
	return a.request(ctx, resource, change, true)
}

// RemovalPreview is what a removal would come to.
type RemovalPreview struct {
	prune.Decision
	// Object is as it is now. It is nil if there is none, or if it is wanted under another name.
	Object *live.Object
}

// PreviewRemoval says what Remove would do. It only reads.
func (a *Applier) PreviewRemoval(ctx context.Context, owner types.NamespacedName, removal prune.Removal) (RemovalPreview, error) {
	if wanted, err := a.IsWantedUnderAlias(ctx, removal); wanted || err != nil {
		return RemovalPreview{}, err
	}
	current, err := a.cluster.Get(ctx, removal.Ref)
	if meta.IsNoMatchError(err) {
		ref, served, discoveryErr := a.cluster.Rediscover(removal.Ref)
		removal, err = removal.At(ref), discoveryErr
		if served {
			current, err = a.cluster.Fetch(ctx, ref)
		}
	}
	if err == nil && current != nil {
		removal, err = a.withClaims(ctx, owner, removal.For(current), current)
	}
	if err != nil {
		return RemovalPreview{}, fmt.Errorf("reading %s: %w", removal.Ref, err)
	}
	if current == nil {
		return RemovalPreview{}, nil
	}
	return RemovalPreview{Decision: removal.Decide(owner, current), Object: current}, nil
}
