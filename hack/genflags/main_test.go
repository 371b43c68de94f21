package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheCommittedPageIsCurrent(t *testing.T) {
	committed, err := os.ReadFile(filepath.Join("..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(committed), page()); diff != "" {
		t.Errorf("%s is stale; run make generate (-committed +generated):\n%s", path, diff)
	}
}
