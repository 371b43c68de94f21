package delivery_test

import (
	"fmt"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

const resourceUpdate = "resource-update"

func frozenNote(data string) v1beta1.Component {
	return objects("note", fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, immutable: true, data: %s}`, data))
}

func TestPolicyResourceUpdate(t *testing.T) {
	s := newScene(t)
	s.run("replace", func(s *scene) {
		app := s.deliverUnder(ruleFor(resourceUpdate, "note", "strategy: {op: replace}"), note("note", "one"), note("other", "one"))
		replaced, patched := s.configMap("note"), s.configMap("other")
		s.patch(replaced, `{"metadata":{"finalizers":["example.com/hold"]},"data":{"foreign":"key"}}`)
		s.patch(patched, `{"data":{"foreign":"key"}}`)
		s.release(app, note("note", "two"), note("other", "two"))
		s.requireKept(replaced)
		s.equal("the replaced data", map[string]string{"text": "two"}, read(s, s.configMap("note")).Data)
		s.equal("its finalizers", []string{"example.com/hold"}, read(s, s.configMap("note")).Finalizers)
		s.equal("the patched data", map[string]string{"text": "two", "foreign": "key"}, read(s, patched).Data)
	})
	recreate := ruleFor(resourceUpdate, "note", "strategy: {recreateFields: [data]}")
	s.run("recreateFields", func(s *scene) {
		app := s.deliverUnder(recreate, frozenNote(`{text: one, more: one}`))
		first := read(s, s.configMap("note"))
		s.release(app, frozenNote(`{text: one, more: one}`), note("other", ""))
		s.equal("the object was written", "app-v2", read(s, s.configMap("note")).Labels[oam.LabelAppRevision])
		s.requireKept(first)

		s.release(app, frozenNote(`{text: two, more: one}`))
		s.equal("text", "two", s.text("note"))
		s.waitEvent(app, "Normal", "Recreated", "ConfigMap", "a change of data")
		s.release(app, frozenNote(`{text: two}`))
		s.equal("data after a key was dropped", map[string]string{"text": "two"}, read(s, s.configMap("note")).Data)
	})
	s.run("a faulty successor costs no object", func(s *scene) {
		app := s.deliverUnder(recreate, frozenNote(`{text: one}`))
		first := read(s, s.configMap("note"))
		s.edit(app, frozenNote(`{"not a key": two}`))
		s.waitMessage(app, "not a key")
		s.requireUntouched(first)
	})
	s.run("a finalizer is waited for", func(s *scene) {
		app := s.deliverUnder(recreate, frozenNote(`{text: one}`))
		s.patch(s.configMap("note"), `{"metadata":{"finalizers":["example.com/hold"]}}`)
		s.edit(app, frozenNote(`{text: two}`))
		s.waitMessage(app, "will be created again once it has gone")
		s.patch(s.configMap("note"), `{"metadata":{"finalizers":null}}`)
		s.waitRunning(app)
		s.equal("text", "two", s.text("note"))
	})
	s.run("the server's defaults are no difference", func(s *scene) {
		pod := func(image string) v1beta1.Component {
			return objects("web", deployment("web", `containers: [{name: web, image: "`+image+`", resources: {limits: {cpu: "0.1"}}}]`))
		}
		app := s.deliverUnder(ruleFor(resourceUpdate, "web", "strategy: {recreateFields: [spec.template, spec.selector]}"), pod("web:1"))
		first := read(s, s.deployment("web"))
		s.release(app, pod("web:1"), note("other", ""))
		s.requireKept(first)
		s.release(app, pod("web:2"))
		s.equal("recreated", true, s.waitImage("web", "web:2").UID != first.UID)
	})
	s.run("without a rule, an immutable field is named in one line", func(s *scene) {
		app := s.deliver("app", objects("web", deployment("web", oneContainer)))
		s.edit(app, objects("web", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {
		selector: {matchLabels: {app: other}}, template: {metadata: {labels: {app: other}}, spec: {`+oneContainer+`}}}}`))
		s.waitMessage(app, "Deployment", "spec.selector is immutable", "recreateFields")
		if message := stepOf(app, "web").Message; len(message) > 300 {
			s.Errorf("the message has %d bytes: %s", len(message), message)
		}
	})
}

func TestPolicyReplaceByDefault(t *testing.T) {
	s := newScene(t, "--feature-gates=ApplyResourceByReplace=true")
	components := func(image string) []v1beta1.Component {
		return []v1beta1.Component{web("web", image, trait("scaler", `{replicas: 2}`), trait("cpuscaler", `{}`)), note("note", image)}
	}
	app := s.deliverUnder(ruleFor(resourceUpdate, "note", "strategy: {op: patch}"), components("web:1")...)
	const mark = `{"metadata":{"labels":{"foreign":"label"}}}`
	s.patch(s.deployment("web"), mark)
	s.patch(s.service("web"), mark)
	s.patch(s.configMap("note"), mark)
	s.scale("web", 9, "kube-controller-manager")
	s.release(app, components("web:2")...)
	s.equal("the foreign label of a Deployment, a Service, and where a rule says patch", []string{"", "label", "label"}, []string{
		s.waitImage("web", "web:2").Labels["foreign"], read(s, s.service("web")).Labels["foreign"], read(s, s.configMap("note")).Labels["foreign"]})
	s.equal("an autoscaler's replicas", 9, s.replicas("web"))
	s.requireQuiet()
}
