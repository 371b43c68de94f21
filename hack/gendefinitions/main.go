// Command gendefinitions writes the built-in definitions and views into the chart. Run it from the repository's root.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/definitions"
)

const banner = "# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.\n"

func main() {
	chart := flag.String("chart", "charts/mizzen", "The chart, whose folders definitions and views are filled. Their other YAML files are removed.")
	flag.Parse()
	if err := generate(*chart); err != nil {
		fmt.Fprintln(os.Stderr, "gendefinitions:", err)
		os.Exit(1)
	}
}

// folders lie outside the chart's templates/, where Helm reads them as data.
var folders = map[string]func(namespace string) ([]*unstructured.Unstructured, error){
	"definitions": definitions.Objects,
	"views":       definitions.Views,
}

func generate(chart string) error {
	for folder, load := range folders {
		objects, err := load("")
		if err != nil {
			return err
		}
		if err := fill(filepath.Join(chart, folder), objects); err != nil {
			return err
		}
	}
	return nil
}

func fileName(obj *unstructured.Unstructured) string {
	if kind, isDefinition := strings.CutSuffix(obj.GetKind(), "Definition"); isDefinition {
		return strings.ToLower(kind) + "-" + obj.GetName() + ".yaml"
	}
	return obj.GetName() + ".yaml"
}

func fill(dir string, objects []*unstructured.Unstructured) error {
	files := map[string]string{}
	for _, obj := range objects {
		text, err := yaml.Marshal(obj.Object)
		if err != nil {
			return err
		}
		files[fileName(obj)] = banner + string(text)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".yaml" && files[name] == "" {
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
