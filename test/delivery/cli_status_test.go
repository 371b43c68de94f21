package delivery_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/test/testenv"
)

func TestCLIStatus(t *testing.T) {
	s := newScene(t)
	s.run("the tree shows the cause of a wait, and a watch follows it to the end", func(s *scene) {
		app := s.submit("app", web("web", "web:typo", trait("cpuscaler", `{max: 3}`)), after(note("later", ""), "web"))
		s.failToPull("web", "web:typo")
		s.waitMessage(app, "ImagePullBackOff")
		s.mizzen("status", "app").exits(0).omits(`\x1b`).prints(
			`\AApplication \S+/app: progressing - component "web" is not healthy: .*pod web-pod: ImagePullBackOff`,
			`^│  └─ later \(apply-component\): pending - Pending on DependsOn: web$`,
			`^   ├─ web \(webservice\)\n   │  └─ cluster local, namespace \S+: unhealthy.*\n   │     ├─ Deployment/web$`,
			`HorizontalPodAutoscaler/web - from trait cpuscaler$`, `later \(k8s-objects\): not delivered$`)
		s.mizzen("status", "app", "--wait", "--timeout=1ms").exits(2).complains(`^error: still progressing after 1ms: .*ImagePullBackOff`)

		watching := s.mizzen("status", "app", "--watch", "--wait").awaits("progressing")
		s.waitRunning(app)
		watching.exits(0).prints(`^Application \S+/app: ready$`, `ConfigMap/later$`)

		var status inspect.Status
		s.must(json.Unmarshal([]byte(s.mizzen("status", "app/app", "-o", "json").exits(0).stdout.String()), &status))
		s.equal("the state", inspect.Ready, status.State)
		s.equal("the last object", "later", status.Components[1].Placements[0].Objects[0].Name)

		watching = s.mizzen("status", "app", "-w", "-o", "yaml").awaits("^state: ready$")
		s.remove(app)
		watching.exits(0).complains("was deleted")
	})
	s.run("after a definition is mended, it says how a failed run gets it", func(s *scene) {
		s.define("greeting", strings.Replace(greeting("hello"), "parameter.who", "nobody", 1))
		app := s.submit("app", greet("you"))
		s.mizzen("status", "app", "--wait").exits(1).omits("Warnings")
		s.define("greeting", greeting("hello"))
		s.mizzen("workflow", "restart", "app").exits(0)
		s.mizzen("status", "app", "--wait").exits(1).prints(`"nobody" not found`, `old definitions again; .* app.oam.dev/autoUpdate=true$`)
		s.annotate(app, oam.AnnotationAutoUpdate, "true")
		s.mizzen("status", "app", "--wait").exits(0).omits("Warnings")
		s.equal("the text", "hello you", s.text("card"))
	})
	s.run("a wait fails with the cause", func(s *scene) {
		s.submit("cycle", after(note("a", ""), "b"), after(note("b", ""), "a"))
		s.submit("typo", component("web", "webservce", `{}`))
		typo := s.mizzen("status", "typo", "--wait")
		s.mizzen("status", "cycle", "--wait").exits(1).complains(`^error: failed: .*cycle: `).prints(`Workflow: failed`)
		typo.exits(1).complains(`^error: invalid: .*"webservce" not found`)
		s.mizzen("status", "cycel").exits(1).complains(`no Application "cycel".*did you mean "cycle"`)
	})
	s.run("a wait does not pass edits that a publishVersion holds back", func(s *scene) {
		app := s.app("app", note("note", "one"))
		app.Annotations[oam.AnnotationPublishVersion] = "first"
		s.edit(s.deliverApp(app), note("note", "two"))
		s.mizzen("status", "app", "--wait").exits(1).complains(`unpublished: the spec has changed since publishVersion "first"`)
		s.annotate(app, oam.AnnotationPublishVersion, "second")
		s.mizzen("status", "app", "--wait").exits(0).prints(`Revision app-v2 \(publishVersion second\)`)
	})
	s.run("it is enough to be allowed to get the Application", func(s *scene) {
		app := s.submit("app", web("web", "web:1"))
		s.create(&rbacv1.Role{ObjectMeta: s.meta("reader"), Rules: []rbacv1.PolicyRule{{APIGroups: []string{"core.oam.dev"}, Resources: []string{"applications"}, Verbs: []string{"get"}}}})
		s.create(&rbacv1.RoleBinding{ObjectMeta: s.meta("reader"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "reader"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "reader"}}})
		reader := env.User(s, "reader")
		testenv.Eventually(s, "the role to take effect", func() error {
			i := s.mizzenAs(reader, "status", "app")
			<-i.done
			return atLeast(float64(-i.code), 0)
		})
		s.waitPhase(app, v1beta1.PhaseRunningWorkflow)
		waiting := s.mizzenAs(reader, "status", "app", "--wait").awaits("progressing")
		s.waitRunning(app)
		waiting.exits(0).prints(`Deployment/web$`, `Warnings`, `forbidden`)
	})
	s.run("list and completion", func(s *scene) {
		labelled := s.app("shop", note("shop", ""))
		labelled.Labels["team"] = s.namespace
		s.deliverApp(labelled)
		s.waitPhase(s.submit("slow", web("web", "web:1")), v1beta1.PhaseRunningWorkflow)
		s.mizzen("list").exits(0).prints(`\ANAME +STATE +HEALTHY +REVISION +DEFINITIONS +AGE +CAUSE\nshop +ready +1/1 +shop-v1 +current +\w+\nslow +progressing +0/1 .*component "web"`)
		s.mizzen("list", "-A", "-l", "team="+s.namespace, "-o", "wide").exits(0).prints(`\ANAMESPACE .*PUBLISH-VERSION.*\n` + s.namespace + ` +shop .*\n\z`)
		s.mizzen("ls", "-o", "name").exits(0).prints(`\Aapplication.core.oam.dev/shop\napplication.core.oam.dev/slow\n\z`)
		s.mizzen("list", "-l", "team=none").exits(0).complains("No Applications found")
		s.mizzen("list", "-l", "team=none", "-o", "json").exits(0).prints(`\A\[\]\n\z`)
		s.mizzen("__complete", "status", "sh").exits(0).prints(`\Ashop\n:4\n\z`)
		s.mizzen("__complete", "workflow", "resume", "slow", "--step", "").exits(0).prints(`\Aweb\n`)
	})
}

// With the controller stopped, each Application's status goes on saying that all is well.
func TestCLIWaitNeverTakesAnEarlierStatusForSuccess(t *testing.T) {
	s := newScene(t)
	s.define("greeting", greeting("hello"))
	steps := &v1alpha1.Workflow{ObjectMeta: s.meta("steps"), Steps: withWorkflow(s.app(""),
		`{steps: [{name: first, type: apply-component, properties: {component: referring}}]}`).Spec.Workflow.Steps}
	s.create(steps)
	cases := map[string]struct {
		annotation, value string
		change            func(*v1beta1.Application)
		awaited           string
	}{
		"edited":      {change: func(app *v1beta1.Application) { s.edit(app, note("edited", "two")) }, awaited: "generation 2"},
		"published":   {change: func(app *v1beta1.Application) { s.annotate(app, oam.AnnotationPublishVersion, "b") }, awaited: `publishVersion "b"`},
		"republished": {oam.AnnotationPublishVersion, "a", func(app *v1beta1.Application) { s.annotate(app, oam.AnnotationPublishVersion, "b") }, `publishVersion "b"`},
		"unpinned":    {oam.AnnotationPublishVersion, "a", func(app *v1beta1.Application) { s.patch(app, `{"metadata":{"annotations":null}}`) }, "the removal of publishVersion"},
		"restarted":   {change: func(app *v1beta1.Application) { s.mizzen("workflow", "restart", app.Name).exits(0) }, awaited: "the request for a new run"},
		"annotated":   {change: func(app *v1beta1.Application) { s.annotate(app, oam.AnnotationRestartWorkflow, "true") }, awaited: "the request to restart"},
		"referring":   {change: func(*v1beta1.Application) { env.Update(s, steps, func() { steps.Steps[0].Name = "second" }) }, awaited: "the change of Workflow steps"},
		"following":   {oam.AnnotationAutoUpdate, "true", func(*v1beta1.Application) { s.define("greeting", greeting("welcome")) }, "the change of ComponentDefinition greeting"},
	}
	apps, waits := map[string]*v1beta1.Application{}, map[string]*invocation{}
	for name, tc := range cases {
		apps[name] = s.app(name, note(name, "one"))
		switch name {
		case "following":
			apps[name].Spec.Components[0] = greet("you")
		case "referring":
			withWorkflow(apps[name], `{ref: steps}`)
		}
		if tc.annotation != "" {
			apps[name].Annotations[tc.annotation] = tc.value
		}
		s.deliverApp(apps[name])
		s.mizzen("status", name, "--wait").exits(0)
	}
	s.whileStopped(func() {
		for name, tc := range cases {
			tc.change(apps[name])
			s.equal("the stale phase of "+name, v1beta1.PhaseRunning, read(s, apps[name]).Status.Phase)
			s.mizzen("status", name, "--wait", "--timeout=1ms").exits(2).complains("still pending .* has not taken up " + tc.awaited)
			waits[name] = s.mizzen("status", name, "--wait")
		}
	})
	for name, wait := range waits {
		earlier := apps[name].Status.Workflow.DeepCopy()
		wait.exits(0)
		if now := read(s, apps[name]).Status.Workflow; earlier != nil && now.Steps[0].ID == earlier.Steps[0].ID {
			s.Errorf("the wait for %s ended before a new run", name)
		}
	}
}

func TestCLIShowsApplicationsWithoutAutoUpdateAsBehind(t *testing.T) {
	s := newScene(t)
	s.define("greeting", greeting("hello"))
	const count, following = 5, 2
	apps := make([]*v1beta1.Application, count)
	for i := range apps {
		name := fmt.Sprintf("app-%02d", i)
		apps[i] = s.app(name, component(name, "greeting", "{who: you}"))
		if i < following {
			apps[i].Annotations[oam.AnnotationAutoUpdate] = "true"
		}
		s.create(apps[i])
	}
	for _, app := range apps {
		s.waitRunning(app)
	}
	s.mizzen("list").exits(0).omits("behind", "unknown")
	s.settle()

	requests := s.record()
	s.define("greeting", greeting("welcome"))
	for _, app := range apps[:following] {
		s.mizzen("status", app.Name, "--wait").exits(0).omits("behind")
		s.equal("the text of "+app.Name, "welcome you", s.text(app.Name))
	}
	s.settle()
	for _, app := range apps[following:] {
		s.requireNone("write for "+app.Name, requests().Filter(func(r testenv.Request) bool { return r.IsWrite() && strings.HasPrefix(r.Name, app.Name) }))
		s.mizzen("status", app.Name).exits(0).prints(`: ready$`, `Revision \S+-v1: behind.*\n│  └─ ComponentDefinition greeting: changed$`)
	}
	s.equal("Applications listed as behind", count-following, strings.Count(s.mizzen("list").exits(0).stdout.String(), " behind "))

	s.delete(&v1beta1.ComponentDefinition{ObjectMeta: s.meta("greeting")})
	s.mizzen("status", apps[following].Name).exits(0).prints(`ComponentDefinition greeting: removed$`)
}
