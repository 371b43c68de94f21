package prune_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/plantest"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/revision"
)

const keepLegacy = "garbage-collect {keepLegacyResource: true}"

func TestDeletingATrackerRemovesAKeptVersion(t *testing.T) {
	for name, tc := range map[string]struct {
		deleted []int64
		// gone has gone by itself, and held stays although it is to be removed.
		gone, held string
		removed    []string
		left       map[int64]string
	}{
		"nothing goes unasked, and each version goes on listing what it shares": {
			left: map[int64]string{1: "one old always", 2: "two old always"}},
		"the older version leaves what the newer has": {
			deleted: []int64{1}, removed: []string{"one"}, left: map[int64]string{2: "two old always"}},
		"the newer version leaves what the older has": {
			deleted: []int64{2}, removed: []string{"two"}, left: map[int64]string{1: "one old always"}},
		"both take all that the run does not want": {
			deleted: []int64{1, 2}, removed: []string{"two", "old", "one"}, left: map[int64]string{}},
		"the run's own tracker takes nothing": {
			deleted: []int64{3}, left: map[int64]string{1: "one old always", 2: "two old always"}},
		"a deleted tracker stays for what is held": {
			deleted: []int64{1}, held: "one", removed: []string{"one"}, left: map[int64]string{1: "one", 2: "two old always"}},
		"a version goes by itself once newer ones list all that is left of it": {
			gone: "one", left: map[int64]string{2: "two old always"}},
	} {
		trackers := []*inventory.Tracker{
			plantest.Tracker(1, "ConfigMap/one", "ConfigMap/old", "ConfigMap/always"),
			plantest.Tracker(2, "ConfigMap/two", "ConfigMap/old", "ConfigMap/always"),
			plantest.Tracker(3, "ConfigMap/three", "ConfigMap/always"),
		}
		for _, number := range tc.deleted {
			trackers[number-1].Object.DeletionTimestamp = new(metav1.Now())
		}
		inv := plantest.Inventory(plantest.App(t, 3, v1beta1.WorkflowSucceeded, []string{"three", "always"}, keepLegacy), trackers...)
		plan := prune.AfterRun(inv, prune.Everything, nil)

		var removed []string
		present := map[live.Key]prune.Removal{}
		for _, object := range plan.Objects {
			if !object.Passive {
				removed = append(removed, object.Ref.Name)
			}
			if object.Passive && object.Ref.Name != tc.gone || object.Ref.Name == tc.held {
				present[object.Ref.Key] = object.Removal
			}
		}
		if diff := cmp.Diff(tc.removed, removed); diff != "" || prune.RemovesAny(inv, prune.Everything) != (len(removed) > 0) {
			t.Errorf("%s: what is removed (-want +got):\n%s", name, diff)
		}
		left := map[int64]string{}
		for _, tracker := range plan.Trackers {
			for _, entry := range plan.EntriesLeft(tracker, present) {
				left[tracker.Generation()] = strings.TrimSpace(left[tracker.Generation()] + " " + entry.Name)
			}
		}
		if diff := cmp.Diff(tc.left, left); diff != "" {
			t.Errorf("%s: what the trackers list (-want +got):\n%s", name, diff)
		}
	}
}

func TestAKeptVersionHasOnlyTheProtectionsThatStillHold(t *testing.T) {
	protect := func(entry *inventory.Entry) {
		*entry = inventory.Amended(*entry, func(m *inventory.Metadata) { m.Protected = true })
		entry.SkipGC = true
	}
	kept, deleted := plantest.Tracker(1, "ConfigMap/old", "ConfigMap/always"), plantest.Tracker(2, "ConfigMap/old")
	deleted.Object.DeletionTimestamp = new(metav1.Now())
	protect(&deleted.Entries[0])
	protect(&kept.Entries[1])
	app := plantest.App(t, 3, v1beta1.WorkflowSucceeded, []string{"always"}, keepLegacy)
	plan := prune.AfterRun(plantest.Inventory(app, kept, deleted, plantest.Tracker(3, "ConfigMap/always")), prune.Everything, nil)

	got := map[string][2]bool{}
	for _, entry := range plan.EntriesLeft(kept, map[live.Key]prune.Removal{plan.Objects[0].Ref.Key: plan.Objects[0].Removal}) {
		got[entry.Name] = [2]bool{entry.SkipGC, inventory.MetadataOf(entry).Protected}
	}
	if diff := cmp.Diff(map[string][2]bool{"old": {true, true}, "always": {}}, got); diff != "" {
		t.Errorf("the deleted tracker's protections pass on, and those that the run has lifted go (-want +got):\n%s", diff)
	}
}

func TestTrimmingDoesNotMergeKeptVersions(t *testing.T) {
	for policy, want := range map[string]int{keepLegacy: 0, "garbage-collect {}": 2} {
		var trackers []*inventory.Tracker
		for number := range int64(4) {
			tracker := plantest.Tracker(number+1, fmt.Sprint("ConfigMap/of-", number+1))
			tracker.Entries[0].Raw, tracker.Object.Annotations[inventory.AnnotationPartial] = nil, "true"
			trackers = append(trackers, tracker)
		}
		inv := plantest.Inventory(plantest.App(t, 4, v1beta1.WorkflowFailed, nil, policy), trackers...)
		trim := prune.PlanTrim(inv, revision.History{}, 1, func(inventory.Recording) (bool, error) { return false, nil })
		if len(trim.Entries) != want {
			t.Errorf("under %s, %d entries are gathered in one tracker, want %d", policy, len(trim.Entries), want)
		}
	}
}
