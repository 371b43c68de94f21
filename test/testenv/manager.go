package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/hack/localcluster"
)

// Manager is a mizzen-core process. It is killed when its test ends, and its log is saved if the test failed.
// If it was built with -race, a report from it or from one of its evaluators fails the test.
type Manager struct {
	// HealthAddr and MetricsAddr are the loopback addresses that it was given.
	HealthAddr, MetricsAddr string

	process *os.Process
	logPath string
	exited  chan struct{}
	exitErr error
}

// CoreBinary returns the path of mizzen-core: MIZZEN_CORE if that is set, and otherwise a fresh build.
func (e *Env) CoreBinary(t testing.TB) string {
	t.Helper()
	path, err := e.coreBinary()
	Must(t, err)
	return path
}

// StartManager is LaunchManager followed by WaitReady.
func (e *Env) StartManager(t testing.TB, config *rest.Config, flags ...string) *Manager {
	t.Helper()
	m := e.LaunchManager(t, config, flags...)
	m.WaitReady(t)
	return m
}

// LaunchManager starts mizzen-core with those credentials and flags, and returns at once.
// The health and metrics addresses come last, so that they override any among flags.
func (e *Env) LaunchManager(t testing.TB, config *rest.Config, flags ...string) *Manager {
	t.Helper()
	return e.Launch(t, e.CoreBinary(t), config, flags...)
}

// Launch is LaunchManager for another binary that takes the same flags, such as vela-core.
func (e *Env) Launch(t testing.TB, binary string, config *rest.Config, flags ...string) *Manager {
	t.Helper()
	if e.BeforeLaunch != nil {
		e.BeforeLaunch(t)
	}
	folder := t.TempDir()
	m := &Manager{
		HealthAddr: FreeAddr(t), MetricsAddr: FreeAddr(t),
		logPath: filepath.Join(folder, "mizzen-core.log"), exited: make(chan struct{}),
	}
	log, err := os.Create(m.logPath)
	Must(t, err)
	addresses := []string{"--health-addr=" + m.HealthAddr, "--metrics-addr=" + m.MetricsAddr}
	cmd := exec.Command(binary, slices.Concat(flags, addresses)...)
	cmd.Env = slices.Concat(Environ(), e.ManagerEnv, []string{"KUBECONFIG=" + Kubeconfig(t, config), raceSettings(folder)})
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Must(t, errors.Join(cmd.Start(), log.Close()))
	m.process = cmd.Process

	forget, err := e.reaper.watch(m.process.Pid)
	go func() {
		m.exitErr = cmd.Wait()
		_ = syscall.Kill(-m.process.Pid, syscall.SIGKILL) // its children, if it left any
		forget()
		close(m.exited)
	}()
	t.Cleanup(func() {
		m.Kill()
		failOnRaces(t, folder)
		if t.Failed() {
			text, gaveUp := m.Log(t), cmd.ProcessState.ExitCode() > 0
			t.Log(saveLog(t.Name(), "the log of "+filepath.Base(binary), cmd.String()+"\n"+text) + excerpt(text, gaveUp))
		}
	})
	Must(t, err)
	return m
}

// Environ returns this process's environment without what could lead a child to another cluster.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "KUBERNETES_") || strings.HasPrefix(variable, "KUBECONFIG=")
	})
}

// WaitReady waits for /readyz to answer 200, and ends the test if the process exits first.
func (m *Manager) WaitReady(t testing.TB) {
	t.Helper()
	Eventually(t, "mizzen-core to be ready", func() error {
		if !m.Running() {
			t.Fatalf("mizzen-core exited before it was ready: %v", m.exitErr)
		}
		code, body, err := Get(t.Context(), "http://"+m.HealthAddr+"/readyz")
		if err == nil && code != http.StatusOK {
			return fmt.Errorf("/readyz gives %d: %s", code, body)
		}
		return err
	})
}

// Running reports whether the process is still there.
func (m *Manager) Running() bool {
	select {
	case <-m.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal and returns at once.
func (m *Manager) Signal(t testing.TB, signal os.Signal) {
	t.Helper()
	Must(t, m.process.Signal(signal))
}

// Wait waits for the process to exit. It returns nil for exit code 0, and otherwise an *exec.ExitError.
func (m *Manager) Wait(t testing.TB) error {
	t.Helper()
	select {
	case <-m.exited:
	case <-time.After(2 * Timeout):
		t.Fatalf("waited %s for mizzen-core to exit", 2*Timeout)
	}
	return m.exitErr
}

// Stop sends SIGTERM and requires a clean exit.
func (m *Manager) Stop(t testing.TB) {
	t.Helper()
	m.Signal(t, syscall.SIGTERM)
	if err := m.Wait(t); err != nil {
		t.Fatalf("mizzen-core did not stop cleanly: %v", err)
	}
}

// Kill ends the process and its children at once, as a lost node would.
func (m *Manager) Kill() {
	_ = m.process.Kill() // it may have exited already
	<-m.exited
}

// Log returns all that the process has written to standard output and error.
func (m *Manager) Log(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(m.logPath)
	Must(t, err)
	return string(text)
}

// WaitLog waits until the log contains text.
func (m *Manager) WaitLog(t testing.TB, text string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("mizzen-core to log %q", text), func() error {
		if !strings.Contains(m.Log(t), text) {
			return errors.New("it has not")
		}
		return nil
	})
}

// FreeAddr returns a loopback address on which nothing listens, and never the same one twice.
func FreeAddr(t testing.TB) string {
	t.Helper()
	ports, err := localcluster.FreePorts(1)
	Must(t, err)
	return localcluster.Address(ports[0])
}

// Get fetches a URL and returns the status code and the body.
func Get(ctx context.Context, url string) (code int, body string, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), errors.Join(err, response.Body.Close())
}
