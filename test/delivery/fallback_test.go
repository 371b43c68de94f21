package delivery_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestManifestsThatServerSideApplyRefusesStillApply(t *testing.T) {
	all := cases{
		"the last of a repeated env name still wins": func(s *scene) {
			s.deliver("app", component("web", "webservice", `{image: "web:1", env: [{name: MODE, value: a}, {name: MODE, value: b}]}`))
			variables := mainContainer(read(s, s.deployment("web"))).Env
			s.equal("the last variable", corev1.EnvVar{Name: "MODE", Value: "b"}, variables[len(variables)-1])
		},
	}
	for name, flaw := range map[string]string{
		"a repeated env name": `env: [{name: MODE, value: a}, {name: MODE, value: b}]`,
		"an unknown field":    `flavour: mint`,
	} {
		all[name] = func(s *scene) {
			odd := func(fields string) v1beta1.Component {
				return objects("odd", deployment("odd", fmt.Sprintf(`containers: [{name: main, %s}]`, fields)))
			}
			app := s.deliver("app", odd(flaw+`, image: "odd:1", workingDir: /old, args: [one]`))
			s.waitEvent(app, corev1.EventTypeWarning, "Fallback", "odd")
			first := s.waitImage("odd", "odd:1")
			requireQuiet := s.requireQuiet
			if len(first.ManagedFields) == 0 { // an older server keeps none for this object, so a new process asks for them by a dry run
				requireQuiet = s.settle
			}
			s.patch(s.deployment("odd"), `{"spec":{"minReadySeconds":7}}`)
			requireQuiet()

			s.release(app, odd(flaw+`, image: "odd:2", args: [one]`))
			live := s.waitImage("odd", "odd:2")
			s.equal("the removed field", "", mainContainer(live).WorkingDir)
			s.equal("someone else's field", int32(7), live.Spec.MinReadySeconds)

			env.Update(s, live, func() { mainContainer(live).Image = "stray:1" })
			s.waitImage("odd", "odd:2")
			requireQuiet()

			s.release(app, odd(`image: "odd:3"`))
			mended := mainContainer(s.waitImage("odd", "odd:3"))
			s.equal("environment once the flaw is gone", []corev1.EnvVar{}, mended.Env)
			s.equal("arguments once the flaw is gone", []string{}, mended.Args)
			s.requireKept(first)
		}
	}
	newScene(t).together(all)
}
