package delivery_test

import (
	"fmt"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func TestFortyLayersThatEachDependOnBothBeforeFinish(t *testing.T) {
	s := newScene(t)
	var components []v1beta1.Component
	var below []string
	for layer := range 40 {
		names := []string{fmt.Sprintf("left-%d", layer), fmt.Sprintf("right-%d", layer)}
		components = append(components, after(note(names[0], ""), below...), after(note(names[1], ""), below...))
		below = names
	}
	app := s.deliver("app", components...)
	s.equal("objects", 80, len(s.owned(app)))
}

func TestBytesWrittenGrowLinearlyWithComponents(t *testing.T) {
	s := newScene(t, "--kube-api-qps=1000", "--kube-api-burst=1000")
	written := func(count int) (bytes int) {
		components := make([]v1beta1.Component, count)
		for i := range components {
			components[i] = note(fmt.Sprintf("n%d-%d", count, i), "text")
		}
		requests := s.record()
		app := s.submit(fmt.Sprintf("app-%d", count), components...)
		// Each wait has its own patience, and a thousand objects take longer than one on a busy machine.
		for i := 0; i < count; i += 100 {
			s.waitText(components[i].Name, "text")
		}
		s.waitPhase(app, v1beta1.PhaseRunning)
		s.settle()
		for _, request := range requests().Filter(testenv.Request.IsWrite) {
			bytes += len(request.Body)
		}
		s.delete(app) // every later manager would load it
		for i := 0; i < count; i += 100 {
			env.WaitGone(s, s.configMap(components[i].Name))
		}
		s.waitRemoved(app)
		return bytes
	}
	count := testenv.Sized(20, 100)
	few, many := written(count), written(10*count)
	t.Logf("%d components wrote %d bytes, and ten times as many wrote %d: %.1f times", count, few, many, float64(many)/float64(few))
	if few == 0 || many > 15*few {
		t.Error("that is more than 15 times")
	}
}
