package application

import (
	"crypto/sha256"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver"
	"mizzen.dev/mizzen/internal/deliver/steps/runner"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// memory is what is kept of an Application between passes. Losing it costs time, never correctness.
// Only the Application's own pass uses it, but for writes, which is guarded by the mutex of memories.
type memory struct {
	uid      types.UID
	retries  map[string]*workflow.Retries
	disputes deliver.Disputes
	run      runner.Memory
	hooks    hookMemory
	// unconfirmed holds, by step, the error of a last try that met a held deletion.
	unconfirmed map[string]error
	// sawOrphanFinalizer is set by the event of a deletion with --cascade=orphan.
	sawOrphanFinalizer atomic.Bool
	// followed holds the steps, each with a cluster, that have gone on for that cluster's sake in this run.
	followed sets.Set[followed]
	// toldOfLoss is set once an event has said that the run's context is gone.
	toldOfLoss bool
	// encrypted is set once no copy of a Secret is left that an earlier release stored in plain.
	encrypted bool
	// awaited is the end of the slow evaluation that will wake the Application.
	awaited <-chan struct{}
	// nextRepair is when repair is due, where it runs on a timer.
	nextRepair time.Time
	// periodic is set while the restart annotation gives a period. refusedRestart is its last value that meant nothing.
	periodic       bool
	refusedRestart string
	copies         *copies
	rewritten      *rewritten
	// policyReport is a digest of the ConfigMap about scoped policies, as last written or read.
	policyReport [sha256.Size]byte
	// writes holds our latest writes to the Application, newest first.
	writes [2]ownWrite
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

func (m *memories) forget(app types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.of, app)
}

// write makes a write that is conditional on app's resource version, and notes it so that its event wakes nobody.
// Should another write come first and be taken for ours, ours fails with a conflict and the pass is repeated.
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
