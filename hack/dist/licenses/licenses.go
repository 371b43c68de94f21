// Package licenses finds the licences of what a program links in, most of which must accompany it.
package licenses

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// File is one licence or notice.
type File struct {
	// Name is licenses/MODULE/FILE, and Source is where the file is on this machine.
	Name, Source string
}

var fileName = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice)([.-](md|txt|mit|apache))?$`)

// Of returns those of Go and of each module that the programs import on a platform.
func Of(programs, goos, goarch string) ([]File, error) {
	const format = "{{if .Standard}}go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}"
	list := exec.Command("go", "list", "-deps", "-f", format, programs)
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("listing what %s imports: %w", programs, err)
	}
	var found []File
	seen := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		module, dir, isModule := strings.Cut(strings.TrimSpace(line), " ")
		if !isModule || seen[module] {
			continue
		}
		seen[module] = true
		files, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if !file.IsDir() && fileName.MatchString(file.Name()) {
				found = append(found, File{Name: path.Join("licenses", module, file.Name()), Source: filepath.Join(dir, file.Name())})
			}
		}
	}
	return found, nil
}
