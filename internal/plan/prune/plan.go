// Package prune decides which objects are removed, and what holds each back.
//
// A Plan is made from the inventory alone. Each Removal in it is then decided against the live object, just before the write.
package prune

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Scope says how much may be pruned now.
type Scope int

// The scopes.
const (
	// Nothing is the scope while a run is under way.
	Nothing Scope = iota
	// Dropped is for a run that may not have reached all that it wants. Only what it is known not to want is pruned.
	Dropped
	// Everything that only earlier runs wanted is pruned.
	Everything
)

// ScopeOf decides how much may be pruned. repaired says that repair has found or put every object in order.
func ScopeOf(target *revision.Target, repaired bool) Scope {
	status := &target.App.Status
	switch run := status.Workflow; {
	case workflow.Succeeded(run), target.IsRollback() && repaired:
		// A stored run may have skipped a step for an error in its condition, which does not say that the step's objects are unwanted.
		if workflow.StepSkippedByError(target.Workflow()) != "" || target.IsPartialRollback() {
			return Dropped
		}
		return Everything
	case target.HasFinished() && run.Phase == v1beta1.WorkflowFailed && !revision.IsRolledBack(status) && target.Rules().ContinueOnFailure:
		return Dropped
	default:
		return Nothing
	}
}

// Plan is the objects of some trackers on their way out.
type Plan struct {
	// Trackers go once their objects have.
	Trackers inventory.Trackers
	Objects  []Object
	// Serving are objects of those trackers that the run may still want. They stay, and are still repaired.
	Serving sets.Set[live.Key]
	// Staying has those and all other objects that stay. Lasting are the ones that outlive revisions.
	Staying, Lasting sets.Set[live.Key]

	// keepers is nil unless a policy keeps earlier runs.
	keepers map[live.Key]string
}

// Object is one to remove.
type Object struct {
	Removal
	// Components have rendered it.
	Components []string
}

// AfterRun plans the removal of what only earlier runs wanted. stateful holds the objects whose operator keeps state for them.
func AfterRun(inv *inventory.Inventory, scope Scope, stateful sets.Set[live.Key]) Plan {
	if scope == Nothing {
		return Plan{}
	}
	unwanted, serving := Unwanted(inv, scope)
	wanted := inv.Wanted()
	plan := Plan{
		Trackers: inv.Superseded(), Objects: objectsOf(inv.Target, unwanted), Serving: serving, Staying: wanted.Keys().Union(serving),
		Lasting: wanted.Where(func(t *inventory.Tracker) bool { return !t.IsVersioned() }).Keys(), keepers: keepers(inv),
	}
	if target := inv.Target; target.IsPartialRollback() {
		// The good run's tracker stays whole, for the clusters that have yet to go back, and for the rollback of a later run.
		plan.Trackers = plan.Trackers.Where(func(t *inventory.Tracker) bool { return !t.IsWhole() || t.Revision() != target.Revision.Ref.Name })
	}
	if len(unwanted) == 0 {
		return plan
	}
	pruning := &Pruning{Rules: inv.Target.ConsentingRules(), Empty: isEmptyRun(inv, unwanted), Missed: missed(inv, unwanted), Stateful: stateful}
	aliases := byName(wanted.Entries())
	for i := range plan.Objects {
		object := &plan.Objects[i]
		object.Passive, object.Pruning, object.Aliases = plan.keepers[object.Ref.Key] != "", pruning, aliases[onAnyCluster(object.Ref.Key)]
		object.Orphan = object.Orphan || keepsObjects(inv.Target)
	}
	return plan
}

// OnDeletion plans the removal of all that a deleted Application has applied. listed is what its status names, which covers
// the objects of a tracker that was removed by force. orphan releases the objects instead of deleting them.
func OnDeletion(inv *inventory.Inventory, listed []inventory.Entry, orphan bool) (Plan, error) {
	plan := Plan{Trackers: inv.All, Objects: objectsOf(inv.Target, append(inv.All.Entries(), listed...))}
	for i := range plan.Objects {
		plan.Objects[i].Orphan = plan.Objects[i].Orphan || orphan
	}
	if len(plan.Objects) == 0 || orphan {
		return plan, nil
	}
	return plan, CheckPolicies(inv.Target.SpecRules()) // a fault in the revision does not count, since nobody could fix it now
}

// Unwanted divides what only earlier runs list into the entries to prune, and the objects that the run may yet have wanted.
func Unwanted(inv *inventory.Inventory, scope Scope) (unwanted []inventory.Entry, serving sets.Set[live.Key]) {
	unwanted = inv.Superseded().Entries()
	if len(unwanted) == 0 {
		return nil, nil
	}
	wanted := inv.Wanted().Keys()
	if inv.Target.IsPartialRollback() && inv.Current != nil {
		// The root tracker lists some of what serves on the other clusters, but health and a later rollback go by the runs' trackers.
		restored := inventory.Trackers{inv.Current}.Keys()
		maps.DeleteFunc(wanted, func(key live.Key, _ sets.Empty) bool {
			return !restored.Has(key) && !inv.Target.IsRestoredOn(key.Cluster)
		})
	}
	unwanted = slices.DeleteFunc(unwanted, func(entry inventory.Entry) bool { return wanted.Has(inventory.KeyOf(entry)) })
	if scope == Everything {
		return unwanted, nil
	}
	serving = sets.New[live.Key]()
	isDropped := droppedBy(inv)
	for _, entry := range unwanted {
		if !isDropped(entry) {
			serving.Insert(inventory.KeyOf(entry))
		}
	}
	return slices.DeleteFunc(unwanted, func(entry inventory.Entry) bool { return serving.Has(inventory.KeyOf(entry)) }), serving
}

// droppedBy returns a test of whether the run is known not to want an earlier run's object. That is so if what rendered it has left
// the spec, or has been delivered without it.
func droppedBy(inv *inventory.Inventory) func(inventory.Entry) bool {
	target, components := inv.Target, map[string]v1beta1.Component{}
	for _, component := range target.Spec().Components {
		components[component.Name] = component
	}
	return func(entry inventory.Entry) bool {
		component, inSpec := components[entry.Component]
		switch {
		case target.IsPartialRollback():
			return target.IsRestoredOn(inventory.KeyOf(entry).Cluster)
		case entry.Component == "":
			return false // a step applied it
		case entry.Creator == inventory.CreatorPolicy:
			return !slices.ContainsFunc(target.ObjectPolicies(), func(p v1beta1.ApplicationPolicy) bool { return p.Name == entry.Component })
		case !inSpec:
			return !slices.ContainsFunc(target.Spec().Policies, func(p v1beta1.ApplicationPolicy) bool { return p.Type == "override" }) // it may add the component
		}
		delivered := inv.Instances().EntriesOf(inv.Instances().IDOfEntry(entry))
		if slices.ContainsFunc(delivered, func(own inventory.Entry) bool { return inventory.KeyOf(own).IsHelmRecord() }) {
			return false // a Helm release's record is recorded before its objects
		}
		// A stage's objects are recorded together, except for the prerequisites, which come first.
		return slices.ContainsFunc(delivered, func(own inventory.Entry) bool {
			return !inventory.KeyOf(own).IsPrerequisite() && target.StageOf(component, own.Trait) == target.StageOf(component, entry.Trait)
		})
	}
}

// isEmptyRun reports whether the run counts as having delivered nothing. An object of a policy or a step is no sign that the
// components were meant to go.
func isEmptyRun(inv *inventory.Inventory, unwanted []inventory.Entry) bool {
	delivered := slices.DeleteFunc(slices.Clone(inv.RunEntries()), func(entry inventory.Entry) bool { return entry.Deleted })
	return len(delivered) == 0 || !slices.ContainsFunc(delivered, inventory.IsOfComponent) && slices.ContainsFunc(unwanted, inventory.IsOfComponent)
}

// missed returns the unwanted objects that are on a cluster which was absent during the run. Once a step has gone on
// for that cluster, it leaves out what is unwanted whatever labels the cluster may yet get.
func missed(inv *inventory.Inventory, unwanted []inventory.Entry) sets.Set[live.Key] {
	absent := inv.AbsentClusters()
	if len(absent) == 0 {
		return nil
	}
	keys, reached, isDropped := sets.New[live.Key](), inventory.ClustersOf(inv.RunEntries()), droppedBy(inv)
	for _, entry := range unwanted {
		if key := inventory.KeyOf(entry); absent.Has(key.Cluster) && (!reached.Has(key.Cluster) || !isDropped(entry)) {
			keys.Insert(key)
		}
	}
	return keys
}

// objectsOf lists each object of entries once.
func objectsOf(target *revision.Target, entries []inventory.Entry) (objects []Object) {
	byKey := map[live.Key][]inventory.Entry{}
	for _, entry := range entries {
		byKey[inventory.KeyOf(entry)] = append(byKey[inventory.KeyOf(entry)], entry)
	}
	for _, entry := range entries {
		ref := inventory.RefOf(entry)
		own := byKey[ref.Key]
		if own == nil {
			continue
		}
		delete(byKey, ref.Key)
		object := Object{Removal: RemovalOf(target, ref, own)}
		for _, entry := range own {
			if entry.Component != "" {
				object.Components = append(object.Components, entry.Component)
			}
		}
		objects = append(objects, object)
	}
	return objects
}

func onAnyCluster(key live.Key) live.Key {
	key.Cluster = ""
	return key
}

func byName(entries []inventory.Entry) map[live.Key][]live.Ref {
	refs := map[live.Key][]live.Ref{}
	for _, entry := range inventory.LastOfEach(entries) {
		ref := inventory.RefOf(entry)
		refs[onAnyCluster(ref.Key)] = append(refs[onAnyCluster(ref.Key)], ref)
	}
	return refs
}

// Order returns the dependencies by which objects are removed, dependents first. It is nil unless a policy asks for that.
func Order(target *revision.Target) policy.Dependencies {
	if !slices.ContainsFunc(target.ProtectingRules(), func(rules *policy.Rules) bool { return rules.ByDependency }) {
		return nil
	}
	return policy.DependenciesOf(target.Spec().Components)
}
