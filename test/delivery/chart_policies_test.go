package delivery_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestPoliciesProtectAChartsObjects(t *testing.T) {
	s := newScene(t)
	s.run("garbage-collect spares what an upgrade drops", func(s *scene) {
		server := s.serveShop(nil)
		app := s.deliverApp(withPolicies(s.app("app", shopRelease(server, "1.0.0", "")),
			policyOf("garbage-collect", `{rules: [{selector: {resourceNames: [shop-extra]}, strategy: never}]}`)))
		extra := read(s, s.configMap("shop-extra"))
		s.release(app, shopRelease(server, "1.0.0", "values: {extra: false}"))
		s.settle()
		s.requireKept(extra)
		s.remove(app)
		s.requireKept(extra)
	})
	s.run("but does not keep a hook from running again", func(s *scene) {
		server := s.serveShop(map[string]string{"templates/hook.yaml": hookJob("migrate", "pre-install,pre-upgrade", "")})
		app := withPolicies(s.app("app", shopRelease(server, "1.0.0", "")), policyOf("apply-once", "{enable: true}"),
			policyOf("garbage-collect", `{rules: [{selector: {componentNames: [shop]}, strategy: never}]}`))
		s.create(app)
		s.endHook("migrate", true)
		s.waitRunning(app)
		s.edit(app, shopRelease(server, "1.0.0", "values: {text: two}"))
		s.endHook("migrate", true)
		s.waitRunning(app)
		s.settle()
		s.remove(app)
		s.equal("text and history", []string{"two", "1 superseded", "2 deployed"}, append([]string{s.text("shop")}, s.helmHistory()...))
	})
	s.run("a shared object goes to the other sharer", func(s *scene) {
		shared := policyOf("shared-resource", `{rules: [{selector: {resourceNames: [shop-extra]}}]}`)
		app := s.deliverApp(withPolicies(s.app("app", shopRelease(s.serveShop(nil), "1.0.0", ""), note("other", "x")), shared))
		s.deliverApp(withPolicies(s.app("sharer", objects("extra", configMap("shop-extra", "{}"))), shared))
		extra := read(s, s.configMap("shop-extra"))
		s.release(app, note("other", "x"))
		env.WaitGone(s, s.configMap("shop"))
		s.waitHelmHistory()
		s.settle()
		s.requireKept(extra)
		s.equal("owner", "sharer", read(s, extra).Labels[oam.LabelAppName])
	})
	s.run("a claim that new values drop waits for a person", func(s *scene) {
		server := s.serveShop(map[string]string{"templates/claim.yaml": `{{ if .Values.extra }}{apiVersion: v1, kind: PersistentVolumeClaim,
  metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}{{ end }}`})
		s.createAll(configMap("values", `{values.yaml: ""}`))
		app := s.deliverApp(withPolicies(s.app("app", shopRelease(server, "1.0.0", "valuesFrom: [{kind: ConfigMap, name: values}]")),
			policyOf("release", "{deletionProtection: true}")))
		claim := read(s, &corev1.PersistentVolumeClaim{ObjectMeta: s.meta("data")})
		s.patch(s.configMap("values"), `{"data":{"values.yaml":"extra: false"}}`)
		s.waitMessage(app, "data is protected from deletion")
		s.requireKept(claim)
		s.patch(claim, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, oam.AnnotationConfirmDeletion, claim.UID))
		testenv.Eventually(s, "the claim to be deleted", func() error {
			if s.exists(claim) && claim.DeletionTimestamp == nil {
				return fmt.Errorf("%s is there", client.ObjectKeyFromObject(claim))
			}
			return nil
		})
	})
	s.run("continueOnFailure sweeps nothing of a release whose hook fails", func(s *scene) {
		server := s.serveShop(map[string]string{"templates/hook.yaml": hookJob("migrate", "pre-upgrade", "")})
		app := s.deliverApp(withPolicies(s.app("app", shopRelease(server, "1.0.0", "")), policyOf("garbage-collect", "{continueOnFailure: true}")))
		objects := []client.Object{read(s, s.configMap("shop")), read(s, s.secret("shop")), read(s, s.secret("sh.helm.release.v1.shop.v1"))}
		s.edit(app, shopRelease(server, "1.0.0", "values: {text: two}"))
		s.endHook("migrate", false)
		s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
		s.settle()
		s.requireUntouched(objects...)
	})
	s.run("a topology places the release, and its hooks hold the step", func(s *scene) {
		server, there := s.serveShop(map[string]string{"templates/hook.yaml": hookJob("migrate", "pre-install", "")}), s.in(s.T, env.Namespace(s))
		app := withPolicies(s.app("app", shopRelease(server, "1.0.0", "")), policyOf("topology", fmt.Sprintf("{clusters: [local], namespace: %s}", there.namespace)))
		s.create(app)
		s.waitMessage(app, "pre-install hook Job migrate")
		there.endHook("migrate", true)
		s.waitRunning(app)
		s.equal("text and history", []string{"default", "1 deployed"}, append([]string{there.text("shop")}, there.helmHistory()...))
	})
	s.run("a chart reads only what the Application's identity may", func(s *scene) {
		server := s.serveShop(map[string]string{"templates/peek.yaml": `# {{ lookup "v1" "Namespace" "" "default" | len }}`})
		s.createAll(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: all}, rules: [{apiGroups: [""], resources: [configmaps, secrets], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: all},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: all}, subjects: [{kind: ServiceAccount, name: deployer}]}`)
		app := s.app("app", shopRelease(server, "1.0.0", ""))
		app.Annotations[oam.AnnotationServiceAccount] = "deployer"
		s.create(app)
		s.waitMessage(app, "looking up Namespace default", "forbidden")
		server.Publish(s, "shop", "1.1.0", shopChart(nil))
		s.release(app, shopRelease(server, "1.1.0", ""))
	})
}
