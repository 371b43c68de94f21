package shards

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"mizzen.dev/mizzen/test/testenv"
)

// pauseAtWork stops a process while that many of its writes are under way, and lets their answers reach it.
func (s *scene) pauseAtWork(p *process, writes int) {
	s.Helper()
	held := p.proxy.Hold(s, func(r testenv.Request) bool { return r.IsWrite() && applicationOf(r) != "" })
	held.WaitHits(s, writes)
	p.Signal(s, syscall.SIGSTOP)
	held.Lift()
}

func (s *scene) resumeToExit(p *process) {
	s.Helper()
	p.Signal(s, syscall.SIGCONT)
	if err := p.Wait(s); err == nil || !strings.Contains(p.Log(s), "leader election lost") {
		s.Errorf("the process that was paused ended with %v", err)
	}
}

// It does not run beside the other tests, which would starve it of CPU.
func TestApplicationsOutliveTheirShards(t *testing.T) {
	const workers = 4
	s := newScene(t, append(brisk, fmt.Sprint("--concurrent-reconciles=", workers), "--controller-client-mutating-request-timeout=1m")...)
	one, two, first := s.lead("s1"), s.lead("s2"), s.lead(master)
	standby := s.launch(master)
	timed := func(name string, test func(*scene)) {
		s.step(name, func(s *scene) {
			start := time.Now()
			test(s)
			s.Logf("took %s", time.Since(start).Round(100*time.Millisecond))
		})
	}
	var names []string
	timed("they are spread", func(s *scene) {
		names = s.createMany(testenv.Sized(45, 300))
		s.waitSettled(s.hashed(names, master, "s1", "s2"))
	})
	checkObjects, edits := s.remember(false), 0
	stopEditing := s.repeat(100*time.Millisecond, func() error {
		edits++
		start := time.Now()
		err := s.edit(names[rand.N(len(names))], fmt.Sprint("edit ", edits))
		time.Sleep(min(10*time.Since(start), 2*time.Second)) // An edit causes about ten requests, and a loaded server must keep up.
		return err
	})

	timed("a shard is killed", func(s *scene) {
		one.Kill()
		s.waitOwned(s.hashed(names, master, "s2"))
	})
	timed("the master is killed", func(s *scene) {
		first.Kill()
		standby.waitLeading(s)
	})
	timed("a shard is paused past its Lease, and resumed", func(s *scene) {
		s.pauseAtWork(two, workers)
		s.waitOwned(s.hashed(names, master))
		s.resumeToExit(two)
	})
	places := s.hashed(names, master, "s3")
	timed("a shard is added", func(s *scene) {
		added := s.lead("s3")
		s.waitOwned(places)
		s.waitMetric(added, countOf(places, "s3"), "mizzen_shard_applications", "shard=s3")
	})
	stopEditing()
	timed("all converge", func(s *scene) {
		s.waitSettled(places)
		s.waitMetric(standby, 0, "mizzen_shard_waiting_applications")
	})
	s.Logf("%d edits were made", edits)
	checkObjects(s)
	s.audit()
}
