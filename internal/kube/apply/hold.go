package apply

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
)

// hasSpareConfirmation reports whether a run wants an object whose deletion was confirmed, and has not happened.
func (c *Change) hasSpareConfirmation() bool {
	return c.current != nil && c.current.Owner == c.owner && !c.current.Deleting && c.RecreateFor == "" &&
		!c.Manifest.Treatment.ReadOnly && prune.IsConfirmed(c.current)
}

// withdrawConfirmation keeps it from standing for a later edit that drops the object by mistake. It assesses the change anew.
func (a *Applier) withdrawConfirmation(ctx context.Context, change *Change) (needed bool, err error) {
	current, err := a.Amend(ctx, change.Manifest.Ref, change.current, Amendment{Annotations: map[string]*string{oam.AnnotationConfirmDeletion: nil}})
	if err != nil {
		return false, err
	}
	return a.assess(ctx, change, current)
}

// withClaims finds out whether a custom resource, such as an operator's database, owns claims that would go with it.
// It makes no request where the answer would not change what becomes of the object.
func (a *Applier) withClaims(ctx context.Context, owner types.NamespacedName, r prune.Removal, object *live.Object) (prune.Removal, error) {
	isCustom := strings.Contains(r.Ref.Group, ".") && !strings.HasSuffix(r.Ref.Group, ".k8s.io")
	if !isCustom || r.Ref.Namespace == "" || r.Passive {
		return r, nil
	}
	asOwner := r.OwningClaims(policy.HoldClaims)
	if asOwner.Decide(owner, object).Action == r.Decide(owner, object).Action {
		return r, nil
	}
	owners, err := r.Pruning.ClaimOwners(r.Ref.Key, func() (sets.Set[types.UID], error) { return a.claimOwners(ctx, r.Ref) })
	switch {
	case apierrors.IsForbidden(err):
		return r.OwningClaims(policy.HoldClaimsUnknown), nil
	case err != nil:
		return r, fmt.Errorf("listing the claims that it may own: %w", err)
	case owners.Has(object.UID):
		return asOwner, nil
	default:
		return r, nil
	}
}

// claimOwners returns the owners of the PersistentVolumeClaims in an object's namespace.
func (a *Applier) claimOwners(ctx context.Context, beside live.Ref) (sets.Set[types.UID], error) {
	api, err := a.cluster.MetadataOf(beside.Cluster)
	if err != nil {
		return nil, err
	}
	claims, err := api.Resource(corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")).Namespace(beside.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	owners := sets.New[types.UID]()
	for _, claim := range claims.Items {
		for _, owner := range claim.OwnerReferences {
			owners.Insert(owner.UID)
		}
	}
	return owners, nil
}
