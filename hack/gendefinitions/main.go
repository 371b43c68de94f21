// Command gendefinitions writes the built-in definitions into the chart. Run it from the repository's root.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/definitions"
)

const banner = "# Generated from definitions/ by hack/gendefinitions. DO NOT EDIT.\n"

func main() {
	dir := flag.String("dir", "charts/mizzen/definitions", "The folder to fill. Its other YAML files are removed.")
	flag.Parse()
	if err := generate(*dir); err != nil {
		fmt.Fprintln(os.Stderr, "gendefinitions:", err)
		os.Exit(1)
	}
}

// manifests returns the chart's files by name. They lie outside templates/, where Helm reads them as data.
func manifests() (map[string]string, error) {
	objects, err := definitions.Objects("")
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, obj := range objects {
		text, err := yaml.Marshal(obj.Object)
		if err != nil {
			return nil, err
		}
		kind := strings.ToLower(strings.TrimSuffix(obj.GetKind(), "Definition"))
		files[kind+"-"+obj.GetName()+".yaml"] = banner + string(text)
	}
	return files, nil
}

func generate(dir string) error {
	files, err := manifests()
	if err != nil {
		return err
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
