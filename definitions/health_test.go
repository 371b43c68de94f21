package definitions_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cueeval"
	"mizzen.dev/mizzen/internal/health"
)

func healthInput(defs *v1beta1.Definitions, typ, workload string) health.Input {
	return health.Input{
		Definitions: defs,
		Component:   v1beta1.Component{Name: "web", Type: typ},
		Objects:     []health.Object{{JSON: json.RawMessage(workload)}},
	}
}

func TestDeploymentHealth(t *testing.T) {
	status := func(observed, total, updated, ready int) string {
		return fmt.Sprintf(`,"status":{"observedGeneration":%d,"replicas":%d,"updatedReplicas":%d,"readyReplicas":%d}`, observed, total, updated, ready)
	}
	defs, checker := typed(t, builtIn(t)), health.New(cueeval.NewInProcess())
	for name, tc := range map[string]struct {
		wanted  int
		status  string
		healthy bool
		message string
	}{
		"no status yet":              {2, ``, false, "Ready:0/2"},
		"an empty status":            {2, `,"status":{}`, false, "Ready:0/2"},
		"none ready":                 {2, `,"status":{"observedGeneration":5,"replicas":2,"updatedReplicas":2}`, false, "Ready:0/2"},
		"some ready":                 {2, status(5, 2, 2, 1), false, "Ready:1/2"},
		"all ready":                  {2, status(5, 2, 2, 2), true, "Ready:2/2"},
		"an edit not yet seen":       {2, status(4, 2, 2, 2), false, "Ready:2/2"},
		"only old pods":              {2, status(5, 2, 0, 2), false, "Ready:2/2"},
		"an old pod among the ready": {2, status(5, 3, 2, 2), false, "Ready:2/2"},
		"scaled to zero":             {0, `,"status":{"observedGeneration":5}`, true, "Ready:0/0"},
		"zero, not yet seen":         {0, `,"status":{}`, false, "Ready:0/0"},
	} {
		for _, typ := range []string{"webservice", "worker"} {
			workload := fmt.Sprintf(`{"metadata":{"generation":5},"spec":{"replicas":%d}%s}`, tc.wanted, tc.status)
			got, err := checker.Component(t.Context(), healthInput(defs, typ, workload))
			if err != nil || got.Healthy != tc.healthy || got.Message != tc.message {
				t.Errorf("%s, %s: got %t, %q, %v; want %t, %q", typ, name, got.Healthy, got.Message, err, tc.healthy, tc.message)
			}
		}
	}
}

func TestOnlyWebserviceCanWaiveItsHealthCheck(t *testing.T) {
	const waived = `{"metadata":{"generation":1,"annotations":{"app.oam.dev/disable-health-check":"true"}},"spec":{"replicas":1}}`
	for typ, want := range map[string]bool{"webservice": true, "worker": false} {
		got, err := health.New(cueeval.NewInProcess()).Component(t.Context(), healthInput(typed(t, builtIn(t)), typ, waived))
		if err != nil || got.Healthy != want {
			t.Errorf("%s: got %+v, %v", typ, got, err)
		}
	}
}
