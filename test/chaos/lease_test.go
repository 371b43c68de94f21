package chaos_test

import (
	"testing"
	"time"
)

// The chart always elects a leader. There an outage also ends the process, in the middle of its pass.
func TestAnOutageThatCostsTheLeaseEndsAsACleanRun(t *testing.T) {
	if !full {
		t.Skip("it waits for Leases to run out; `make chaos` runs it")
	}
	t.Parallel()
	for i, struck := range life {
		t.Run(struck.name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, "--enable-leader-election", "--leader-election-namespace="+env.Namespace(t)).newNamespace(t)
			s.start()
			clean, writes := s.cleanRun()
			for j, op := range life {
				if j != i {
					s.perform(op)
				} else {
					over := s.performIntoOutage(op, writes[i]/2, time.Minute)
					s.manager.WaitLog(t, "leader election lost")
					if err := s.manager.Wait(t); err == nil {
						t.Error("the manager has lost its Lease, and exits as if all were well")
					}
					<-over
					s.start()
				}
				s.await(op)
				s.requireState(op.name, clean[j])
			}
			s.requireQuiet()
		})
	}
}
