package main

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(data)
	}
	return files
}

func TestTheChartIsUpToDate(t *testing.T) {
	chart := t.TempDir()
	if err := os.CopyFS(chart, fstest.MapFS{"definitions/trait-retired.yaml": {}, "views/retired-view.yaml": {}}); err != nil {
		t.Fatal(err)
	}
	if err := generate(chart); err != nil {
		t.Fatal(err)
	}
	for folder := range folders {
		if diff := cmp.Diff(contents(t, filepath.Join(chart, folder)), contents(t, "../../charts/mizzen/"+folder)); diff != "" {
			t.Errorf("%s: run `make generate` (-generated +committed):\n%s", folder, diff)
		}
	}
}
