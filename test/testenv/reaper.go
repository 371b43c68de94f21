package testenv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// reapScript waits for the end of its input, which comes however the test binary ends.
// Removal is tried again because a process that is still dying may add a file.
const reapScript = `cat >/dev/null
for file in "$1"/*.pid; do
	[ -f "$file" ] && kill -s KILL -- "-$(cat "$file")" 2>/dev/null
done
rm -rf "$1" 2>/dev/null || { sleep 1; rm -rf "$1"; }`

// wrapperScript records its process and becomes the program that the link beside it names.
// GOGC trades memory for CPU, of which the API server uses more than any other process of a test.
// Several control planes share the cores, and with GOMAXPROCS at its default their idle threads would spin for work.
const wrapperScript = `#!/bin/sh
echo $$ >"$0.pid"
export GOGC=400 GOMAXPROCS=$((($(getconf _NPROCESSORS_ONLN) + 1) / 2))
exec "$(readlink "$0.target")" "$@"
`

// reaper outlives the test binary, to kill the process groups that the tests started and remove their files.
type reaper struct {
	dir      string
	process  *exec.Cmd
	lifeline io.Closer
}

func startReaper() (*reaper, error) {
	dir, err := os.MkdirTemp("", "mizzen-testenv-")
	if err != nil {
		return nil, err
	}
	r := &reaper{dir: dir, process: exec.Command("sh", "-c", reapScript, "reaper", dir)}
	r.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-C
	r.lifeline, err = r.process.StdinPipe()
	if err == nil {
		err = r.process.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the reaper: %w", err), os.RemoveAll(dir))
	}
	return r, nil
}

// wrap returns a wrapper script for a program that envtest starts without telling its process ID, and a folder for its data.
func (r *reaper) wrap(program string) (wrapper, dataDir string, err error) {
	wrapper = filepath.Join(r.dir, filepath.Base(program))
	dataDir = wrapper + ".data"
	return wrapper, dataDir, errors.Join(
		os.Symlink(program, wrapper+".target"),
		os.WriteFile(wrapper, []byte(wrapperScript), 0o700),
		os.Mkdir(dataDir, 0o700))
}

// watch adds the process group that pid leads, until forget is called.
func (r *reaper) watch(pid int) (forget func(), err error) {
	file := filepath.Join(r.dir, strconv.Itoa(pid)+".pid")
	return func() { _ = os.Remove(file) }, os.WriteFile(file, []byte(strconv.Itoa(pid)), 0o600)
}

func (r *reaper) reap() error {
	if err := errors.Join(r.lifeline.Close(), r.process.Wait()); err != nil {
		return fmt.Errorf("stopping the control plane: %w", err)
	}
	return nil
}
