// Package dist_test installs Mizzen in the two ways that a user has, and uses nothing of the checkout afterwards.
package dist_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"mizzen.dev/mizzen/test/testenv"
)

const number, version = "0.98.7", "v0.98.7"

// run returns a program's standard output, and ends the test if it fails.
func run(t *testing.T, dir string, variables []string, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, slices.Concat(testenv.Environ(), variables), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elements...))
	testenv.Must(t, err)
	return string(content)
}

func TestTheFilesOfARelease(t *testing.T) {
	dist, home := t.TempDir(), t.TempDir()
	// The empty MAKEFLAGS keeps out what `make test` was given.
	run(t, testenv.Root(), []string{"MAKEFLAGS="}, "make", "dist",
		"DIST="+dist, "VERSION="+version, "COMMIT=c0ffee", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH,
		"ARGS=-trimpath=false") // or everything is compiled anew

	top, chart := fmt.Sprintf("mizzen-%s-%s-%s", number, runtime.GOOS, runtime.GOARCH), "mizzen-"+number+".tgz"
	files := []string{chart, top + ".tar.gz"}
	if image := "mizzen-" + number + "-image.tar"; runtime.GOOS == "linux" {
		files = append(files, image)
		t.Run("the image is the Dockerfile's", func(t *testing.T) { checkImage(t, filepath.Join(dist, image), "c0ffee") })
	}
	var checksums string
	for _, name := range files {
		checksums += fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, dist, name))), name)
	}
	if diff := cmp.Diff(checksums, read(t, dist, "checksums.txt")); diff != "" {
		t.Errorf("checksums.txt (-want +got):\n%s", diff)
	}
	packaged, err := loader.Load(filepath.Join(dist, chart))
	testenv.Must(t, err)
	if m := packaged.Metadata; m.Version != number || m.AppVersion != version {
		t.Errorf("the chart is %s, of the image %s", m.Version, m.AppVersion)
	}

	run(t, home, nil, "tar", "-xzf", filepath.Join(dist, top+".tar.gz"))
	unpacked := filepath.Join(home, top)
	for _, name := range []string{"LICENSE", "licenses/cuelang.org/go/LICENSE", "docs/installing.md", "contrib/flux/health-check.yaml"} {
		if read(t, unpacked, name) == "" {
			t.Errorf("%s is empty", name)
		}
	}
	installation{programs: unpacked, chart: filepath.Join(dist, chart), examples: filepath.Join(unpacked, "examples"), commit: "c0ffee"}.check(t)
}

// cloneFolder returns an empty folder that is the same for each run in this checkout, because Go's build cache is keyed by path.
func cloneFolder(t *testing.T) string {
	t.Helper()
	cache := os.Getenv("MIZZEN_CACHE")
	if cache == "" {
		base, err := os.UserCacheDir()
		testenv.Must(t, err)
		cache = filepath.Join(base, "mizzen")
	}
	folder := filepath.Join(cache, fmt.Sprintf("clone-%.6x", sha256.Sum256([]byte(testenv.Root()))))
	testenv.Must(t, os.RemoveAll(folder)) // a run that was killed has left it
	testenv.Must(t, os.MkdirAll(folder, 0o700))
	t.Cleanup(func() { testenv.Must(t, os.RemoveAll(folder)) })
	return folder
}

// A clone has what is committed, and none of the checkout's other changes.
func TestGoInstallFromAClone(t *testing.T) {
	if _, err := os.Stat(filepath.Join(testenv.Root(), ".git")); err != nil {
		t.Skip("the sources are not in a git repository")
	}
	clone, programs := cloneFolder(t), t.TempDir()
	run(t, clone, nil, "git", "clone", "--quiet", "--depth=1", "--no-tags", "file://"+testenv.Root(), ".")
	run(t, clone, nil, "git", "update-ref", "refs/tags/"+version, "HEAD")
	// Our packages are compiled again for this folder, which is quicker without optimisation and debug information.
	run(t, clone, []string{"GOBIN=" + programs, "CGO_ENABLED=0"},
		"go", "install", "-buildvcs=true", "-gcflags=mizzen.dev/...=-N -l -dwarf=false", "-ldflags=-s -w", "./cmd/...")
	commit := run(t, clone, nil, "git", "rev-parse", "HEAD")[:12]
	installation{programs: programs, chart: filepath.Join(clone, "charts", "mizzen"), examples: filepath.Join(clone, "examples"), commit: commit}.check(t)
}
