// Package definitions holds the built-in definitions and views: the one source for the chart, the command line and the tests.
//
// Each file under components/, traits/, policies/ and steps/ is a definition in the layout of package deffile.
// What several have in common stands once under parts/ and is pasted in, so that every template is self-contained.
package definitions

import (
	"embed"
	"fmt"
	"io/fs"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/cue/deffile"
)

//go:embed */*.cue
var sources embed.FS

var builtIn = sync.OnceValues(load)

// Objects returns the built-in definitions of every kind, ready to create in namespace.
// They belong to the caller.
func Objects(namespace string) ([]*unstructured.Unstructured, error) {
	loaded, err := builtIn()
	if err != nil {
		return nil, fmt.Errorf("loading the built-in definitions: %w", err)
	}
	objects := make([]*unstructured.Unstructured, len(loaded))
	for i, obj := range loaded {
		objects[i] = obj.DeepCopy()
		objects[i].SetNamespace(namespace)
	}
	return objects, nil
}

func sharedParts() (parts, error) {
	shared := parts{}
	return shared, eachFile("parts", func(name, src string) error {
		_, err := shared.take(name, src)
		return err
	})
}

func load() ([]*unstructured.Unstructured, error) {
	shared, err := sharedParts()
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	add := func(name, src string) error {
		assembled, err := shared.assemble(name, src)
		if err != nil {
			return err
		}
		obj, err := deffile.Parse(name, []byte(assembled))
		objects = append(objects, obj)
		return err
	}
	for _, dir := range []string{"components", "traits", "policies", "steps"} {
		if err := eachFile(dir, add); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func eachFile(dir string, do func(name, src string) error) error {
	names, err := fs.Glob(sources, dir+"/*.cue")
	if err != nil {
		return err
	}
	for _, name := range names {
		src, err := sources.ReadFile(name)
		if err != nil {
			return err
		}
		if err := do(name, string(src)); err != nil {
			return err
		}
	}
	return nil
}
