package apply

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// Pruning is the occasion for deletions that nobody asked for: an edit, a rollback or a chart's upgrade has dropped the objects.
type Pruning struct {
	// Rules are the policies whose garbage-collect rules consent to a deletion.
	Rules []*policy.Rules
	// Empty says that the run delivered nothing.
	Empty bool
	// Missed holds the objects that the run may have wanted, had their cluster been a member for the whole of it.
	Missed sets.Set[live.Key]
	// Stateful holds the objects whose operator keeps state that has not been moved elsewhere.
	Stateful sets.Set[live.Key]

	// claimOwners holds one lookup for each cluster and namespace.
	claimOwners sync.Map
}

// UnconfirmedError reports a deletion that waits for a person.
type UnconfirmedError struct {
	Ref    live.Ref
	UID    types.UID
	Reason policy.HoldReason
}

func (e *UnconfirmedError) Error() string {
	command := fmt.Sprintf("kubectl annotate --overwrite %s %s", strings.ToLower(e.Ref.GroupKind.String()), e.Ref.Name)
	if e.Ref.Namespace != "" {
		command += " -n " + e.Ref.Namespace
	}
	return fmt.Sprintf("%s is protected from deletion, because %s; to let it go, run: %s %s=%s",
		e.Ref, e.Reason.Describe(), command, oam.AnnotationConfirmDeletion, e.UID)
}

// UnconfirmedIn returns every held deletion that err wraps or joins.
func UnconfirmedIn(err error) (all []*UnconfirmedError) {
	switch err := err.(type) { //nolint:errorlint // errors.As would stop at the first.
	case *UnconfirmedError:
		return []*UnconfirmedError{err}
	case interface{ Unwrap() error }:
		return UnconfirmedIn(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, each := range err.Unwrap() {
			all = append(all, UnconfirmedIn(each)...)
		}
	}
	return all
}

// confirmed returns an *UnconfirmedError if deleting the object must wait.
func (r Removal) confirmed(object *live.Object) error {
	if reason := r.holdFor(object); reason != "" {
		return &UnconfirmedError{Ref: r.Ref, UID: object.UID, Reason: reason}
	}
	return nil
}

// holdFor says why deleting the object needs a confirmation that it does not have.
func (r Removal) holdFor(object *live.Object) policy.HoldReason {
	if !r.Protected && !r.protectsData && r.Pruning == nil || isConfirmed(object) {
		return ""
	}
	switch risk := r.riskOf(object); {
	case r.Protected, r.protectsData && risk != "":
		return policy.HoldProtected
	case r.Pruning == nil:
		return ""
	case r.Pruning.Missed.Has(r.Ref.Key):
		return policy.HoldClusterRejoined
	case r.Pruning.Empty:
		return policy.HoldEmptyRun
	case r.lasts:
		return policy.HoldOnAppDelete
	case r.consented && !r.occupied:
		return ""
	default:
		return risk
	}
}

// isConfirmed asks for the object's UID, which neither a manifest nor a backup can bring along.
func isConfirmed(object *live.Object) bool {
	return object.Deleting || annotationOf(object, oam.AnnotationConfirmDeletion) == string(object.UID)
}

func annotationOf(object *live.Object, key string) string {
	return gjson.GetBytes(object.JSON, "metadata.annotations."+gjson.Escape(key)).Str
}

// hasSpareConfirmation reports whether a run wants an object whose deletion was confirmed, and has not happened.
func (c *Change) hasSpareConfirmation() bool {
	return c.current != nil && c.current.Owner == c.owner && !c.current.Deleting && c.RecreateFor == "" &&
		!c.Manifest.Treatment.ReadOnly && isConfirmed(c.current)
}

// withdrawConfirmation keeps it from standing for a later edit that drops the object by mistake. It assesses the change anew.
func (a *Applier) withdrawConfirmation(ctx context.Context, change *Change) (needed bool, err error) {
	current, err := a.Amend(ctx, change.Manifest.Ref, change.current, Amendment{Annotations: map[string]*string{oam.AnnotationConfirmDeletion: nil}})
	if err != nil {
		return false, err
	}
	return a.assess(ctx, change, current)
}

var statefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}

func (r Removal) riskOf(object *live.Object) policy.HoldReason {
	if r.Ref.GroupKind == statefulSet {
		spec := gjson.GetBytes(object.JSON, "spec")
		if spec.Get("persistentVolumeClaimRetentionPolicy.whenDeleted").Str == "Delete" && spec.Get("volumeClaimTemplates.0").Exists() {
			return policy.HoldClaims
		}
	}
	if r.Pruning != nil && r.Pruning.Stateful.Has(r.Ref.Key) {
		return policy.HoldData
	}
	if risk := policy.RiskOf(r.Ref.GroupKind); risk != "" {
		return risk
	}
	return r.claims
}

// withClaims finds out whether a custom resource, such as an operator's database, owns claims that would go with it.
// It makes no request where the answer would not change the object's fate.
func (a *Applier) withClaims(ctx context.Context, owner types.NamespacedName, r Removal, object *live.Object) (Removal, error) {
	isCustom := strings.Contains(r.Ref.Group, ".") && !strings.HasSuffix(r.Ref.Group, ".k8s.io")
	if !isCustom || r.Ref.Namespace == "" || r.Passive {
		return r, nil
	}
	asOwner := r
	asOwner.claims = policy.HoldClaims
	without, _ := r.fate(owner, object)
	with, _ := asOwner.fate(owner, object)
	if with == without {
		return r, nil
	}
	list := sync.OnceValues(func() (sets.Set[types.UID], error) { return a.claimOwners(ctx, r.Ref) })
	if r.Pruning != nil {
		shared, _ := r.Pruning.claimOwners.LoadOrStore([2]string{r.Ref.Cluster, r.Ref.Namespace}, list)
		list = shared.(func() (sets.Set[types.UID], error))
	}
	switch owners, err := list(); {
	case apierrors.IsForbidden(err):
		r.claims = policy.HoldClaimsUnknown
	case err != nil:
		return r, fmt.Errorf("listing the claims that it may own: %w", err)
	case owners.Has(object.UID):
		return asOwner, nil
	}
	return r, nil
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
