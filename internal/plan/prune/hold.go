package prune

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// Pruning describes deletions that nobody asked for: an edit, a rollback or a chart's upgrade has dropped the objects.
type Pruning struct {
	// Rules are the policies whose garbage-collect rules consent to a deletion.
	Rules []*policy.Rules
	// Empty says that the run delivered nothing.
	Empty bool
	// Missed holds the objects that the run may have wanted, had their cluster been a member for the whole of it.
	Missed sets.Set[live.Key]
	// Stateful holds the objects whose operator keeps state that has not been moved elsewhere.
	Stateful sets.Set[live.Key]

	claimOwners sync.Map
}

// ClaimOwners returns the owners of the PersistentVolumeClaims beside an object. It calls list once for each namespace. p may be nil.
func (p *Pruning) ClaimOwners(beside live.Key, list func() (sets.Set[types.UID], error)) (sets.Set[types.UID], error) {
	if p == nil {
		return list()
	}
	once, _ := p.claimOwners.LoadOrStore([2]string{beside.Cluster, beside.Namespace}, sync.OnceValues(list))
	return once.(func() (sets.Set[types.UID], error))()
}

// UnconfirmedError reports a deletion that waits for a person.
type UnconfirmedError struct {
	Ref    live.Ref
	UID    types.UID
	Reason policy.HoldReason
	// Unversioned says that the object cannot keep a confirmation, so a person must delete it.
	Unversioned bool
}

func (e *UnconfirmedError) Error() string {
	if e.Unversioned {
		return fmt.Sprintf("%s is protected from deletion, because %s; it keeps no annotations, so delete it yourself to let it go", e.Ref, e.Reason.Describe())
	}
	command := fmt.Sprintf("kubectl annotate --overwrite %s %s", strings.ToLower(e.Ref.GroupKind.String()), e.Ref.Name)
	if e.Ref.Namespace != "" {
		command += " -n " + e.Ref.Namespace
	}
	return fmt.Sprintf("%s is protected from deletion, because %s; to let it go, run: %s %s=%s",
		e.Ref, e.Reason.Describe(), command, oam.AnnotationConfirmDeletion, e.UID)
}

// IsUnconfirmed reports whether err is that of a deletion which waits for a person.
func IsUnconfirmed(err error) bool {
	_, is := errors.AsType[*UnconfirmedError](err)
	return is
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

// IsConfirmed reports whether someone has confirmed the object's deletion. That takes its UID, which neither a manifest nor a
// backup can bring along.
func IsConfirmed(object *live.Object) bool {
	return object.Deleting || object.Annotation(oam.AnnotationConfirmDeletion) == string(object.UID)
}

// Unconfirmed returns nil unless deleting the object must wait.
func (r Removal) Unconfirmed(object *live.Object) *UnconfirmedError {
	if reason := r.holdFor(object); reason != "" {
		return &UnconfirmedError{Ref: r.Ref, UID: object.UID, Reason: reason, Unversioned: object.Unversioned}
	}
	return nil
}

// holdFor says why deleting the object needs a confirmation that it does not have.
func (r Removal) holdFor(object *live.Object) policy.HoldReason {
	if !r.Protected && !r.protectsData && r.Pruning == nil || IsConfirmed(object) {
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
	return cmp.Or(policy.RiskOf(r.Ref.GroupKind), r.claims)
}

// PolicyError is a fault in a policy that stops deletions. Only an edit can fix it.
type PolicyError struct{ Err error }

func (e *PolicyError) Error() string {
	return "nothing is deleted until this is corrected: " + e.Err.Error()
}

// CheckPolicies fails if a faulty policy may have been meant to save something.
func CheckPolicies(all ...*policy.Rules) error {
	for _, rules := range all {
		if rules.DeletionBlocker != nil {
			return &PolicyError{rules.DeletionBlocker}
		}
	}
	return nil
}
