package prune

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// A shared object is deleted by the last Application to leave it, which cannot see the policies of those that left before.
// So each leaves its protection on the object, in this annotation.
const (
	AnnotationProtection = oam.MizzenDomain + "/protection"
	protectionKeep       = "keep"
	protectionConfirm    = "confirm"
)

// Removal is an object that an Application no longer wants.
type Removal struct {
	Ref live.Ref
	// Orphan releases the object instead of deleting it.
	Orphan bool
	// Protected deletes it only once someone has confirmed that.
	Protected bool
	// Rules are matched against the live object. They can add protections, and never take one away.
	Rules []*policy.Rules
	// Named says that a step asks for this very object. It goes even if no Application owns it, and it is an error if another does.
	Named bool
	// Passive only looks whether the object has gone by itself.
	Passive bool
	// Pruning is set unless someone has asked for the deletion. It holds those that would lose data, or look like a mistake.
	Pruning *Pruning
	// Aliases are wanted objects that differ from Ref only in their cluster. One API server can be a member under two names,
	// as while it is renamed, so the object stays if it is one of them.
	Aliases []live.Ref

	// entries are the object's own, if it is tracked.
	entries []inventory.Entry

	// The rest is what the rules and the cluster give for this object.
	cascade, protectsData, consented, lasts bool
	// occupied is set for a Namespace or a CRD that contains objects which stay.
	occupied bool
	// claims is the reason for a hold that a custom resource has by its PersistentVolumeClaims.
	claims policy.HoldReason
}

// RemovalOf gathers an object's protections from its entries. One entry or policy that gives one is enough.
func RemovalOf(target *revision.Target, ref live.Ref, entries []inventory.Entry) Removal {
	removal := Removal{Ref: ref, Rules: target.ProtectingRules(), entries: entries}
	for _, entry := range entries {
		m := inventory.MetadataOf(entry)
		// A rollback undoes the adoption, and not the object.
		removal.Orphan = removal.Orphan || entry.SkipGC || m.Adopted && target.IsRollback()
		removal.Protected = removal.Protected || m.Protected
	}
	return removal
}

// ByStep is the removal of an object that a step names. What a step has once handed over is another's now, and asking again is no error.
func ByStep(inv *inventory.Inventory, ref live.Ref) Removal {
	entries := inv.All.EntriesFor(ref.Key)
	removal := RemovalOf(inv.Target, ref, entries)
	removal.Named = !slices.ContainsFunc(entries, func(entry inventory.Entry) bool { return inventory.MetadataOf(entry).LivesOn })
	removal.Orphan = removal.Orphan || keepsObjects(inv.Target)
	return removal
}

// keepsObjects reports whether the Application has the finalizer under which it deletes none of its objects.
func keepsObjects(target *revision.Target) bool {
	return slices.Contains(target.App.Finalizers, oam.FinalizerOrphan)
}

// ForRecreation is the removal of an object that is to be created again. Its data would be lost just as if it had been dropped.
// stateful says that its operator keeps state for it.
func ForRecreation(ref live.Ref, current *live.Object, treatment policy.Treatment, stateful bool) Removal {
	pruning := &Pruning{}
	if stateful {
		pruning.Stateful = sets.New(ref.Key)
	}
	return Removal{
		Ref: ref, Protected: treatment.Protected || current.Annotation(AnnotationProtection) != "", Pruning: pruning,
		consented: treatment.Consented, cascade: treatment.Propagation == policy.Cascading || ref.GroupKind == jobs.Kind,
	}
}

// For adds what the live object and the rules that select it say.
func (r Removal) For(object *live.Object) Removal {
	// As Helm would: without the cascade, a Job leaves its pods behind.
	r.Orphan, r.cascade = r.Orphan || object.Helm.Keep, r.cascade || object.Helm.Hook || object.Helm.Release.Name != ""
	inherited := object.Annotation(AnnotationProtection)
	r.Orphan, r.Protected = r.Orphan || inherited == protectionKeep, r.Protected || inherited == protectionConfirm
	for _, rules := range r.Rules {
		if rules.HasObjectRules() {
			treatment := rules.For(r.subjectOf(object))
			r.Orphan, r.Protected = r.Orphan || treatment.IsOrphaned(), r.Protected || treatment.Protected
			r.cascade = r.cascade || treatment.Propagation == policy.Cascading
			r.protectsData, r.lasts = r.protectsData || rules.Release.DeletionProtection, r.lasts || treatment.OutlivesRevision()
		}
	}
	if r.Pruning != nil {
		r.consented = slices.ContainsFunc(r.Pruning.Rules, func(rules *policy.Rules) bool {
			return rules.HasObjectRules() && rules.For(r.subjectOf(object)).Consented
		})
	}
	return r
}

// subjectOf returns what rules select the object by. One that keeps no labels is known by its latest entry.
func (r Removal) subjectOf(object *live.Object) policy.Subject {
	if !object.Unversioned || len(r.entries) == 0 {
		return policy.SubjectOf(policy.PartialObject(object.JSON))
	}
	entry := r.entries[0]
	return inventory.SubjectOf(entry, inventory.ManifestOf(entry))
}

// AsRequested returns the removal as if someone had asked for it, so that only a protection holds it.
func (r Removal) AsRequested() Removal {
	r.Pruning = nil
	return r
}

// At returns the removal with the version of the kind that the server has now.
func (r Removal) At(ref live.Ref) Removal {
	r.Ref = ref
	return r
}

// OwningClaims returns the removal of a custom resource that PersistentVolumeClaims would go with, or might.
func (r Removal) OwningClaims(reason policy.HoldReason) Removal {
	r.claims = reason
	return r
}

// Containing returns the removal of a Namespace or a CRD, given what is in it. With an object that is kept, it is released.
// With any other that stays, it is past a rule's consent.
func (r Removal) Containing(staying, kept bool) Removal {
	r.occupied, r.Orphan = r.occupied || staying, r.Orphan || kept
	return r
}

// Cascades reports whether the object's dependents are deleted with it, whatever the server's default.
func (r Removal) Cascades() bool { return r.cascade }

// Protection returns the value of AnnotationProtection that the Application leaves to the other sharers, if any.
func (r Removal) Protection() string {
	switch {
	case r.Orphan:
		return protectionKeep
	case r.Protected:
		return protectionConfirm
	default:
		return ""
	}
}

// MayKeep reports whether the object might outlast its removal.
func (r Removal) MayKeep(object *live.Object) bool {
	r = r.For(object)
	return r.Orphan || r.Protected || r.Unconfirmed(object) != nil || len(object.SharedBy) > 0
}

// Action is what becomes of an object that an Application no longer wants.
type Action int

// The actions.
const (
	// None is for an object which is gone or going, or is not the Application's.
	None Action = iota
	Delete
	// Hold is deletion, once someone has confirmed it.
	Hold
	// Orphan takes the ownership labels off.
	Orphan
	LeaveToSharers
)

// Decision is the action for one version of an object.
type Decision struct {
	Action Action
	// Owner and Sharers are those of an object that stays.
	Owner   types.NamespacedName
	Sharers []types.NamespacedName
	// Unconfirmed is set with Hold.
	Unconfirmed *UnconfirmedError
}

// Concerns reports whether the object is the Application's to remove.
func (r Removal) Concerns(app types.NamespacedName, object *live.Object) bool {
	return object.IsHeldBy(app) || r.Named && object.Owner.Name == "" && len(object.SharedBy) == 0
}

// Decide says what becomes of the object. The removal must have been through For.
func (r Removal) Decide(app types.NamespacedName, object *live.Object) Decision {
	sharers := object.OtherSharers(app)
	switch {
	case !r.Concerns(app, object):
		return Decision{}
	case object.Owner != app && object.Owner.Name != "":
		return Decision{Action: LeaveToSharers, Owner: object.Owner, Sharers: sharers}
	case len(sharers) > 0:
		return Decision{Action: LeaveToSharers, Owner: sharers[0], Sharers: sharers}
	case r.Orphan:
		return Decision{Action: Orphan}
	case object.Deleting:
		return Decision{}
	}
	if unconfirmed := r.Unconfirmed(object); unconfirmed != nil {
		return Decision{Action: Hold, Unconfirmed: unconfirmed}
	}
	return Decision{Action: Delete}
}
