// Package procgroup runs programs that cannot outlive their starter.
//
// They share a process group whose leader, the guard, waits on a pipe and then kills the group.
// The kernel closes that pipe however the starter ends, so this holds for SIGKILL too, and it
// covers the programs' own children. Being outside the terminal's group, they do not see Ctrl-C,
// which leaves the starter to stop them in order.
package procgroup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// stopGrace is how long each program may take to obey SIGTERM.
	stopGrace = 10 * time.Second
	// tailLines is how much of a log explains a program's end.
	tailLines = 15
)

// Group is a set of programs that live and end together.
type Group struct {
	logDir   string
	guard    *exec.Cmd
	lifeline io.Closer
	fail     context.CancelCauseFunc

	mu      sync.Mutex
	daemons []daemon
}

type daemon struct {
	process *os.Process
	ended   chan struct{}
}

// New starts an empty group that logs to files in logDir. The context that it returns ends when
// any daemon does, with a cause that names it and quotes its log. The caller must call Stop.
func New(ctx context.Context, logDir string) (*Group, context.Context, error) {
	if err := os.MkdirAll(logDir, 0o700); err != nil {
		return nil, nil, err
	}
	guard := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, nil, fmt.Errorf("starting the guard process: %w", err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	return &Group{logDir: logDir, guard: guard, lifeline: lifeline, fail: fail}, ctx, nil
}

// Adopt makes cmd, which has not started, a member of the group. The caller runs it.
func (g *Group) Adopt(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.guard.Process.Pid}
	return cmd
}

// Start runs cmd as a daemon, with its output in name.log.
func (g *Group) Start(name string, cmd *exec.Cmd) error {
	logPath := filepath.Join(g.logDir, name+".log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := g.Adopt(cmd).Start(); err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	d := daemon{process: cmd.Process, ended: make(chan struct{})}
	g.mu.Lock()
	g.daemons = append(g.daemons, d)
	g.mu.Unlock()
	go func() {
		defer close(d.ended)
		_ = cmd.Wait() // ProcessState tells how it ended, and any end is a failure
		g.fail(fmt.Errorf("%s stopped (%s). %s ends with:\n%s", name, cmd.ProcessState, logPath, tail(logPath)))
	}()
	return nil
}

// Stop asks the daemons to end, the youngest first, and then kills whatever is left of the group.
func (g *Group) Stop() {
	g.fail(errors.New("the processes were stopped"))
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, d := range slices.Backward(g.daemons) {
		_ = d.process.Signal(syscall.SIGTERM) // fails only if it has ended
		select {
		case <-d.ended:
		case <-time.After(stopGrace):
			_ = d.process.Kill()
			<-d.ended
		}
	}
	_ = g.lifeline.Close()
	_ = g.guard.Wait() // always reports the guard's own SIGKILL
}

func tail(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return "  " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n  ")
}
