package testenv

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// SnapshotEtcd copies etcd's data. The function that it returns kills the control plane, calls whileDown, puts the copy back and starts
// the control plane again at the same address, with no bump of the revision. Only a test with an Env of its own may use it.
func (e *Env) SnapshotEtcd(t testing.TB) (restore func(whileDown func())) {
	t.Helper()
	etcd, server := e.plane.ControlPlane.Etcd, e.plane.ControlPlane.APIServer
	snapshot := t.TempDir()
	signalWrapped(t, etcd.Path, syscall.SIGSTOP) // so that its files agree with each other
	Must(t, os.CopyFS(snapshot, os.DirFS(etcd.DataDir)))
	signalWrapped(t, etcd.Path, syscall.SIGCONT)
	return func(whileDown func()) {
		t.Helper()
		signalWrapped(t, server.Path, syscall.SIGKILL)
		signalWrapped(t, etcd.Path, syscall.SIGKILL)
		Eventually(t, "the API server to end", server.Stop)
		Eventually(t, "etcd to end", etcd.Stop)
		whileDown()
		Must(t, os.RemoveAll(etcd.DataDir))
		Must(t, os.CopyFS(etcd.DataDir, os.DirFS(snapshot)))
		Must(t, etcd.Start())
		Must(t, server.Start())
	}
}

// signalWrapped signals the program that was started through a wrapper of the reaper's.
func signalWrapped(t testing.TB, wrapper string, signal syscall.Signal) {
	t.Helper()
	text, err := os.ReadFile(wrapper + ".pid")
	Must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	Must(t, err)
	Must(t, syscall.Kill(pid, signal))
}
