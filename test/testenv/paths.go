package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Root returns the top folder of the checkout.
func Root() string { return root() }

var root = sync.OnceValue(func() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("tests must run inside the checkout")
})

// Shared returns a path in the reference folder beside the checkout, and skips the test if it is absent.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.Join(elements...))
	if _, err := os.Stat(path); os.IsNotExist(err) {
		t.Skipf("the reference data %s is absent", path)
	}
	return path
}

func controlPlaneAssets() (string, error) {
	build := exec.Command(filepath.Join(Root(), "hack", "controlplane", "build.sh"))
	build.Stderr = os.Stderr
	out, err := build.Output()
	if err != nil {
		return "", fmt.Errorf("building the control plane: %w", err)
	}
	return filepath.Abs(strings.TrimSpace(string(out)))
}

// givenCore returns the path of the binary that MIZZEN_CORE names, or "".
func givenCore() string {
	path := os.Getenv("MIZZEN_CORE")
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(Root(), path)
}

func findOrBuildCore(dir string) (string, error) {
	if path := givenCore(); path != "" {
		return path, nil
	}
	path := filepath.Join(dir, "mizzen-core")
	// A test binary knows no git revision, and tests compare the two versions.
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/mizzen-core")
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building mizzen-core: %w\n%s", err, out)
	}
	return path, nil
}

// tail returns the last lines of a log file.
func tail(path string, count int) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(string(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// Programs returns the folder of the control plane's programs, and a mizzen-core, to a test that starts them itself.
func Programs(t testing.TB) (assets, core string) {
	t.Helper()
	assets, err := controlPlaneAssets()
	Must(t, err)
	core, err = findOrBuildCore(t.TempDir())
	Must(t, err)
	return assets, core
}
