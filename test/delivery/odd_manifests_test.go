package delivery_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestADeploymentCanLeaveItsDefaultedStrategy(t *testing.T) {
	s := newScene(t)
	rolling := deployment("web", `containers: [{name: main, image: "web:1"}]`)
	app := s.deliver("app", objects("web", rolling))
	first := read(s, s.deployment("web"))

	s.release(app, objects("web", strings.Replace(rolling, "spec: {", "spec: {strategy: {type: Recreate},", 1)))
	s.equal("the strategy", appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}, read(s, s.deployment("web")).Spec.Strategy)
	s.requireKept(first)
	s.requireQuiet()
}

func TestTheLastComponentToRenderAnObjectWinsAndNoneFights(t *testing.T) {
	s := newScene(t)
	version := func(name string) v1beta1.Component { return objects(name, configMap("both", "{text: "+name+"}")) }
	app := s.deliver("app", version("first"), version("second"), after(version("third"), "first"))
	s.equal("the text", "third", s.text("both"))
	s.equal("objects in status", 1, len(app.Status.AppliedResources))
	s.requireQuiet()

	kept := read(s, s.configMap("both"))
	s.release(app, version("first"))
	s.equal("the text", "first", s.text("both"))
	s.requireKept(kept)
	s.remove(app)
}

func TestAManifestExportedFromAClusterApplies(t *testing.T) {
	s := newScene(t)
	s.deliver("app", objects("copy", `{apiVersion: v1, kind: ConfigMap, data: {text: hello}, metadata: {name: copy,
		uid: 6a1c1a52-0000-4000-8000-000000000000, resourceVersion: "7", creationTimestamp: "2020-01-01T00:00:00Z", managedFields: []}}`))
	s.equal("the text", "hello", s.text("copy"))
	s.requireQuiet()
}

func TestBlankValuesApplyAndStayQuiet(t *testing.T) {
	s := newScene(t)
	group := s.namespace + ".example.com"
	blanks := func(release string) v1beta1.Component {
		return objects("blanks",
			crd(group, `size: {type: integer}, tags: {type: array, items: {type: string}}`),
			`{apiVersion: `+group+`/v1, kind: Widget, metadata: {name: w}, spec: {size: `+release+`, tags: null}}`,
			`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80, protocol: ""}]}}`,
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, roleRef: {apiGroup: "", kind: Role, name: r}}`)
	}
	requests := s.record()
	app := s.deliver("app", blanks("1"))
	s.requireQuiet()
	s.equal("writes of the Service", 1, len(requests().Filter(changesTo("services"))))
	s.release(app, blanks("2"))
	s.equal("ports", 1, len(read(s, s.service("web")).Spec.Ports))
	s.requireQuiet()
	s.remove(app)
}

func TestAnEditedListKeyIsRepaired(t *testing.T) {
	s := newScene(t)
	s.deliver("app", web("web", "web:1"))
	service := read(s, s.service("web"))
	port := service.Spec.Ports[0].Port
	env.Update(s, service, func() { service.Spec.Ports[0].Port = 9090 })
	env.WaitFor(s, service, "the port to be back", func() bool { return len(service.Spec.Ports) == 1 && service.Spec.Ports[0].Port == port })
}
