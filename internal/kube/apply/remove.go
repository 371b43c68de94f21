package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// errMisnamed stops the removal of an object that may be wanted under its right name.
var errMisnamed = errors.New("it was recorded with a namespace, and its kind has since turned out to have none")

// Removal is an object that an Application no longer wants.
type Removal struct {
	Ref live.Ref
	// Orphan releases the object instead of deleting it.
	Orphan bool
	// Protected deletes it only once someone has confirmed that. Until then the error is an *UnconfirmedError.
	Protected bool
	// Rules are matched against the live object. They can add protections, and never take one away.
	Rules []*policy.Rules
	// Named says that a step asks for this very object. It goes even if no Application owns it, and it is an error if another does.
	Named bool
	// Passive only looks whether the object has gone by itself.
	Passive bool
	// Pruning is set unless someone has asked for the deletion. It holds those that would lose data, or look like a mistake.
	Pruning *Pruning

	cascade bool
	// The rest is what holdFor needs, as the rules and the cluster give it for this object.
	protectsData, consented, lasts bool
	// occupied is set for a Namespace or a CRD that contains objects which stay.
	occupied bool
	// claims is the reason for a hold that a custom resource has by its PersistentVolumeClaims.
	claims policy.HoldReason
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
	if a.goesWithNamespace(ctx, owner, removal.Ref, err) {
		return true, nil
	}
	if err != nil && !IsUnconfirmed(err) {
		err = fmt.Errorf("removing %s: %w", removal.Ref, err)
	}
	return done && err == nil, err
}

func (a *Applier) remove(ctx context.Context, owner types.NamespacedName, removal Removal) (done bool, err error) {
	ref := removal.Ref
	current, err := a.cluster.Get(ctx, ref)
	// An object that seems not to be ours may have become so since its watch spoke.
	if err == nil && current != nil && !isHeldBy(current, owner) {
		current, err = a.cluster.Fetch(ctx, ref)
	}
	if err != nil || current == nil {
		return err == nil, err
	}
	if removal.Named && !isHeldBy(current, owner) && !isFree(current) {
		return false, &OwnershipError{Ref: ref, Owner: current.Owner}
	}
	if current.Namespace != ref.Namespace {
		return false, errMisnamed
	}
	if removal, err = a.withClaims(ctx, owner, removal.underRules(current), current); err != nil {
		return false, err
	}
	free := removal.Named && !removal.Orphan && isFree(current)
	for attempt := 0; err == nil && current != nil && (isHeldBy(current, owner) || free && isFree(current)); attempt++ {
		if removal.Passive || attempt > conflictRetries || current.Deleting && attempt > 0 {
			return false, nil
		}
		if err = a.letGo(ctx, owner, removal, current); err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			current, err = a.cluster.Fetch(ctx, ref)
		}
	}
	return err == nil, err
}

// MaySpare reports whether the object might outlast its removal.
func (r Removal) MaySpare(object *live.Object) bool {
	r = r.underRules(object)
	return r.Orphan || r.Protected || r.holdFor(object) != "" || len(object.SharedBy) > 0
}

func (r Removal) underRules(object *live.Object) Removal {
	// As Helm would: without the cascade, a Job leaves its pods behind.
	r.Orphan, r.cascade = r.Orphan || object.Helm.Keep, r.cascade || object.Helm.Hook || object.Helm.Release.Name != ""
	inherited := protectionOn(object)
	r.Orphan, r.Protected = r.Orphan || inherited == protectionKeep, r.Protected || inherited == protectionConfirm
	for _, rules := range r.Rules {
		if rules.SinglesOut() {
			treatment := rules.For(policy.SubjectOf(policy.Heading(object.JSON)))
			r.Orphan, r.Protected = r.Orphan || treatment.Spared(), r.Protected || treatment.Protected
			r.cascade = r.cascade || treatment.Propagation == policy.Cascading
			r.protectsData, r.lasts = r.protectsData || rules.Release.DeletionProtection, r.lasts || treatment.Lasts()
		}
	}
	if r.Pruning != nil {
		r.consented = slices.ContainsFunc(r.Pruning.Rules, func(rules *policy.Rules) bool {
			return rules.SinglesOut() && rules.For(policy.SubjectOf(policy.Heading(object.JSON))).Consented
		})
	}
	return r
}

func isHeldBy(object *live.Object, app types.NamespacedName) bool {
	return object.Owner == app || slices.Contains(object.SharedBy, app)
}

func isFree(object *live.Object) bool { return object.Owner.Name == "" && len(object.SharedBy) == 0 }

// letGo makes the one write that ends owner's hold on this version of the object.
func (a *Applier) letGo(ctx context.Context, owner types.NamespacedName, removal Removal, current *live.Object) error {
	resource, err := a.cluster.Resource(removal.Ref)
	if err != nil {
		return err
	}
	fate, heirs := removal.fate(owner, current)
	switch fate {
	case FateNone:
		return nil
	case FateUnconfirmed:
		return removal.confirmed(current)
	case FateDeleted:
		options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &current.UID, ResourceVersion: &current.ResourceVersion}}
		if removal.cascade {
			options.PropagationPolicy = new(metav1.DeletePropagationBackground)
		}
		return resource.Delete(ctx, removal.Ref.Name, options)
	case FateLeftToSharers:
		if current, err = removal.leaveProtection(ctx, resource, current); err != nil {
			return err
		}
	}
	_, err = setHolders(ctx, resource, current, heirs, false)
	return err
}

// fate decides what becomes of an object that owner lets go, and who holds it afterwards.
func (r Removal) fate(owner types.NamespacedName, current *live.Object) (Fate, holders) {
	heirs := holders{sharers: otherSharers(current, owner)}
	switch {
	case current.Owner != owner && current.Owner.Name != "":
		heirs.owner = current.Owner
		return FateLeftToSharers, heirs
	case len(heirs.sharers) > 0:
		heirs.owner = heirs.sharers[0]
		return FateLeftToSharers, heirs
	case r.Orphan:
		return FateReleased, heirs
	case current.Deleting:
		return FateNone, heirs
	case r.holdFor(current) != "":
		return FateUnconfirmed, heirs
	default:
		return FateDeleted, heirs
	}
}
