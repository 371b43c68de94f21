package limits

import (
	"strings"
	"testing"
)

func TestEachLimitIsInclusiveAndNamesItsFlag(t *testing.T) {
	l := Limits{Components: 2, Steps: 3, RenderedObjects: 4, RenderedBytes: 5}
	for flag, check := range map[string]func(over int) error{
		"--max-components":       func(over int) error { return l.CheckComponents(2 + over) },
		"--max-steps":            func(over int) error { return l.CheckSteps(3 + over) },
		"--max-rendered-objects": func(over int) error { return l.CheckRendered(Size{Objects: 4 + over}) },
		"--max-rendered-bytes":   func(over int) error { return l.CheckRendered(Size{Bytes: int64(5 + over)}) },
	} {
		if at, over := check(0), check(1); at != nil || over == nil || !strings.Contains(over.Error(), flag) {
			t.Errorf("%s: got %v at the limit, and %v over it", flag, at, over)
		}
	}
}
