package apply

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// errMisnamed stops the removal of an object that may be wanted under its right name.
var errMisnamed = errors.New("it was recorded with a namespace, and its kind has since turned out to have none")

// Remove is the one way in which a delivered object is deleted. It leaves alone what is not owner's, hands over what others
// share, and releases what is to be orphaned. It reports true once the object is gone or released, by the server's word.
// While a deletion waits for a person, the error is a *prune.UnconfirmedError.
func (a *Applier) Remove(ctx context.Context, owner types.NamespacedName, removal prune.Removal) (done bool, err error) {
	if wanted, err := a.IsWantedUnderAlias(ctx, removal); wanted || err != nil {
		return wanted, err
	}
	done, err = a.remove(ctx, owner, removal)
	if meta.IsNoMatchError(err) {
		ref, served, discoveryErr := a.cluster.Rediscover(removal.Ref)
		done, err = discoveryErr == nil, discoveryErr
		if served {
			done, err = a.remove(ctx, owner, removal.At(ref))
		}
	}
	if goesWithNamespace(ctx, a.cluster, owner, removal.Ref, err) {
		return true, nil
	}
	if err != nil && !prune.IsUnconfirmed(err) {
		err = fmt.Errorf("removing %s: %w", removal.Ref, err)
	}
	return done && err == nil, err
}

func (a *Applier) remove(ctx context.Context, owner types.NamespacedName, removal prune.Removal) (done bool, err error) {
	ref := removal.Ref
	current, err := a.cluster.Get(ctx, ref)
	// An object that seems not to be ours may have become so since its last watch event.
	if err == nil && current != nil && !current.IsHeldBy(owner) {
		current, err = a.cluster.Fetch(ctx, ref)
	}
	if err != nil || current == nil {
		return err == nil, err
	}
	if removal.Named && !removal.Concerns(owner, current) {
		return false, &OwnershipError{Ref: ref, Owner: current.Owner}
	}
	if current.Namespace != ref.Namespace {
		return false, errMisnamed
	}
	removal, err = a.withClaims(ctx, owner, removal.For(current), current)
	if err != nil {
		return false, err
	}
	if current.Unversioned && removal.Orphan {
		return true, nil // it has no labels to take off
	}
	// An object that has been orphaned has no owner, like one that a step names and may delete.
	remains := func(object *live.Object) bool {
		return object != nil && (object.IsHeldBy(owner) || !removal.Orphan && removal.Concerns(owner, object))
	}
	for attempt := 0; err == nil && remains(current); attempt++ {
		awaitsFinalizers := current.Deleting && (attempt > 0 || removal.Decide(owner, current).Action == prune.None)
		if removal.Passive || attempt > conflictRetries || awaitsFinalizers {
			return false, nil
		}
		err = a.carryOut(ctx, owner, removal, current)
		if err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			current, err = a.cluster.Fetch(ctx, ref)
		}
	}
	return err == nil, err
}

// carryOut makes the one write that ends owner's hold on this version of the object.
func (a *Applier) carryOut(ctx context.Context, owner types.NamespacedName, removal prune.Removal, current *live.Object) error {
	resource, err := a.cluster.Resource(removal.Ref)
	if err != nil {
		return err
	}
	decision := removal.Decide(owner, current)
	switch decision.Action {
	case prune.None:
		return nil
	case prune.Hold:
		return decision.Unconfirmed
	case prune.Delete:
		options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &current.UID, ResourceVersion: &current.ResourceVersion}}
		if current.ResourceVersion == "" {
			options.Preconditions = nil
		}
		if removal.Cascades() {
			options.PropagationPolicy = new(metav1.DeletePropagationBackground)
		}
		return resource.Delete(ctx, removal.Ref.Name, options)
	case prune.LeaveToSharers:
		current, err = leaveProtection(ctx, resource, current, removal.Protection())
		if err != nil {
			return err
		}
	}
	_, err = setHolders(ctx, resource, current, holders{owner: decision.Owner, sharers: decision.Sharers}, false)
	return err
}

// IsWantedUnderAlias reports whether the object is one of the removal's aliases.
func (a *Applier) IsWantedUnderAlias(ctx context.Context, removal prune.Removal) (bool, error) {
	if len(removal.Aliases) == 0 {
		return false, nil
	}
	read := func(ref live.Ref) (*live.Object, error) {
		object, err := a.cluster.Get(ctx, ref)
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
		return object, nil
	}
	object, err := read(removal.Ref)
	if object == nil || object.Unversioned { // the latter all have the same UID
		return false, err
	}
	for _, ref := range removal.Aliases {
		if alias, err := read(ref); err != nil || alias != nil && alias.UID == object.UID {
			return err == nil, err
		}
	}
	return false, nil
}
