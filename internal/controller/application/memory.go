package application

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/steps/runner"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/plan/status"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// memory is what is kept of an Application between reconciles. Losing it costs time, never correctness.
// Only the Application's own reconcile uses it, except for writes, which is guarded by the mutex of memories.
type memory struct {
	uid     types.UID
	run     runMemory
	repairs repair.Backoff
	hooks   hookMemory
	// sawOrphanFinalizer is set by the event of a deletion with --cascade=orphan.
	sawOrphanFinalizer atomic.Bool
	// migrated is set once no copy of a Secret is left that Mizzen 0.1 stored in plain.
	migrated bool
	// historyGrew is set from a new revision or run until revisions and trackers have been held to their limit.
	historyGrew bool
	// pollingSince is when a removal began to wait for objects that no watch covers.
	pollingSince time.Time
	// toldCause is set once an event has said why the Application is unhealthy.
	toldCause bool
	// evaluation is the end of the slow evaluation that will wake the Application.
	evaluation <-chan struct{}
	// nextRepair is when repair is due, where it runs on a timer.
	nextRepair time.Time
	// isNotFromBackup saves an Application that gets no revision from being asked that at each reconcile.
	isNotFromBackup bool
	// restored is set from a restore until the next run.
	restored atomic.Bool
	// refusedRestart is the last value of the restart annotation that meant nothing.
	refusedRestart string
	copies         *copies
	policies       policyMemory
	restrictions   checkedRestrictions
	properties     checkedProperties
	statusSize     statusSize
	// writes holds our latest writes to the Application, newest first.
	writes [2]ownWrite
}

type checkedProperties struct {
	of v1beta1.RevisionReference
	render.Findings
}

// statusSize is how much of its status the server takes for one generation of the Application.
type statusSize struct {
	generation int64
	status.Size
}

// runMemory is the part that a new run forgets.
type runMemory struct {
	steps   runner.Memory
	retries map[string]*stepRetry
	// continued holds the steps that have gone on for a cluster's sake.
	continued sets.Set[continuation]
	// toldOfLoss is set once an event has said that the run's context is gone.
	toldOfLoss bool
	// recordedAt is when its progress was last recorded for backups.
	recordedAt time.Time
}

// stepRetry is the back-off of a step that fails, and what its last try met.
type stepRetry struct {
	workflow.Retries
	awaitedCluster string
	unconfirmed    []*prune.UnconfirmedError
}

func (m *runMemory) retryOf(step string) *stepRetry {
	if m.retries == nil {
		m.retries = map[string]*stepRetry{}
	}
	if m.retries[step] == nil {
		m.retries[step] = &stepRetry{}
	}
	return m.retries[step]
}

// unconfirmed returns the held deletions that steps are failing for. A failing step is not tried in every reconcile.
func (m *runMemory) unconfirmed(run *v1beta1.WorkflowStatus) (all []*prune.UnconfirmedError) {
	if len(m.retries) == 0 {
		return nil
	}
	states := workflow.States(run)
	for _, step := range slices.Sorted(maps.Keys(m.retries)) {
		if states[step].Reason == v1beta1.StepReasonExecute {
			all = append(all, m.retries[step].unconfirmed...)
		}
	}
	return all
}

// ownWrite leads from one resource version to the next, which is empty while the write is in flight.
type ownWrite struct{ from, to string }

type memories struct {
	mu sync.Mutex
	of map[types.NamespacedName]*memory
}

func (m *memories) get(app *v1beta1.Application) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := client.ObjectKeyFromObject(app)
	if m.of == nil {
		m.of = map[types.NamespacedName]*memory{}
	}
	if m.of[key] == nil || m.of[key].uid != app.UID {
		m.of[key] = &memory{uid: app.UID}
	}
	return m.of[key]
}

// peek returns nil if nothing is kept of the Application.
func (m *memories) peek(app types.NamespacedName) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.of[app]
}

func (m *memories) forget(app types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.of, app)
}

// write makes a write that is conditional on app's resource version, and notes it so that its event wakes nobody.
// Should another write come first and be taken for ours, ours fails with a conflict and the reconcile is repeated.
func (m *memories) write(app *v1beta1.Application, write func() error) error {
	memory := m.get(app)
	m.mu.Lock()
	memory.writes = [2]ownWrite{{from: app.ResourceVersion}, memory.writes[0]}
	m.mu.Unlock()
	err := write()
	m.mu.Lock()
	defer m.mu.Unlock()
	memory.writes[0].to = app.ResourceVersion
	return err
}

// isOwnWrite reports whether the step from old to updated was a write of ours.
func (m *memories) isOwnWrite(old, updated *v1beta1.Application) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	memory := m.of[client.ObjectKeyFromObject(updated)]
	return memory != nil && slices.ContainsFunc(memory.writes[:], func(write ownWrite) bool {
		return write.from == old.ResourceVersion && (write.to == "" || write.to == updated.ResourceVersion)
	})
}
