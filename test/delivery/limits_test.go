package delivery_test

import (
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestAPassedLimitFailsAtOnceAndNamesItsFlag(t *testing.T) {
	s := newScene(t, "--max-components=3", "--max-rendered-objects=4", "--max-rendered-bytes=20000",
		"--max-property-depth=12", "--max-template-bytes=16000")
	half := strings.Repeat("x", 11000)
	nested := strings.Repeat("{a: ", 13) + "1" + strings.Repeat("}", 13)
	for flag, components := range map[string][]v1beta1.Component{
		"--max-components":       {note("a", ""), note("b", ""), note("c", "")},
		"--max-rendered-objects": {objects("a", configMaps("a", 2)...), objects("b", configMaps("b", 2)...)},
		"--max-rendered-bytes":   {note("a", half), after(note("b", half), "a")},
		"--max-property-depth":   {component("card", "greeting", "{who: world, deep: "+nested+"}")},
		"--max-template-bytes":   {component("card", "wordy", "{who: world}")},
	} {
		s.run(flag, func(s *scene) {
			s.define("greeting", greeting("hello"))
			s.define("wordy", greeting("hello")+"// "+half+half)
			app := s.submit("app", append([]v1beta1.Component{note("innocent", "one")}, components...)...)
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.waitMessage(app, flag)
			s.equal("objects", []string{}, s.owned(app))
			s.remove(app)
		})
	}
	s.run("exactly at the limits", func(s *scene) {
		s.deliver("app", note("a", ""), note("b", ""), objects("c", configMaps("c", 2)...))
	})
}

func TestALoweredLimitDeletesNothingAndNeverBlocksDeletion(t *testing.T) {
	t.Parallel()
	for name, limits := range map[string][]string{
		"--max-components": {
			"--max-components=1", "--max-rendered-objects=1", "--max-rendered-bytes=1", "--max-property-depth=1", "--max-template-bytes=1",
		},
		"--max-decompressed-bytes": {"--max-decompressed-bytes=100"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, zstdGates)
			app := s.deliver("app", note("a", "one"), note("b", "one"))
			a, b := read(s, s.configMap("a")), read(s, s.configMap("b"))
			s.stop()
			s.start(append(limits, zstdGates)...)
			s.edit(app, note("a", "two"), note("c", "two"))
			s.waitMessage(app, name)
			s.requireUntouched(a, b)
			s.remove(app)
		})
	}
}
