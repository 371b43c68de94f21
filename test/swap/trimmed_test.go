package swap_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestVelaCoreTakesOverRunsWhoseHistoryWasTrimmed(t *testing.T) {
	s, velaCore := newKubeVelaSite(t, false)
	s.setUp()
	mizzen := s.startMizzen()
	component := func(name, definition, key string, version int) v1beta1.Component {
		return v1beta1.Component{Name: name, Type: definition, Properties: &runtime.RawExtension{Raw: fmt.Appendf(nil, `{%q: "v%d"}`, key, version)}}
	}
	app := in(slow, application("stuck"))
	app.Spec.Components = []v1beta1.Component{component("note", "note", "text", 1)}
	s.create(app)
	s.waitPhase(app, v1beta1.PhaseRunning)
	for version := 2; version <= 8; version++ {
		s.env.Update(s, app, func() {
			app.Spec.Components = []v1beta1.Component{component("note", "note", "text", version), component("web", "webservice", "image", version)}
			if version == 2 {
				app.Spec.Components = append(app.Spec.Components, component("once", "note", "text", version))
			}
		})
		s.waitPhase(app, v1beta1.PhaseRunningWorkflow)
	}
	s.settle(mizzen)
	before := s.stored()
	var want []string
	for _, run := range []int{1, 2, 6, 7, 8} {
		want = append(want, fmt.Sprintf("ApplicationRevision slow/stuck-v%d", run), fmt.Sprintf("ResourceTracker stuck-v%d-slow", run))
	}
	slices.Sort(want)
	s.equal("the records", want, slices.Sorted(maps.Keys(before.view(isRecord, uidOf))))

	next := s.rollOver(mizzen, velaCore)
	s.settle(next)
	s.equal("the objects' UIDs", before.workloads(uidOf), s.stored().workloads(uidOf))
	s.prompt = append(s.prompt, slow)
	s.waitPhase(app, v1beta1.PhaseRunning)
	s.env.WaitGone(s, in(slow, configMap("once")))
	s.delete(app)
	s.env.WaitGone(s, app, in(slow, configMap("note")), in(slow, deployment("web")))
}
