package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

const (
	allPrograms = "./cmd/..."
	stamp       = "mizzen.dev/mizzen/internal/process/version"
)

type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

func (p platform) hasImage() bool { return p.os == "linux" }

func parsePlatforms(names []string) ([]platform, error) {
	if len(names) == 0 {
		return nil, errors.New("PLATFORMS is empty; use pairs such as linux/amd64, separated by spaces")
	}
	var platforms []platform
	for _, name := range names {
		parts := regexp.MustCompile(`^(linux|darwin)/([a-z0-9]+)$`).FindStringSubmatch(name)
		if parts == nil {
			return nil, fmt.Errorf("PLATFORMS has %q; use linux/ARCH or darwin/ARCH, separated by spaces", name)
		}
		if p := (platform{parts[1], parts[2]}); !slices.Contains(platforms, p) {
			platforms = append(platforms, p)
		}
	}
	return platforms, nil
}

// build compiles the programs into dir. With the same flags as the Dockerfile, it gives the same bytes.
func (r release) build(p platform, programs, dir string) error {
	ldflags := fmt.Sprintf("-s -w -X %s.Version=%s -X %[1]s.Commit=%[3]s", stamp, r.version, r.commit)
	cmd := exec.Command("go", "build", fmt.Sprint("-trimpath=", r.trimPaths), "-buildvcs=false", "-ldflags", ldflags, "-o", dir+string(filepath.Separator), programs)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch), os.Stderr
	return cmd.Run()
}
