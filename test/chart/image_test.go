package chart_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"mizzen.dev/mizzen/test/testenv"
)

// With no container engine to build the image, this checks what the charts rely on.
func TestTheDockerfile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the image's binary runs on Linux only")
	}
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "Dockerfile"))
	testenv.Must(t, err)
	dockerfile := strings.ReplaceAll(string(text), "\\\n", "")
	find := func(what, pattern string) string {
		t.Helper()
		match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(dockerfile)
		if match == nil {
			t.Fatalf("the Dockerfile lacks %s", what)
		}
		return match[1]
	}
	find("a user that the kubelet can tell is not root", `^USER ([1-9]\d*)`)
	entryPoint := find("an entry point that takes flags alone", `^ENTRYPOINT \["([^"]+)"\]$`)

	image := t.TempDir()
	build := exec.Command("sh", "-c", strings.Replace(find("a build", `(CGO_ENABLED=0 .*go build .*)`), " /image/", ` "$IMAGE"/`, 1))
	build.Dir = testenv.Root()
	build.Env = append(os.Environ(), "IMAGE="+image, "TARGETOS=linux", "TARGETARCH="+runtime.GOARCH, "VERSION=v9.8.7", "COMMIT=c0ffee")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	binary, err := elf.Open(image + entryPoint)
	testenv.Must(t, err)
	defer binary.Close()
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			t.Error("the binary needs a dynamic loader, which the image lacks")
		}
	}
	out, err := exec.Command(image+entryPoint, "--version").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "v9.8.7") || !strings.Contains(string(out), "c0ffee") {
		t.Errorf("--version gives %q (%v)", out, err)
	}
}
