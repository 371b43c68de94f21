package delivery_test

import (
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestAChartThatFails(t *testing.T) {
	s := newScene(t)
	web := map[string]string{"templates/web.yaml": strings.ReplaceAll(deployment("web", `containers: [ {name: web, image: "web:{{ .Values.text }}"} ]`), "\t", " ")}
	s.run("a failed hook ends the run, and a restart tries the same revision", func(s *scene) {
		server := s.serveShop(map[string]string{"templates/hook.yaml": hookJob("migrate", "pre-install", "")})
		app := s.submit("app", shopRelease(server, "1.0.0", ""))
		s.endHook("migrate", false)
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
		s.waitMessage(app, "the pre-install hook Job migrate failed: BackoffLimitExceeded")
		s.equal("history", []string{"1 failed"}, s.helmHistory())
		s.annotate(app, oam.AnnotationRestartWorkflow, "true")
		s.endHook("migrate", true)
		s.waitPhase(app, v1beta1.PhaseRunning)
		s.equal("history", []string{"1 deployed"}, s.helmHistory())
	})
	s.run("atomic puts the deployed revision back", func(s *scene) {
		server := s.serveShop(web)
		app := s.submit("app", shopRelease(server, "1.0.0", "values: {extra: false}, options: {atomic: true}"))
		s.waitMessage(app, "Deployment", "web to be ready")
		s.makeAvailable("web")
		s.waitRunning(app)
		s.edit(app, shopRelease(server, "1.0.0", "values: {text: two}, options: {atomic: true, timeout: 2s}"))
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
		s.waitMessage(app, "options.timeout", "web to be ready")
		s.settle()
		s.equal("image", "web:default", mainContainer(read(s, s.deployment("web"))).Image)
		s.equal("what the upgrade added is there", false, s.exists(s.configMap("shop-extra")))
		s.equal("history", []string{"1 deployed", "2 failed"}, s.helmHistory())
		s.release(app, shopRelease(server, "1.0.0", "values: {text: three}"))
		s.waitHelmHistory("1 superseded", "2 failed", "3 deployed")
	})
	s.run("cleanupOnFail deletes only what the upgrade added", func(s *scene) {
		server := s.serveShop(map[string]string{"templates/hook.yaml": hookJob("check", "post-upgrade", "helm.sh/hook-delete-policy: hook-failed")})
		app := s.deliver("app", shopRelease(server, "1.0.0", "values: {extra: false}"))
		s.edit(app, shopRelease(server, "1.0.0", "values: {text: two}, options: {cleanupOnFail: true}"))
		s.waitHook("check")
		extra := read(s, s.configMap("shop-extra"))
		s.endHook("check", false)
		env.WaitGone(s, extra, s.hook("check"))
		s.equal("text", "two", s.text("shop"))
	})
	s.run("the release policy rolls the record back too", func(s *scene) {
		server := s.serveShop(web)
		healthy := ", healthStatus: [{resource: {kind: Deployment, name: web}, condition: {type: Available}}]"
		app := s.app("app", shopRelease(server, "1.0.0", "options: {recreatePods: true}"+healthy))
		s.create(app)
		s.waitMessage(app, `component "shop" is not healthy`)
		s.makeAvailable("web")
		s.waitRunning(app)
		s.equal("the pods' revision", "1", read(s, s.deployment("web")).Spec.Template.Annotations["mizzen.dev/helm-revision"])
		env.Update(s, app, func() {
			app.Spec.Components[0] = shopRelease(server, "1.0.0", "values: {text: two}"+strings.Replace(healthy, "Available", "Never", 1))
			app.Spec.Policies = []v1beta1.ApplicationPolicy{policyOf("release", "{deadline: 5s, rollback: true}")}
		})
		s.waitStatus(app, "the rollback", func() bool { return app.Status.Conditions.Get(v1beta1.ConditionRolledBack).Status == "True" })
		s.waitImage("web", "web:default")
		s.waitHelmHistory("1 deployed")
	})
	s.run("a record that cannot be stored holds back the objects", func(s *scene) {
		refusal := s.proxy.Fail(s, 500, func(r testenv.Request) bool { return r.IsWrite() && isChartRecord(r) })
		app := s.submit("app", shopRelease(s.serveShop(nil), "1.0.0", ""))
		refusal.WaitHits(s, 2)
		s.equal("objects", []string{}, s.owned(app))
		refusal.Lift()
		s.waitRunning(app)
	})
}
