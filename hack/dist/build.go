package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	programs = "./cmd/..."
	stamp    = "mizzen.dev/mizzen/internal/process/version"
)

type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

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
		platforms = append(platforms, platform{parts[1], parts[2]})
	}
	return platforms, nil
}

func (p platform) goCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch), os.Stderr
	return cmd
}

// build compiles the programs into dir.
func (r release) build(p platform, dir string) ([]entry, error) {
	ldflags := fmt.Sprintf("-s -w -X %s.Version=%s -X %[1]s.Commit=%[3]s", stamp, r.version, r.commit)
	if err := p.goCommand("build", fmt.Sprint("-trimpath=", r.trimPaths), "-ldflags", ldflags, "-o", dir+string(filepath.Separator), programs).Run(); err != nil {
		return nil, err
	}
	built, err := os.ReadDir(dir)
	var entries []entry
	for _, program := range built {
		entries = append(entries, entry{name: program.Name(), source: filepath.Join(dir, program.Name()), mode: 0o755})
	}
	return entries, err
}

var licenseName = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice)([.-](md|txt|mit|apache))?$`)

// licenses returns those of Go and of the modules that are linked in, most of which must accompany a binary.
func (p platform) licenses() ([]entry, error) {
	const format = "{{if .Standard}}go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}"
	out, err := p.goCommand("list", "-deps", "-f", format, programs).Output()
	if err != nil {
		return nil, err
	}
	var entries []entry
	seen := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		module, dir, found := strings.Cut(strings.TrimSpace(line), " ")
		if !found || seen[module] {
			continue
		}
		seen[module] = true
		files, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if !file.IsDir() && licenseName.MatchString(file.Name()) {
				entries = append(entries, entry{name: path.Join("licenses", module, file.Name()), source: filepath.Join(dir, file.Name()), mode: 0o644})
			}
		}
	}
	return entries, nil
}
