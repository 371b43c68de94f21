package main

import (
	"os"
	"strings"
	"testing"
)

// test/dist has the tests of what is built.
func TestBadInputIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	for _, tc := range []struct{ version, platforms, says string }{
		{"0.1.0", "linux/amd64", `VERSION is "0.1.0"`},
		{"v1", "linux/amd64", `VERSION is "v1"`},
		{"v0.1.0/x", "linux/amd64", `VERSION is "v0.1.0/x"`},
		{"v0.1.0+5", "linux/amd64", `cannot have the tag "v0.1.0+5"`},
		{"v0.1.0", "darwin/arm64", "the image is for Linux only"},
		{"v0.1.0", "", "PLATFORMS is empty"},
		{"v0.1.0", "linux/amd64 windows/amd64", `PLATFORMS has "windows/amd64"`},
		{"v0.1.0", "linux/amd64,linux/arm64", `PLATFORMS has "linux/amd64,linux/arm64"`},
	} {
		r := release{version: tc.version, dir: t.TempDir(), onlyImage: true}
		if err := r.write(strings.Fields(tc.platforms)); err == nil || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("the error should say %s, and is: %v", tc.says, err)
		}
		if written, err := os.ReadDir(r.dir); err != nil || len(written) > 0 {
			t.Errorf("%s: the folder holds %v (%v)", tc.says, written, err)
		}
	}
}
