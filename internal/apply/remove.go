package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/live"
)

// Removal is an object that an Application no longer wants.
type Removal struct {
	Ref live.Ref
	// Orphan releases the object instead of deleting it.
	Orphan bool
	// Named says that a step asks for this very object. It goes even if no Application owns it, and it is an error if another does.
	Named bool
}

// Remove is the one way in which a delivered object is deleted. It leaves alone what is not owner's, hands over what others
// share, and releases what is to be orphaned. It reports true once the object is gone or released, by the server's word.
func (a *Applier) Remove(ctx context.Context, owner types.NamespacedName, removal Removal) (done bool, err error) {
	done, err = a.remove(ctx, owner, removal)
	if meta.IsNoMatchError(err) {
		var served bool
		if removal.Ref, served, err = a.cluster.Rediscover(removal.Ref); served {
			done, err = a.remove(ctx, owner, removal)
		} else {
			done = err == nil
		}
	}
	if err != nil {
		return false, fmt.Errorf("removing %s: %w", removal.Ref, err)
	}
	return done, nil
}

func (a *Applier) remove(ctx context.Context, owner types.NamespacedName, removal Removal) (done bool, err error) {
	ref := removal.Ref
	current, err := a.cluster.Get(ctx, ref)
	// An object that seems not to be ours may have become so since its watch spoke.
	if err == nil && current != nil && !isHeldBy(current, owner) {
		current, err = a.cluster.Fetch(ctx, ref)
	}
	if err == nil && current != nil && removal.Named && !isHeldBy(current, owner) && !isFree(current) {
		return false, &OwnershipError{Ref: ref, Owner: current.Owner}
	}
	free := removal.Named && !removal.Orphan && current != nil && isFree(current)
	for attempt := 0; err == nil && current != nil && (isHeldBy(current, owner) || free && isFree(current)); attempt++ {
		if attempt > conflictRetries || current.Deleting && attempt > 0 {
			return false, nil
		}
		if err = a.letGo(ctx, ref, current, owner, removal.Orphan); err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			current, err = a.cluster.Fetch(ctx, ref)
		}
	}
	return err == nil, err
}

func isHeldBy(object *live.Object, app types.NamespacedName) bool {
	return object.Owner == app || slices.Contains(object.SharedBy, app)
}

func isFree(object *live.Object) bool { return object.Owner.Name == "" && len(object.SharedBy) == 0 }

// letGo makes the one write that ends owner's hold on this version of the object.
func (a *Applier) letGo(ctx context.Context, ref live.Ref, current *live.Object, owner types.NamespacedName, orphan bool) error {
	resource, err := a.cluster.Resource(ref)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(current.SharedBy), func(sharer types.NamespacedName) bool { return sharer == owner })
	switch {
	case current.Owner != owner && current.Owner.Name != "":
		return handOver(ctx, resource, current, current.Owner, others)
	case len(others) > 0:
		return handOver(ctx, resource, current, others[0], others)
	case orphan:
		return handOver(ctx, resource, current, types.NamespacedName{}, nil)
	case current.Deleting:
		return nil
	default:
		return resource.Delete(ctx, ref.Name, metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &current.UID, ResourceVersion: &current.ResourceVersion},
		})
	}
}

// handOver sets the object's owner and sharers; an empty value removes its label or annotation.
func handOver(ctx context.Context, resource dynamic.ResourceInterface, current *live.Object, owner types.NamespacedName, sharers []types.NamespacedName) error {
	orNull := func(value string) *string {
		if value == "" {
			return nil
		}
		return &value
	}
	type metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels"`
		Annotations     map[string]*string `json:"annotations"`
	}
	patch, err := json.Marshal(map[string]metadata{"metadata": {
		ResourceVersion: current.ResourceVersion,
		Labels:          map[string]*string{oam.LabelAppName: orNull(owner.Name), oam.LabelAppNamespace: orNull(owner.Namespace)},
		Annotations:     map[string]*string{oam.AnnotationSharedBy: orNull(live.FormatSharers(sharers))},
	}})
	if err != nil {
		return err
	}
	_, err = resource.Patch(ctx, current.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: oam.FieldManager})
	return err
}
