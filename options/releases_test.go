package options

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each file has the arguments that a release of KubeVela's chart passes by default, one on a line.
func TestTheArgumentsOfKubeVelasChartsAreAllKnown(t *testing.T) {
	paths, err := filepath.Glob("testdata/releases/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no files (%v)", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		o := New()
		if err := o.Parse(strings.Split(strings.TrimSpace(string(text)), "\n")); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		for _, warning := range o.Warnings() {
			if strings.Contains(warning, "unknown") {
				t.Errorf("%s: %s", path, warning)
			}
		}
	}
}

func TestAnUnknownGateStopsTheStartOnlyIfItIsOn(t *testing.T) {
	o := New()
	if err := o.Parse([]string{"--feature-gates=Novelty=true", "--feature-gates=Novelty=false"}); err != nil || !strings.Contains(fmt.Sprint(o.Warnings()), "Novelty is unknown") {
		t.Errorf("off, it gives %v and the warnings %q", err, o.Warnings())
	}
	if err := New().Parse([]string{"--feature-gates=Novelty=true"}); err == nil || !strings.Contains(err.Error(), `no gate "Novelty"`) {
		t.Errorf("on, it gives %v", err)
	}
}
