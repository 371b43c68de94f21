package policy

import "cmp"

// Strategy says when an object is pruned.
type Strategy string

// The strategies of garbage-collect.
const (
	OnAppUpdate Strategy = "onAppUpdate"
	OnAppDelete Strategy = "onAppDelete"
	Never       Strategy = "never"
)

// Propagation says how an object is pruned. Empty leaves its dependents to the server's default.
type Propagation string

// The propagations of garbage-collect.
const (
	Orphan    Propagation = "orphan"
	Cascading Propagation = "cascading"
)

// Op says how an existing object is written. Empty leaves that to the controller's setting.
type Op string

// The operations of resource-update.
const (
	Patch   Op = "patch"
	Replace Op = "replace"
)

// Kept is what apply-once leaves as it is on a live object, and when.
type Kept struct {
	OnUpdate, OnRepair bool
	Whole              bool
	Paths              []string
}

// Treatment is what the rules say of one object. The zero value is that of an Application without policies.
type Treatment struct {
	ReadOnly, Shared, TakeOver bool
	Kept                       Kept

	Op             Op
	RecreateFields []string

	Strategy    Strategy
	Propagation Propagation
	// Protected says that deleting the object needs confirmation.
	Protected bool
	// Consented says that a garbage-collect rule selects the object, and allows it to be pruned without confirmation when a
	// revision drops it.
	Consented bool
}

// OutlivesRevision reports whether the object stays when a revision drops it.
func (t Treatment) OutlivesRevision() bool { return t.Strategy == OnAppDelete || t.Strategy == Never }

// IsOrphaned reports whether the object is orphaned where it would otherwise be deleted.
func (t Treatment) IsOrphaned() bool {
	return t.Strategy == Never || t.Propagation == Orphan || t.ReadOnly
}

// For returns the treatment of an object.
func (r *Rules) For(subject Subject) Treatment {
	var t Treatment
	_, t.ReadOnly = firstMatch(r.readOnly, subject)
	_, t.Shared = firstMatch(r.shared, subject)
	_, t.TakeOver = firstMatch(r.takeOver, subject)
	if once, _ := firstMatch(r.once, subject); r.onceEnabled {
		t.Kept = once.kept
	}
	update, _ := firstMatch(r.update, subject)
	t.Op = update.Strategy.Op
	if !r.mayBeReadOnly {
		t.RecreateFields = update.Strategy.RecreateFields
	}
	gc, selected := firstMatch(r.gc, subject)
	t.Strategy = gc.Strategy
	t.Consented = selected && !t.OutlivesRevision() && r.DeletionBlocker == nil && !r.Release.DeletionProtection
	for _, rule := range r.gc {
		if rule.matches(subject) {
			t.Propagation = cmp.Or(t.Propagation, rule.Propagation)
		}
	}
	t.Protected = r.Release.DeletionProtection && subject.holdsData()
	return t
}

// HasObjectRules reports whether any rule applies to individual objects. If not, For gives the zero Treatment for all.
func (r *Rules) HasObjectRules() bool {
	return len(r.readOnly)+len(r.shared)+len(r.takeOver)+len(r.once)+len(r.update)+len(r.gc) > 0 || r.Release.DeletionProtection
}

// AppliesOnce reports whether apply-once is on for everything, so that nothing is repaired.
func (r *Rules) AppliesOnce() bool { return r.onceEnabled && len(r.once) == 0 }

// KeepsDrift reports whether apply-once is on in either form.
func (r *Rules) KeepsDrift() bool { return r.onceEnabled }
