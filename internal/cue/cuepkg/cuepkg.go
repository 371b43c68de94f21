// Package cuepkg holds the CUE of the vela/... packages that templates import.
//
// A package only declares its functions: each is a struct that names itself in #provider and #do, takes
// $params and is given $returns. Package steps has the Go that answers them.
package cuepkg

import (
	"embed"
	"strings"
)

// Prefix starts the import path of every built-in package.
const Prefix = "vela/"

//go:embed render/*.cue step/*/*.cue
var files embed.FS

// Render returns the source of a package as components, traits and policies see it.
// Workflow steps find other packages under the same paths.
func Render(importPath string) (source string, ok bool) {
	name, ok := strings.CutPrefix(importPath, Prefix)
	if !ok {
		return "", false
	}
	data, err := files.ReadFile("render/" + name + ".cue")
	return string(data), err == nil
}

// Step returns the files of a package as workflow steps see it, by name, or nil.
func Step(importPath string) map[string]string {
	name, ok := strings.CutPrefix(importPath, Prefix)
	entries, err := files.ReadDir("step/" + name)
	if !ok || err != nil {
		return nil
	}
	sources := map[string]string{}
	for _, entry := range entries {
		data, _ := files.ReadFile("step/" + name + "/" + entry.Name()) // it has just been listed
		sources[entry.Name()] = string(data)
	}
	return sources
}
