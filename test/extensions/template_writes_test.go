package extensions_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	hooks "mizzen.dev/mizzen/api/hooks/v1alpha1"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// writer returns an Application with a trait that makes a kube call. _target names the ConfigMap "written".
func (s *hookScene) writer(call string) *v1beta1.Application {
	s.create(&v1beta1.TraitDefinition{ObjectMeta: s.meta("writer"), Spec: v1beta1.TraitDefinitionSpec{Schematic: &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{
		Template: `import "vela/kube"
_target: {apiVersion: "v1", kind: "ConfigMap", metadata: {name: "written", namespace: context.namespace}}
` + call,
	}}}})
	app := s.note("app", "one")
	app.Spec.Components[0].Traits = []v1beta1.Trait{{Type: "writer"}}
	return app
}

func TestHooksSeeWhatTemplatesWrite(t *testing.T) {
	const (
		readsKey = `key: kube.#Get & {$params: resource: {apiVersion: "v1", kind: "Secret", metadata: {name: "key", namespace: context.namespace}}}`
		applies  = `write: kube.#Apply & {$params: resource: _target & {data: text: "new"}}`
		patches  = `write: kube.#Patch & {$params: {resource: _target, patch: {type: "merge", data: data: text: "new"}}}`
	)
	env.StartManager(t, env.Config, append(plainFlags, "--max-workflow-step-error-retry-times=0")...)
	mutated := func(call string) func(*hookScene) {
		return func(s *hookScene) {
			s.create(&corev1.ConfigMap{ObjectMeta: s.meta("written"), Data: data{"other": "kept"}})
			s.register(s.extension("e", handler("h", mutate)))
			s.answer("h.e", patching(hooks.JSONMergePatch, `{"data": {"added": "by a hook"}}`))
			s.run(s.writer(call))
			s.expect("what is written", s.data("written"), data{"added": "by a hook", "other": "kept", "text": "new"})
			s.expectIn("the request", s.heard("h.e")[0].body, `"cluster":"local","component":"app"`, `"text":"new"`, `"name":"written"`)
		}
	}
	together(t, newHookScene, map[string]func(*hookScene){
		"an apply is mutated": mutated(applies),
		"a patch is mutated":  mutated(patches),
		"the hash of what the hooks saw is keyed once a Secret was read": func(s *hookScene) {
			s.create(&corev1.Secret{ObjectMeta: s.meta("key")})
			s.register(s.extension("e", handler("h", validate)))
			s.run(s.writer(readsKey))
			delivered := &corev1.ConfigMap{ObjectMeta: s.meta("app")}
			env.WaitFor(s, delivered, "its delivery", func() bool { return true })
			s.expect("the hash is keyed", encryption.KeyID(delivered.Annotations["mizzen.dev/reviewed"]) != "", true)
		},
		"a refused object is not written": func(s *hookScene) {
			s.register(s.extension("e", handler("h", validate)))
			s.answer("h.e", failure("not that"))
			app := s.writer(applies)
			s.create(app)
			s.waitFailed(app)
			s.waitHooks(app, rejected, "not that")
			s.expect("what is written", s.data("written"), data{})
		},
		"after a Secret was read, an outage is still a wait, and a refusal quotes nothing": func(s *hookScene) {
			s.create(&corev1.Secret{ObjectMeta: s.meta("key"), StringData: data{"key": "hunter2"}})
			s.register(s.extension("e", handler("h", validate)))
			s.answer("h.e", broken)
			app := s.writer(readsKey + "\n" + applies)
			s.create(app)
			s.waitHooks(app, unavailable, "")
			s.expect("what is written", s.data("written"), data{})
			s.answer("h.e", failure("hunter2 is weak"))
			s.waitFailed(app)
			s.waitHooks(app, rejected, "withheld")
			s.expect("status has the value", strings.Contains(s.json(app.Status), "hunter2"), false)
		},
	})
}
