package prune_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/plantest"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// edited is an Application after 200 edits, none of whose runs has ended. Each has applied the Deployment web.
type edited struct {
	// trackers and revisions are by number.
	trackers  map[int64]*inventory.Tracker
	revisions map[int64]*v1beta1.ApplicationRevision
	limit     int
	// applied is the number of the run whose manifests the live objects have.
	applied int64
	readErr error
}

func newEdited() *edited {
	e := &edited{trackers: map[int64]*inventory.Tracker{}, revisions: map[int64]*v1beta1.ApplicationRevision{}, limit: 2, applied: 200}
	for number := int64(1); number <= 200; number++ {
		e.trackers[number] = plantest.Tracker(number, "Deployment/web")
		e.revisions[number] = &v1beta1.ApplicationRevision{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("app-v", number)}}
	}
	return e
}

// mark changes the Deployment's entry in the runs up to a number.
func (e *edited) mark(upTo int64, change func(*inventory.Metadata)) {
	for number := int64(1); number <= upTo; number++ {
		e.trackers[number].Entries[0] = inventory.Amended(e.trackers[number].Entries[0], change)
	}
}

// add gives a run another object of the component web.
func (e *edited) add(number int64, object string, m inventory.Metadata) {
	entry := inventory.WithMetadata(plantest.Entry(object), m)
	entry.Component, entry.Trait = "web", "extra"
	if m.Unmanaged {
		entry.Raw = nil
	}
	e.trackers[number].Entries = append(e.trackers[number].Entries, entry)
}

func TestWhatStaysOfRunsThatNeverSucceed(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*edited)
		// trackers and revisions stay beside those of the last three runs. moved counts the entries that move.
		trackers, revisions []int64
		moved               int
	}{
		"nothing else": {change: func(*edited) {}},
		"the target of a rollback": {
			change: func(e *edited) { e.revisions[5].Status.Succeeded = true }, trackers: []int64{5}, revisions: []int64{5},
		},
		"the last good revision, also without its tracker": {
			change: func(e *edited) {
				e.revisions[4].Status.Succeeded, e.revisions[5].Status.Succeeded = true, true
				delete(e.trackers, 4)
				delete(e.trackers, 5)
			},
			revisions: []int64{5},
		},
		"a component that no later run has reached, with its definitions": {
			change:   func(e *edited) { e.trackers[7] = plantest.Tracker(7, "Deployment/web", "Deployment/db") },
			trackers: []int64{7}, revisions: []int64{7},
		},
		"an object that later runs have dropped": {
			change: func(e *edited) {
				e.add(6, "Service/web", inventory.Metadata{})
				e.add(7, "Service/web", inventory.Metadata{})
			},
			trackers: []int64{7},
		},
		"the last with a protection": {
			change: func(e *edited) { e.mark(50, func(m *inventory.Metadata) { m.Protected = true }) }, trackers: []int64{50},
		},
		"the last that keeps an object": {change: func(e *edited) { e.trackers[9].Entries[0].SkipGC = true }, trackers: []int64{9}},
		"the one that adopted an object": {
			change: func(e *edited) { e.mark(1, func(m *inventory.Metadata) { m.Adopted = true }) }, trackers: []int64{1},
		},
		"the manifest that the object still has": {change: func(e *edited) { e.applied = 30 }, trackers: []int64{30}},
		"all whose objects cannot be read": {
			change: func(e *edited) {
				e.readErr = errors.New("the member is down")
				for number := int64(3); number < 198; number++ {
					delete(e.trackers, number)
				}
			},
			trackers: []int64{1, 2},
		},
		"what only a tracker that is being deleted has too": {
			change: func(e *edited) {
				e.add(7, "Service/web", inventory.Metadata{})
				e.add(199, "Service/web", inventory.Metadata{})
				e.trackers[199].Object.DeletionTimestamp = new(metav1.Now())
			},
			trackers: []int64{7},
		},
		"entries without a manifest, in one tracker": {
			change: func(e *edited) {
				for number := range e.trackers {
					e.add(number, fmt.Sprint("Job/hook-", number), inventory.Metadata{Unmanaged: true})
				}
			},
			moved: 197,
		},
		"but not one that would then hide a manifest": {
			change: func(e *edited) {
				e.add(7, "ConfigMap/settings", inventory.Metadata{Unmanaged: true})
				e.add(8, "ConfigMap/settings", inventory.Metadata{})
			},
			trackers: []int64{7, 8},
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEdited()
			tc.change(e)
			trackers, revisions, moved := e.trim(t)
			last := []int64{198, 199, 200}
			if diff := cmp.Diff([][]int64{append(tc.trackers, last...), append(tc.revisions, last...)}, [][]int64{trackers, revisions}); diff != "" {
				t.Errorf("trackers and revisions (-want +got):\n%s", diff)
			}
			if moved != tc.moved {
				t.Errorf("%d entries move, want %d", moved, tc.moved)
			}
		})
	}
}

func TestTheRunInTheStoredStatusStaysUnderALimitOfZero(t *testing.T) {
	e := newEdited()
	e.limit = 0
	trackers, revisions, _ := e.trim(t)
	if diff := cmp.Diff([][]int64{{199, 200}, {199, 200}}, [][]int64{trackers, revisions}); diff != "" {
		t.Errorf("trackers and revisions (-want +got):\n%s", diff)
	}
}

// trim returns the numbers of those that stay.
func (e *edited) trim(t *testing.T) (trackers, revisions []int64, moved int) {
	t.Helper()
	var all []*inventory.Tracker
	var history revision.History
	for number, stored := range e.revisions {
		history.Stored = append(history.Stored, stored)
		if e.trackers[number] != nil {
			all = append(all, e.trackers[number])
		}
	}
	inv := plantest.Inventory(plantest.App(t, 200, v1beta1.WorkflowExecuting, []string{"web", "db"}), all...)
	trim := prune.PlanTrim(inv, history, e.limit, func(r inventory.Recording) (bool, error) { return r.Tracker.Generation() == e.applied, e.readErr })
	for _, tracker := range inv.All.Where(func(tracker *inventory.Tracker) bool { return !slices.Contains(trim.Trackers, tracker) }) {
		trackers = append(trackers, tracker.Generation())
	}
	surplus := prune.SurplusRevisions(inv, history, e.limit, "app-v199")
	for number, stored := range e.revisions {
		if !slices.Contains(surplus, stored) {
			revisions = append(revisions, number)
		}
	}
	slices.Sort(trackers)
	slices.Sort(revisions)
	return trackers, revisions, len(trim.Entries)
}
