package delivery_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"mizzen.dev/mizzen/test/testenv"
)

// cases are subtests, by name.
type cases map[string]func(*scene)

// together is run for cases that share the manager's restarts too, since a start costs more than most cases do.
//
// Only one case runs at a time. One that calls whileStopped, restart or requireQuiet pauses there, until each of the
// others has ended or paused too, and one restart then serves them all. So a case must not stop or start the manager
// in any other way, and must not have a rule of the proxy in force while it pauses.
func (s *scene) together(all cases) {
	s.Helper()
	g := &caseGroup{caseOf: map[string]string{}, turnEnded: make(chan chan<- bool)}
	defer g.resume(false) // if the manager fails to stop or to start
	for _, name := range slices.Sorted(maps.Keys(all)) {
		go func() {
			defer func() { g.turnEnded <- nil }()
			s.run(name, func(s *scene) {
				s.joinCase(g, name)
				all[name](s)
			})
		}()
		g.awaitTurnEnd()
	}
	for len(g.paused) > 0 {
		s.whileStopped(func() { g.resume(true) })
		s.settle() // so that what one case has left to catch up on meets no rule of another's
		g.resume(true)
	}
}

// caseGroup is the state of one call of together. It needs no lock, since only one goroutine runs at a time.
type caseGroup struct {
	// caseOf has the name of the case that each namespace belongs to.
	caseOf map[string]string
	// turnEnded gets the channel on which a case waits to be resumed, or nil from a case that has ended.
	turnEnded chan chan<- bool
	paused    []chan<- bool
}

func (g *caseGroup) awaitTurnEnd() {
	if resume := <-g.turnEnded; resume != nil {
		g.paused = append(g.paused, resume)
	}
}

// resume gives each paused case one turn, in which it carries on or gives up.
func (g *caseGroup) resume(carryOn bool) {
	paused := g.paused
	g.paused = nil
	for _, resume := range paused {
		resume <- carryOn
		g.awaitTurnEnd()
	}
}

func (g *caseGroup) pause(s *scene) {
	resume := make(chan bool)
	g.turnEnded <- resume
	if carryOn := <-resume; !carryOn {
		s.Skip("the manager could not be restarted")
	}
}

// joinCase does nothing without a group.
func (s *scene) joinCase(g *caseGroup, name string) {
	if g != nil {
		s.group, s.caseName, g.caseOf[s.namespace] = g, name, name
	}
}

// isForAnotherCase goes by the namespace, which is also in the name of a tracker and in the labels of a delivered object.
func (s *scene) isForAnotherCase(r testenv.Request) bool {
	if s.group == nil {
		return false
	}
	for namespace, name := range s.group.caseOf {
		mentioned := strings.Contains(r.Path, namespace) || bytes.Contains(r.Body, []byte(namespace))
		if mentioned && name != s.caseName {
			return true
		}
	}
	return false
}
