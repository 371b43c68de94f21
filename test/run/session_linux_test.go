// Package run_test drives `make run` as a person at a terminal would. It finds processes and
// sockets in /proc, so it runs on Linux only.
package run_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mizzen.dev/mizzen/test/testenv"
)

// binDir keeps the tests' builds apart from the checkout's own. It outlasts them, so that a program is linked again only when it changes.
var binDir = filepath.Join(testenv.Root(), "bin", "test", "run")

func TestMain(m *testing.M) {
	// Children inherit a signal that is ignored, as under nohup, but not one that is handled.
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	m.Run()
}

// session is one `make run`, in a session of its own as under a terminal. All that it starts
// stays in that session, whoever the parent becomes.
type session struct {
	dir, outputPath string
	make            *exec.Cmd
	ended           chan struct{}
}

// built is set once a run has come as far as etcd, and so has built binDir.
// Later runs skip make's check of those programs, which is slow.
var built bool

// makeRun takes variables such as ARGS=..., which make reads from its environment. CLUSTERS=... goes on its command line.
func makeRun(t *testing.T, dir string, variables ...string) *session {
	t.Helper()
	s := &session{dir: dir, outputPath: filepath.Join(t.TempDir(), "output"), ended: make(chan struct{})}
	output, err := os.Create(s.outputPath)
	testenv.Must(t, err)
	s.make = exec.Command("make", "run", "BIN="+binDir, "RUN_DIR="+dir, "COMMIT=test")
	if built {
		s.make.Args = append(s.make.Args, "--old-file=build")
	}
	for _, variable := range variables {
		if strings.HasPrefix(variable, "CLUSTERS=") {
			s.make.Args = append(s.make.Args, variable)
		}
	}
	// The empty ones keep out what `make test` was given.
	s.make.Env = slices.Concat(testenv.Environ(), []string{"MAKEFLAGS=", "ARGS="}, variables)
	s.make.Dir, s.make.Stdout, s.make.Stderr = testenv.Root(), output, output
	s.make.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	testenv.Must(t, errors.Join(s.make.Start(), output.Close()))
	go func() {
		_ = s.make.Wait() // tests read ProcessState
		close(s.ended)
	}()
	t.Cleanup(func() {
		for pid := range s.processes(t) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		<-s.ended
		if t.Failed() {
			t.Logf("make run printed:\n%s", s.output(t))
		}
	})
	return s
}

func (s *session) output(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(s.outputPath)
	testenv.Must(t, err)
	return string(text)
}

// awaitOutput has no deadline: the first build is long, and the runner bounds its own waits.
func (s *session) awaitOutput(t *testing.T, text string) {
	t.Helper()
	for !strings.Contains(s.output(t), text) {
		select {
		case <-s.ended:
			if !strings.Contains(s.output(t), text) {
				t.Fatalf("make run ended without printing %q", text)
			}
		case <-time.After(50 * time.Millisecond):
		}
	}
	built = built || strings.Contains(s.output(t), "Starting etcd")
}

// awaitEnd waits until make has ended and nothing that it started is left.
func (s *session) awaitEnd(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, "every process to end", func() error {
		if left := s.processes(t); len(left) > 0 {
			return fmt.Errorf("left: %v", left)
		}
		return nil
	})
	<-s.ended
}

// processes returns the names of the session's live processes, by id.
func (s *session) processes(t *testing.T) map[int]string {
	t.Helper()
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	testenv.Must(t, err)
	found := map[int]string{}
	for _, path := range paths {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue // it has just ended
		}
		// The format is: id (name) state parent group session ...
		id, rest, _ := strings.Cut(string(stat), " (")
		name, rest, _ := strings.Cut(rest, ") ")
		if fields := strings.Fields(rest); len(fields) > 3 && fields[0] != "Z" && fields[3] == strconv.Itoa(s.make.Process.Pid) {
			pid, err := strconv.Atoi(id)
			testenv.Must(t, err)
			found[pid] = name
		}
	}
	return found
}

// process waits for the session to have a process of that name.
func (s *session) process(t *testing.T, name string) (pid int) {
	t.Helper()
	testenv.Eventually(t, name+" to start", func() error {
		all := s.processes(t)
		for pid = range all {
			if all[pid] == name {
				return nil
			}
		}
		return fmt.Errorf("there are only %v", all)
	})
	return pid
}

// signalFromTerminal signals the foreground process group, as Ctrl-C or a hang-up does.
func (s *session) signalFromTerminal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	testenv.Must(t, syscall.Kill(-s.make.Process.Pid, signal))
}

// listeners returns the hosts on which the session listens for TCP, as /proc spells them.
func (s *session) listeners(t *testing.T) (hosts []string) {
	t.Helper()
	open := map[string]bool{}
	for pid := range s.processes(t) {
		descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		testenv.Must(t, err)
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor) // it may have closed
			open[target] = true
		}
	}
	for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(path) // a machine may lack IPv6
		for row := range strings.Lines(string(table)) {
			const local, state, inode, listening = 1, 3, 9, "0A"
			if f := strings.Fields(row); f[state] == listening && open["socket:["+f[inode]+"]"] {
				host, _, _ := strings.Cut(f[local], ":")
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}
