package prune_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/plantest"
	"mizzen.dev/mizzen/internal/plan/prune"
)

const seeds = 300

var allObjects = []string{"Deployment/a", "Deployment/b", "ConfigMap/c", "ConfigMap/d", "Job/e", "PersistentVolumeClaim/f", "PersistentVolumeClaim/g"}

// world is a random Application with earlier runs, and what is true of each object.
type world struct {
	phase                v1beta1.WorkflowPhase
	components, policies []string
	earlier              []*inventory.Tracker
	// delivered is what the newest run has recorded, and lasting what the root tracker has.
	delivered, lasting                                     []string
	shared, foreign, protected, kept, confirmed, consented sets.Set[string]
}

func nameOf(object string) string { return object[strings.Index(object, "/")+1:] }

func newWorld(seed uint64) world {
	random := rand.New(rand.NewPCG(seed, 0))
	some := func(oneIn int) []string {
		return slices.DeleteFunc(slices.Clone(allObjects), func(string) bool { return random.IntN(oneIn) > 0 })
	}
	phases := []v1beta1.WorkflowPhase{v1beta1.WorkflowSucceeded, v1beta1.WorkflowSucceeded, v1beta1.WorkflowFailed, v1beta1.WorkflowExecuting}
	w := world{
		phase: phases[random.IntN(len(phases))], delivered: some(3), lasting: some(8), shared: sets.New(some(6)...), foreign: sets.New(some(8)...),
		protected: sets.New(some(6)...), kept: sets.New(some(6)...), confirmed: sets.New(some(4)...), consented: sets.New(some(4)...),
	}
	for _, object := range sets.List(sets.New(append(some(3), w.delivered...)...)) {
		w.components = append(w.components, nameOf(object))
	}
	// An object is kept by a rule of today's, or by the mark that an earlier rule has left in its entries.
	var rules []string
	marked := sets.New(some(2)...)
	for _, object := range allObjects {
		if w.kept.Has(object) && !marked.Has(object) {
			rules = append(rules, fmt.Sprintf("{selector: {resourceNames: [%s]}, strategy: never}", nameOf(object)))
		} else if w.consented.Has(object) {
			rules = append(rules, fmt.Sprintf("{selector: {resourceNames: [%s]}, strategy: onAppUpdate}", nameOf(object)))
		}
	}
	w.policies = []string{fmt.Sprintf("garbage-collect {continueOnFailure: %t, rules: [%s]}", random.IntN(2) == 0, strings.Join(rules, ", "))}
	w.earlier = []*inventory.Tracker{plantest.Tracker(0, w.lasting...), plantest.Tracker(1, some(2)...), plantest.Tracker(2, some(2)...)}
	for _, t := range w.earlier {
		for i, entry := range t.Entries {
			object := plantest.Name(inventory.KeyOf(entry))
			entry.SkipGC = w.kept.Has(object) && marked.Has(object)
			t.Entries[i] = inventory.Amended(entry, func(m *inventory.Metadata) { m.Protected = w.protected.Has(object) })
		}
	}
	return w
}

// inventory is what the controller has once the newest run has recorded its objects.
func (w world) inventory(t *testing.T) *inventory.Inventory {
	return plantest.Inventory(plantest.App(t, 3, w.phase, w.components, w.policies...), append(slices.Clone(w.earlier), plantest.Tracker(3, w.delivered...))...)
}

func (w world) live(t *testing.T, object string) *live.Object {
	return plantest.Object(t, object, func(content *unstructured.Unstructured) {
		annotations := map[string]string{}
		if w.shared.Has(object) {
			annotations[oam.AnnotationSharedBy] = "default/app,default/other"
		}
		if w.confirmed.Has(object) {
			annotations[oam.AnnotationConfirmDeletion] = string(content.GetUID())
		}
		if w.foreign.Has(object) {
			content.SetLabels(map[string]string{oam.LabelAppName: "other", oam.LabelAppNamespace: "default"})
		}
		content.SetAnnotations(annotations)
	})
}

func (w world) decide(t *testing.T, plan prune.Plan) map[string]prune.Action {
	actions := map[string]prune.Action{}
	for _, removal := range plan.Objects {
		name := plantest.Name(removal.Ref.Key)
		object := w.live(t, name)
		actions[name] = removal.For(object).Decide(plantest.Owner, object).Action
	}
	return actions
}

func TestNothingWantedSharedProtectedOrUnconfirmedIsDeleted(t *testing.T) {
	deletions := 0
	for seed := range uint64(seeds) {
		w := newWorld(seed)
		inv := w.inventory(t)
		for object, action := range w.decide(t, prune.AfterRun(inv, prune.ScopeOf(inv.Target, true), nil)) {
			if slices.Contains(w.delivered, object) || slices.Contains(w.lasting, object) {
				t.Errorf("seed %d: %s is wanted, and is in the plan", seed, object)
			}
			if action != prune.Delete {
				continue
			}
			deletions++
			unconfirmed, isUndelivered := !w.confirmed.Has(object), slices.Contains(w.components, nameOf(object))
			for fault, holds := range map[string]bool{
				"its run is under way":                 w.phase == v1beta1.WorkflowExecuting,
				"a failed run may not have reached it": w.phase == v1beta1.WorkflowFailed && isUndelivered,
				"it is shared":                         w.shared.Has(object),
				"it is another Application's":          w.foreign.Has(object),
				"a policy keeps it":                    w.kept.Has(object),
				"it is protected":                      unconfirmed && w.protected.Has(object),
				"it holds data":                        unconfirmed && strings.HasPrefix(object, "PersistentVolumeClaim") && !w.consented.Has(object),
				"the run has delivered nothing":        unconfirmed && len(w.delivered) == 0,
			} {
				if holds {
					t.Errorf("seed %d: %s is deleted, although %s", seed, object, fault)
				}
			}
		}
	}
	if deletions < seeds/5 {
		t.Errorf("only %d objects were deleted, so the seeds test too little", deletions)
	}
}

func TestASuccessfulRunLeavesNothingBehind(t *testing.T) {
	for seed := range uint64(seeds) {
		w := newWorld(seed)
		w.phase = v1beta1.WorkflowSucceeded
		inv := w.inventory(t)
		plan := prune.AfterRun(inv, prune.ScopeOf(inv.Target, true), nil)
		accounted := sets.New(slices.Concat(planned(plan), w.delivered, w.lasting)...)
		for key := range inv.All.Keys() {
			if !accounted.Has(plantest.Name(key)) {
				t.Errorf("seed %d: %s is neither wanted nor in the plan", seed, key)
			}
		}
		settled := inventory.New(inv.Target, inv.All.Where(func(tracker *inventory.Tracker) bool { return !slices.Contains(plan.Trackers, tracker) }))
		if next := prune.AfterRun(settled, prune.ScopeOf(settled.Target, true), nil); len(next.Objects) > 0 || len(next.Trackers) > 0 {
			t.Errorf("seed %d: the plan on a settled state is %+v", seed, next)
		}
	}
}

// mizzen diff plans before the run exists: status and trackers are still those of the revision before.
func TestAForecastIsWhatTheRunThenPrunes(t *testing.T) {
	for seed := range uint64(seeds) {
		w := newWorld(seed)
		w.phase = v1beta1.WorkflowSucceeded
		before := plantest.Inventory(plantest.App(t, 2, w.phase, w.components, w.policies...), w.earlier...)
		forecast := prune.AfterRun(before.AfterRun(plantest.Tracker(3, w.delivered...).Entries, true), prune.Everything, nil)
		after := w.inventory(t)
		if diff := cmp.Diff(w.decide(t, forecast), w.decide(t, prune.AfterRun(after, prune.ScopeOf(after.Target, true), nil))); diff != "" {
			t.Errorf("seed %d (-forecast +run):\n%s", seed, diff)
		}
	}
}
