package delivery_test

import (
	"fmt"
	"slices"
	"testing"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

var deleteHooks = map[string]string{
	"templates/backup.yaml":  hookJob("backup", "pre-delete", ""),
	"templates/cleanup.yaml": hookJob("cleanup", "post-delete", "helm.sh/hook-delete-policy: hook-succeeded"),
	"templates/account.yaml": `{apiVersion: v1, kind: ServiceAccount, metadata: {name: hooks, annotations: {helm.sh/hook: pre-install}}}`,
}

// waitDeleteHook fails at once if the release goes without it.
func (s *scene) waitDeleteHook(name string) {
	s.Helper()
	testenv.Eventually(s, "the hook "+name, func() error {
		if len(s.helmHistory()) == 0 {
			s.Fatalf("the release is gone, and the hook %s has not run", name)
		}
		if !s.exists(s.hook(name)) {
			return fmt.Errorf("there is no Job %s", name)
		}
		return nil
	})
}

func (s *scene) askOfDeleteHooks(request string) {
	s.Helper()
	s.patch(s.secret("sh.helm.release.v1.shop.v1"), fmt.Sprintf(`{"metadata":{"annotations":{"mizzen.dev/delete-hooks":%q}}}`, request))
}

func createsJob(r testenv.Request) bool { return r.IsWrite() && r.Resource == "jobs" }

func TestDeleteHooksAcrossARestart(t *testing.T) {
	newScene(t).together(cases{
		"they run when the Application is deleted": func(s *scene) {
			app := s.deliver("app", shopRelease(s.serveShop(deleteHooks), "1.0.0", ""), note("other", "x"))
			s.delete(app)
			s.waitDeleteHook("backup")
			s.waitMessage(app, "waiting for the pre-delete hook Job backup")
			s.equal("the hook is tracked", true, slices.Contains(s.tracked(s.trackers(app)...), "Job/backup"))
			s.equal("what the hook finds", []bool{true, true}, []bool{s.exists(s.configMap("shop")), s.exists(s.configMap("other"))})
			backup := read(s, s.hook("backup"))

			s.whileStopped(func() { s.endHook("backup", true) })
			s.waitMessage(app, "waiting for the post-delete hook Job cleanup")
			account := &corev1.ServiceAccount{ObjectMeta: s.meta("hooks")}
			s.equal("what that hook finds", []bool{false, true}, []bool{s.exists(s.configMap("shop")), s.exists(account)})
			s.requireKept(backup)
			s.endHook("cleanup", true)
			s.waitRemoved(app)
			s.equal("what is left", []bool{false, false, false}, []bool{s.exists(s.hook("backup")), s.exists(s.hook("cleanup")), s.exists(account)})
		},
		"a release of vela-core's runs its own": func(s *scene) {
			app := s.deliver("app", shopRelease(s.serveShop(nil), "1.0.0", ""))
			s.settle()
			s.whileStopped(func() {
				s.reinstallAsVelaCore(app)
				// Its record is Helm's own, and gets the hook as if the chart had had it.
				installed := s.helmGet()
				installed.Hooks = []*releasev1.Hook{{Name: "backup", Kind: "Job", Events: []releasev1.HookEvent{releasev1.HookPreDelete}, Manifest: hookJob("backup", "pre-delete", "")}}
				installed.Labels = read(s, s.secret("sh.helm.release.v1.shop.v1")).Labels
				s.must(s.helmIn(s.namespace).Releases.Update(installed))
			})
			s.delete(app)
			s.waitDeleteHook("backup")
			s.equal("the text", "default", s.text("shop"))
			s.endHook("backup", true)
			s.waitRemoved(app)
		},
	})
}

func TestAChartsDeleteHooksRun(t *testing.T) {
	s := newScene(t)
	server := s.serveShop(deleteHooks)
	shop := shopRelease(server, "1.0.0", "")
	s.run("when the component is removed, and not at an upgrade", func(s *scene) {
		app := s.deliver("app", shop, note("other", "x"))
		s.release(app, shopRelease(server, "1.0.0", "values: {extra: false}, options: {maxHistory: 1}"), note("other", "x"))
		s.waitHelmHistory("2 deployed")
		s.equal("a hook has run", false, s.exists(s.hook("backup")))
		s.diff(1, s.manifestFile(s.app("app", note("other", "x")))).complains(`runs delete hooks`)
		s.edit(app, note("other", "x"))
		s.waitDeleteHook("backup")
		s.equal("the text", "default", s.text("shop"))
		s.endHook("backup", true)
		s.endHook("cleanup", true)
		s.waitHelmHistory()
		s.waitRunning(app)
		s.equal("objects", []string{"ConfigMap/other"}, s.owned(app))
	})
	s.run("a failed one stops the removal until a person decides", func(s *scene) {
		app := s.deliver("app", shop)
		s.delete(app)
		s.waitDeleteHook("backup")
		s.endHook("backup", false)
		s.waitMessage(app, "the pre-delete hook Job backup failed: BackoffLimitExceeded", "mizzen.dev/delete-hooks=retry")
		s.equal("the text", "default", s.text("shop"))
		s.askOfDeleteHooks("retry")
		s.endHook("backup", true)

		s.endHook("cleanup", false)
		s.waitMessage(app, "the post-delete hook Job cleanup failed")
		s.askOfDeleteHooks("skip")
		s.waitRemoved(app)
	})
	s.run("one may time out", func(s *scene) {
		app := s.deliver("app", shopRelease(server, "1.0.0", "options: {timeout: 2s}"), note("other", "x"))
		s.edit(app, note("other", "x"))
		s.waitDeleteHook("backup")
		s.waitMessage(app, "waited longer than 2s", "pre-delete hook Job backup")
		s.equal("the text", "default", s.text("shop"))
	})
	s.run("only once a held deletion is confirmed", func(s *scene) {
		app := s.deliver("app", shop)
		s.edit(app, []v1beta1.Component{}...)
		s.waitStatus(app, "the hold", func() bool {
			return app.Status.Conditions.Get(v1beta1.ConditionDeletionHeld).Status == corev1.ConditionTrue || len(s.helmHistory()) == 0
		})
		s.equal("history", []string{"1 deployed"}, s.helmHistory())
		s.waitRunning(app)
		s.equal("a hook has run", false, s.exists(s.hook("backup")))
		s.mizzen("confirm", app.Name, "--yes").exits(0)
		s.endHook("backup", true)
		s.endHook("cleanup", true)
		s.waitHelmHistory()
		s.waitRunning(app)
		s.equal("objects", []string{}, s.owned(app))
	})
}

func TestAChartsDeleteHooksAreSkipped(t *testing.T) {
	s := newScene(t)
	server := s.serveShop(deleteHooks)
	shop := shopRelease(server, "1.0.0", "")
	withoutHooks := func(name string, test func(*scene)) {
		s.run(name, func(s *scene) {
			requests := s.record()
			test(s)
			s.requireNone("hook", requests().Filter(createsJob))
		})
	}
	withoutHooks("if the objects are orphaned", func(s *scene) {
		app := s.app("app", shop)
		app.Finalizers = []string{oam.FinalizerOrphan}
		s.remove(s.deliverApp(app))
		s.equal("history", []string{"1 deployed"}, s.helmHistory())
	})
	withoutHooks("if a policy keeps one of them", func(s *scene) {
		app := s.deliverUnder(policyOf("garbage-collect", `{rules: [{selector: {resourceNames: [shop-extra]}, strategy: never}]}`), shop)
		s.remove(app)
		s.equal("what is left", []bool{false, true}, []bool{s.exists(s.configMap("shop")), s.exists(s.configMap("shop-extra"))})
		s.waitEvent(app, corev1.EventTypeWarning, "DeleteHooksSkipped", "shop-extra is kept")
	})
	withoutHooks("under skipHooks", func(s *scene) {
		app := s.deliver("app", shopRelease(server, "1.0.0", "options: {skipHooks: true}"), note("other", "x"))
		s.release(app, note("other", "x"))
		s.waitHelmHistory()
	})
	s.run("if the namespace is being deleted", func(s *scene) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-going"}}
		app := s.deliver("app", shopRelease(server, "1.0.0", fmt.Sprintf("release: {name: shop, namespace: %s}", namespace.Name)))
		s.delete(namespace)
		testenv.Eventually(s, "the server to refuse new objects", func() error {
			if env.Client.Create(s.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, GenerateName: "probe-"}}) == nil {
				return fmt.Errorf("it still takes them in %s", namespace.Name)
			}
			return nil
		})
		s.remove(app)
		s.waitEvent(app, corev1.EventTypeWarning, "DeleteHooksSkipped", "is being deleted")
	})
}

func TestAChartsDeleteHooksRunOnItsMember(t *testing.T) {
	s := newScene(t, withMembers)
	eu := s.join("eu", nil)
	hook := `{apiVersion: v1, kind: Pod, metadata: {name: backup, annotations: {helm.sh/hook: pre-delete}}, spec: {containers: [ {name: c, image: i} ]}}`
	app := s.deliverApp(withPolicies(s.app("app", shopRelease(s.serveShop(map[string]string{"templates/hook.yaml": hook}), "1.0.0", "")), topologyOf("where", eu)))
	s.delete(app)
	s.waitMessage(app, "waiting for the pre-delete hook Pod backup")
	pod := &corev1.Pod{ObjectMeta: s.meta("backup")}
	s.equal("what exists while the hook runs", []bool{true, true, false}, []bool{eu.has(pod), eu.has(s.configMap("shop")), s.exists(pod.DeepCopy())})
	eu.UpdateStatus(s, pod, func() { pod.Status.Phase = corev1.PodSucceeded })
	s.waitRemoved(app)
	s.equal("what is left", []bool{false, false}, []bool{eu.has(pod), eu.has(s.configMap("shop"))})
}
