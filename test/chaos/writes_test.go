package chaos_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// operation is one stage in the life of the Application "shop". Without a spec it is the deletion.
type operation struct {
	name string
	spec *v1beta1.ApplicationSpec
	done func(v1beta1.ApplicationStatus) bool
}

var life = []operation{
	{"a create", new(specOf(web("front", 1), note("config", 1), vault("key", 1), after(web("admin", 1), "config"))), isReady},
	{"an update", new(specOf(web("front", 2), note("config", 2), vault("key", 2), after(web("admin", 1), "config"))), isReady},
	{"a removal", new(specOf(web("front", 2), note("config", 2), vault("key", 2))), isReady},
	{"a rollback", new(rejected(specOf(web("front", 3), vault("key", 3), note("added", 3)))), isRolledBack},
	{name: "a deletion"},
}

func isRolledBack(status v1beta1.ApplicationStatus) bool {
	healthy := 0
	for _, service := range status.Services {
		if service.Healthy && service.Name != "added" {
			healthy++
		}
	}
	return status.Conditions.Get(v1beta1.ConditionRolledBack).Status == corev1.ConditionTrue && healthy == 3
}

func (s *scene) perform(op operation) {
	s.Helper()
	if op.spec == nil {
		s.remove("shop")
	} else {
		s.submit("shop", *op.spec)
	}
}

func (s *scene) await(op operation) {
	s.Helper()
	if op.spec == nil {
		s.waitRemoved("shop")
	} else {
		s.waitStatus("shop", "through "+op.name, op.done)
	}
	s.settle()
}

// cleanRun returns the state after each operation, and how many writes each took.
func (s *scene) cleanRun() (states []state, writes []int) {
	s.Helper()
	for _, op := range life {
		requests := s.proxy.Record()
		s.perform(op)
		s.await(op)
		states, writes = append(states, s.observer.check().whole()), append(writes, len(requests().Filter(isWrite)))
	}
	return states, writes
}

// requireState waits, since a retry may be on a timer.
func (s *scene) requireState(what string, want state) {
	s.Helper()
	s.eventually("the state of a clean run after "+what, func() error {
		s.settle()
		return want.differs(s.observer.check().whole())
	})
}

// disturbedRun strikes the nth write of each operation, and returns how many of them had that many.
func (s *scene) disturbedRun(f fault, nth func(op int) int, clean []state) (points int) {
	s.Helper()
	for i, op := range life {
		if op.spec == nil {
			s.requireQuiet()
		}
		trap := s.arm(f, nth(i))
		s.perform(op)
		s.await(op)
		trap.Lift()
		what := op.name
		if write := trap.struck.Load(); write != nil {
			what = fmt.Sprintf("%s with %s at write %d (%s)", op.name, f.name, nth(i), write)
			points++
		}
		s.requireState(what, clean[i])
	}
	return points
}

func TestAFaultAtAnyWriteEndsAsACleanRun(t *testing.T) {
	t.Parallel()
	for stream, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			s := newScene(t)
			clean, writes := s.cleanRun()
			points := 0
			if full {
				for nth, struck := 1, 1; struck > 0; nth++ {
					struck = s.disturbedRun(f, func(int) int { return nth }, clean)
					points += struck
				}
			} else {
				var picks []int
				for pick := random(stream); len(picks) < len(life); {
					picks = append(picks, 1+pick.IntN(writes[len(picks)]*3/4)) // the last few vary with timing
				}
				points = s.disturbedRun(f, func(op int) int { return picks[op] }, clean)
			}
			if points < len(life) {
				t.Fatalf("only %d faults struck, with %v writes", points, writes)
			}
			t.Logf("%d fault points; a clean run has %v writes; %d stored writes checked", points, writes, s.observer.world.writes)
		})
	}
}

func TestAnOutageInTheMiddleEndsAsACleanRun(t *testing.T) {
	t.Parallel()
	length := sized(2*time.Second, time.Minute)
	for i, struck := range life {
		if !full && i != int(*seed)%len(life) {
			continue
		}
		t.Run(struck.name, func(t *testing.T) {
			s := newScene(t)
			clean, writes := s.cleanRun()
			for j, op := range life {
				if j != i {
					s.perform(op)
				} else {
					<-s.performIntoOutage(op, writes[i]/2, length)
				}
				s.await(op)
				s.requireState(op.name, clean[j])
			}
			s.requireQuiet()
		})
	}
}

// performIntoOutage returns once the nth write has begun an outage, with a channel that is closed at its end.
func (s *scene) performIntoOutage(op operation, nth int, length time.Duration) <-chan struct{} {
	s.Helper()
	over := make(chan struct{})
	trap := s.arm(fault{strike: func(w http.ResponseWriter, commit func(), _ *testenv.Manager) {
		commit()
		s.cutOff(length, func() { close(over) })
		testenv.Refuse(w, http.StatusServiceUnavailable)
	}}, nth)
	s.perform(op)
	trap.WaitHits(s, nth)
	return over
}

// cutOff breaks every open request, and every new one for that long.
func (s *scene) cutOff(length time.Duration, then func()) {
	everything := func(testenv.Request) bool { return true }
	rule := s.proxy.Drop(s, everything)
	s.proxy.Disconnect(everything)
	time.AfterFunc(length, func() {
		rule.Lift()
		then()
	})
}
