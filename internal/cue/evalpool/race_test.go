//go:build race

package evalpool

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAChildReportsItsRacesWhereItsParentDoes(t *testing.T) {
	prefix := t.TempDir() + "/race"
	t.Setenv("GORACE", "log_path="+prefix)
	report, err := os.ReadFile(fmt.Sprintf("%s.%d", prefix, pidOf(t, newPool(t, nil), "race")))
	if err != nil || !strings.Contains(string(report), "DATA RACE") {
		t.Errorf("the child's report is %q (%v)", report, err)
	}
}
