package apply

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
)

// CheckUntracked fails unless an Application's template may write an object that no tracker will list. before is nil if the
// object does not exist, and after is nil until it is known what the write would make of it.
//
// An object that no Application owns may be written, since what a template has written earlier is one of those.
func (a *Applier) CheckUntracked(owner types.NamespacedName, ref live.Ref, treatment policy.Treatment, before, after *live.Object) error {
	if _, err := a.Permit(owner, ref); err != nil {
		return err
	}
	treatment.TakeOver = treatment.TakeOver || a.options.AdoptUnowned
	return checkHolders(owner, ref, treatment, before, after)
}

func checkHolders(owner types.NamespacedName, ref live.Ref, treatment policy.Treatment, before, after *live.Object) error {
	var was holders
	if before != nil {
		was = holders{owner: before.Owner, sharers: before.SharedBy}
	}
	switch {
	case was.owner.Name != "" && was.owner != owner:
		return &OwnershipError{Ref: ref, Owner: was.owner}
	case treatment.ReadOnly:
		return fmt.Errorf("%s is marked as read-only", ref)
	case after == nil || was.areThoseOf(after):
		return nil
	}
	mayClaim := before == nil || treatment.TakeOver
	if mayClaim && after.Owner == owner && slices.Equal(was.sharers, after.SharedBy) {
		return nil
	}
	return fmt.Errorf("%s: a template may not change which Applications own or share an object", ref)
}
