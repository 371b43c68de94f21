package delivery_test

import (
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestHistoryWithoutAdmission(t *testing.T) {
	s := newScene(t)
	key := func(value string) v1beta1.Component {
		return objects("key", secret("key", "stringData: {key: "+value+"}"))
	}
	app := s.deliver("app", note("note", "one"), key("hunter2"))
	s.release(app, note("note", "two"), key("hunter3"))
	s.mizzen("rollback", "app").exits(0)
	s.waitText("note", "one")
	s.waitRunning(app)
	s.mizzen("history", "app", "--diff").exits(0).omits("hunter").
		prints(`Z +2 +unknown \(unverified\) +edited$`, `Z +1 +\S+ \(unverified\) +rolled back to app-v1$`, `^--- app-v1\n\+\+\+ app-v2$`, `^- +text: one\n\+ +text: two$`)
	s.mizzen("history", "app", "-o", "json").exits(0).prints(`"verb": "RolledBack"`).omits(`"verified"`)
}

func TestSeveralApplicationsAtOnce(t *testing.T) {
	s := newScene(t)
	gated := func(name, text string) *v1beta1.Application {
		app := withWorkflow(s.app(name, note(name, text)), `{steps: [{name: gate, type: suspend}, {name: all, type: deploy, properties: {policies: []}}]}`)
		app.Labels["train"] = name[:1]
		return app
	}
	apps := []*v1beta1.Application{gated("a1", "one"), gated("a2", "one"), gated("b", "one")}
	for _, app := range apps {
		s.create(app)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
	}
	s.mizzen("status", "-l", "train=a", "--wait", "--timeout", "1ms").exits(2).prints(`^a2 +suspended`).omits(`^b `)
	waiting := s.mizzen("status", "-l", "train=a", "--wait").awaits("a2 is suspended")
	s.mizzen("workflow", "resume", "-l", "train=a").exits(0).prints("/a1 resumed", "/a2 resumed").omits("/b ")
	waiting.exits(0).prints(`^a1 +ready`, `^a2 +ready`)

	s.edit(apps[1], note("a2", "two"))
	s.waitPhase(apps[1], v1beta1.PhaseWorkflowSuspending)
	s.mizzen("rollback", "-l", "train=a", "--now").exits(1).complains(`cannot roll back "a1"`).prints("/a2 rolled back to a2-v1")
	s.mizzen("status", "-l", "train=a", "--wait").exits(1).complains("a2 is terminated")

	s.mizzen("rollback", "-l", "train=c").exits(1).complains("no Application in namespace .* has the labels train=c")
	s.mizzen("workflow", "terminate", "-l", "").exits(1).complains("-l is empty")
	s.mizzen("workflow", "terminate", "b", "-l", "train=a").exits(1).complains("either an Application or -l")
}
