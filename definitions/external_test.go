package definitions_test

import (
	"fmt"
	"testing"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/health"
)

func TestHealthOfExternalComponents(t *testing.T) {
	const azure, vsphere = "azure-resource", "vsphere-anti-affinity"
	with := func(generation int, status, reason, rest string) string {
		return fmt.Sprintf(`{"observedGeneration": %d, "conditions": [{"observedGeneration": %[1]d, "status": %q, "reason": %q %s}]}`, generation, status, reason, rest)
	}
	defs, checker := typed(t, builtIn(t)), health.New(cueeval.NewInProcess())
	for _, c := range []struct {
		component, status string
		healthy           bool
		message           string
	}{
		{azure, `{}`, false, "Not yet seen by the controller of external resources"},
		{azure, with(1, "True", "Succeeded", ""), false, "Not yet seen by the controller of external resources"},
		{azure, with(2, "True", "Succeeded", ""), true, "Succeeded"},
		{azure, with(2, "False", "SkuNotAvailable", `, "message": "not here"`), false, "SkuNotAvailable: not here"},
		{vsphere, `{}`, false, "Not yet seen by the controller of anti-affinity groups"},
		{vsphere, with(1, "True", "Succeeded", ""), false, "Not yet seen by the controller of anti-affinity groups"},
		{vsphere, `{"observedGeneration": 2}`, true, "No group needs a module"},
		{vsphere, with(2, "True", "Succeeded", ""), true, "Succeeded"},
		{vsphere, with(2, "False", "ManagedByCAPV", ""), true, "ManagedByCAPV"},
		{vsphere, with(2, "False", "VCenterVersionIncompatible", ""), false, "VCenterVersionIncompatible"},
	} {
		got, err := checker.Component(t.Context(), healthInput(defs, c.component, `{"metadata": {"generation": 2}, "status": `+c.status+`}`))
		must(t, err)
		if got.Healthy != c.healthy || got.Message != c.message {
			t.Errorf("%s with %s: got %t, %q; want %t, %q", c.component, c.status, got.Healthy, got.Message, c.healthy, c.message)
		}
	}
}
