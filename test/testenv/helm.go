package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Helm returns the path of the program that HELM names, or else of the one that hack/tool.sh builds.
func Helm(t testing.TB) string {
	t.Helper()
	path, err := helmBinary()
	Must(t, err)
	return path
}

var helmBinary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("HELM"); path != "" {
		return path, nil
	}
	tool := exec.Command(filepath.Join(Root(), "hack", "tool.sh"), "helm")
	tool.Stderr = os.Stderr
	path, err := tool.Output()
	return strings.TrimSpace(string(path)), err
})
