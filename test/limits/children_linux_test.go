package limits_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// children returns the manager's child processes, of which there must be some.
func (s *site) children() (children []procfs.Proc) {
	s.Helper()
	all, err := procfs.AllProcs()
	testenv.Must(s, err)
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && stat.PPID == s.manager.PID() {
			children = append(children, process)
		}
	}
	if len(children) == 0 {
		s.Fatal("the manager has no children")
	}
	return children
}

func running(process procfs.Proc) bool {
	stat, err := process.Stat()
	return err == nil && stat.State != "Z"
}

func (s *site) waitGone(processes []procfs.Proc) {
	s.Helper()
	for _, process := range processes {
		testenv.Eventually(s, fmt.Sprintf("process %d to end", process.PID), func() error {
			if running(process) {
				return errors.New("it runs")
			}
			return nil
		})
	}
}

func TestChildrenInheritNothingAndStartFromTheRunningBinary(t *testing.T) {
	s := newSite(t)
	token, err := os.Create(filepath.Join(t.TempDir(), "token"))
	testenv.Must(t, err)
	defer token.Close()
	inherited, err := syscall.Dup(int(token.Fd())) // A duplicate is not closed on exec.
	testenv.Must(t, err)

	// The manager runs from a file that is replaced before its first child starts.
	binary := env.CoreBinary(t)
	s.start()
	testenv.Must(t, errors.Join(syscall.Close(inherited), os.Rename(binary, binary+".aside")))
	defer func() { testenv.Must(t, os.Rename(binary+".aside", binary)) }()
	testenv.Must(t, os.WriteFile(binary, []byte("another release"), 0o700))
	if count := s.metric("mizzen_evaluator_processes"); count != 0 {
		t.Fatalf("%d children were started with nothing to do", count)
	}
	s.deliverNote("good")

	holdsToken := func(process procfs.Proc) bool {
		targets, err := process.FileDescriptorTargets()
		testenv.Must(t, err)
		return strings.Contains(strings.Join(targets, "\n"), token.Name())
	}
	manager, err := procfs.NewProc(s.manager.PID())
	testenv.Must(t, err)
	if !holdsToken(manager) {
		t.Fatal("the manager has not inherited the file, so the test shows nothing")
	}
	for _, child := range s.children() {
		variables, err := child.Environ()
		testenv.Must(t, err)
		variables = slices.DeleteFunc(variables, func(variable string) bool { return variable == "MALLOC_ARENA_MAX=1" }) // of a build with cgo
		targets, err := child.FileDescriptorTargets()
		testenv.Must(t, err)
		if len(variables) > 0 || holdsToken(child) || strings.Contains(strings.Join(targets, "\n"), "socket:") {
			t.Errorf("a child has %d environment variables, and the files %q", len(variables), targets)
		}
	}
}

func TestChildrenDieWithTheirParent(t *testing.T) {
	s := newSite(t)
	s.define("looping", looping, "")
	s.start("--max-evaluation-cpu=1h")
	s.submit(component("bad", "looping", eightBillion))
	s.waitMetric(1, "mizzen_evaluations_slow")
	s.deliverNote("good")
	children := s.children() // one at work, and one idle
	s.manager.Signal(t, syscall.SIGKILL)
	s.waitGone(children)
}

func TestCtrlCReachesTheParentAlone(t *testing.T) {
	s := newSite(t)
	s.start()
	s.deliverNote("good")
	children := s.children()
	for _, child := range children {
		if stat, err := child.Stat(); err != nil || stat.PGRP == s.manager.PID() {
			t.Fatalf("a child is in the manager's process group (%v)", err)
		}
		testenv.Must(t, errors.Join(syscall.Kill(child.PID, syscall.SIGINT), syscall.Kill(child.PID, syscall.SIGTERM)))
	}
	s.deliverNote("later")
	if ended := s.metric("mizzen_evaluator_stops_total"); ended > 0 || !running(children[0]) {
		t.Error("a stop signal ended a child")
	}
	testenv.Must(t, syscall.Kill(-s.manager.PID(), syscall.SIGINT))
	testenv.Must(t, s.manager.Wait(t))
	if running(children[0]) {
		t.Error("a child outlived a clean stop")
	}
}

func TestChildrenThatGrowAreRecycled(t *testing.T) {
	s := newSite(t)
	// CUE never forgets a field name, and each Application brings 6 MB of new ones.
	s.define("names", `import ("list", "strings")`+configMap+`
_names: {for i in list.Range(0, 60, 1) {(context.name + "\(i)" + strings.Repeat("x", 100000)): i}}
output: data: count: "\(len(_names))"`, "")
	s.start("--max-evaluation-memory=64Mi")
	for i := 0; s.metric("mizzen_evaluator_stops_total", "reason=grown") == 0; i++ {
		if i == 20 {
			t.Fatal("no child was recycled")
		}
		s.waitPhase(s.submit(component(fmt.Sprint("app-", i), "names", "{}")), v1beta1.PhaseRunning)
	}
	s.deliverNote("good")
}
