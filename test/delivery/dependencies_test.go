package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// namespaceAdmin may make roles and bindings, but has neither the verb bind nor escalate.
const namespaceAdmin = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: admin}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch, create, update, patch, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: admin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: admin}
subjects: [{kind: User, name: namespace-admin}]
`

func readerRole(name string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %s}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`, name)
}

func bindingOfRole(name, subjectKind string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}, subjects: [{kind: %[2]s, name: reader}]}`, name, subjectKind)
}

func (s *scene) appOfNamespaceAdmin(components ...v1beta1.Component) *v1beta1.Application {
	s.Helper()
	s.createAll(namespaceAdmin)
	app := s.app("app", components...)
	app.Annotations[oam.AnnotationUsername] = "namespace-admin"
	return app
}

func TestAnObjectThatTheServerAdmitsOnlyAfterAnother(t *testing.T) {
	s := newScene(t)
	s.run("a chart's binding, and one that an upgrade adds", func(s *scene) {
		server := s.serveShop(map[string]string{"templates/binding.yaml": bindingOfRole("first", "User"), "templates/role.yaml": readerRole("first")})
		server.Publish(s, "shop", "2.0.0", shopChart(map[string]string{"templates/rbac.yaml": "---\n" + strings.Join([]string{
			bindingOfRole("first", "User"), readerRole("first"), bindingOfRole("second", "User"), readerRole("second"),
		}, "\n---\n")}))
		app := s.deliverApp(s.appOfNamespaceAdmin(shopRelease(server, "1.0.0", "")))
		s.release(app, shopRelease(server, "2.0.0", ""))
		s.equal("the added binding exists", true, s.exists(&rbacv1.RoleBinding{ObjectMeta: s.meta("second")}))
		s.waitHelmHistory("1 superseded", "2 deployed")
		s.remove(app)
	})
	s.run("a Pod and its PriorityClass, which diff predicts", func(s *scene) {
		app := s.app("app", objects("pair",
			fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {priorityClassName: %s, containers: [{name: web, image: "web:1"}]}}`, s.namespace),
			fmt.Sprintf(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: 1}`, s.namespace)))
		s.diff(1, s.manifestFile(app)).foresees("create Pod web", "create PriorityClass "+s.namespace).prints("which has no PriorityClass " + s.namespace + " yet")
		requests := s.record()
		s.create(app)
		env.WaitFor(s, &corev1.Pod{ObjectMeta: s.meta("web")}, "the Pod", func() bool { return true })
		s.equal("writes of the class", 2, len(requests().Filter(writesTo("priorityclasses"))))
		s.remove(app)
	})
	s.run("another fault still stops all of the component", func(s *scene) {
		app := s.appOfNamespaceAdmin(objects("all", bindingOfRole("reader", "User"), readerRole("reader"), invalidService))
		s.create(app)
		s.waitMessage(app, "pre-dispatch dryrun failed", "99999")
		s.equal("the Role exists", false, s.exists(&rbacv1.Role{ObjectMeta: s.meta("reader")}))
	})
	s.run("a fault of the binding stops all but its Role", func(s *scene) {
		requests := s.record()
		app := s.appOfNamespaceAdmin(objects("all", configMap("note", "{}"), bindingOfRole("reader", "Robot"), readerRole("reader")))
		s.create(app)
		s.waitMessage(app, "pre-dispatch dryrun failed", "Robot")
		s.requireNone("real write", requests().Filter(changesTo("configmaps", "rolebindings")))
		s.remove(app)
		env.WaitGone(s, &rbacv1.Role{ObjectMeta: s.meta("reader")})
	})
}
