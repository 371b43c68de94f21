package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

func TestOddManifestsAndValues(t *testing.T) {
	newScene(t).together(cases{
		"a Deployment can leave its defaulted strategy": func(s *scene) {
			rolling := deployment("web", `containers: [{name: main, image: "web:1"}]`)
			app := s.deliver("app", objects("web", rolling))
			first := read(s, s.deployment("web"))

			s.release(app, objects("web", strings.Replace(rolling, "spec: {", "spec: {strategy: {type: Recreate},", 1)))
			s.equal("the strategy", appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}, read(s, s.deployment("web")).Spec.Strategy)
			s.requireKept(first)
			s.requireQuiet()
		},
		"the last component to render an object wins, and none fights": func(s *scene) {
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
		},
		"a manifest exported from a cluster applies": func(s *scene) {
			s.deliver("app", objects("copy", `{apiVersion: v1, kind: ConfigMap, data: {text: hello}, metadata: {name: copy,
		uid: 6a1c1a52-0000-4000-8000-000000000000, resourceVersion: "7", creationTimestamp: "2020-01-01T00:00:00Z", managedFields: []}}`))
			s.equal("the text", "hello", s.text("copy"))
			s.requireQuiet()
		},
		"blank values apply and stay quiet": func(s *scene) {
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
		},
		"an edited list key is repaired": func(s *scene) {
			s.deliver("app", web("web", "web:1"))
			service := read(s, s.service("web"))
			port := service.Spec.Ports[0].Port
			env.Update(s, service, func() { service.Spec.Ports[0].Port = 9090 })
			env.WaitFor(s, service, "the port to be back", func() bool { return len(service.Spec.Ports) == 1 && service.Spec.Ports[0].Port == port })
		},
		"normalised values are not drift": func(s *scene) {
			s.deliver("app", objects("odd",
				deployment("odd", `hostNetwork: false, volumes: [], nodeSelector: {}, affinity: null, containers: [{name: main, image: "odd:1",
			env: [{name: EMPTY, value: ""}], ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5, memory: 1024Mi}}}]`),
				`{apiVersion: v1, kind: Service, metadata: {name: odd, creationTimestamp: null}, spec: {clusterIP: "", ports: [{port: 80}]}, status: {}}`,
			))
			s.requireQuiet()
		},
		"admission that changes our field is not drift": func(s *scene) {
			s.mirrorImages()
			app := s.deliver("app", web("web", "web:1"))
			live := s.waitImage("web", "mirror/web:1")
			s.requireQuiet()

			// Real drift of the same field is still seen, whenever it happens.
			drift := func() { env.Update(s, live, func() { mainContainer(live).Image = "stray:1" }) }
			drift()
			s.waitImage("web", "mirror/web:1")
			s.whileStopped(drift)
			s.waitImage("web", "mirror/web:1")

			s.release(app, web("web", "web:2"))
			s.waitImage("web", "mirror/web:2")
			s.requireQuiet()
		},
		"numbers and text pass unchanged": func(s *scene) {
			const big = int64(1<<53 + 1)
			odd := map[string]string{
				"cue": `\(1+1) """ #"x"# _|_ // no comment`, "lines": "a\n\tb\r\n", "html": "<a href='x'>&amp;</a>",
				"wide": "帆 ⛵ \u2028 \U0001F600", "number": "007", "null": "null", "empty": "", "format": "%s %d", "slash": `C:\new\`,
				"long": strings.Repeat("x ", 500),
			}
			s.define("echo", `parameter: {n: int, texts: [string]: string}
output: {apiVersion: "v1", kind: "ConfigMap", data: parameter.texts, metadata: annotations: n: "\(parameter.n)"}`)
			echo := v1beta1.Component{Name: "echo", Type: "echo", Properties: properties("{}")}
			echo.Properties.Raw = fmt.Appendf(nil, `{"n": %d, "texts": %s}`, big, s.json(odd))
			patient := func(seconds int64) v1beta1.Component {
				return objects("patient", deployment("patient", fmt.Sprintf(`terminationGracePeriodSeconds: %d, containers: [{name: a, image: a}]`, seconds)))
			}
			check := func(seconds int64) {
				s.Helper()
				texts := read(s, s.configMap("echo"))
				s.equal("texts", odd, texts.Data)
				s.equal("number in text", fmt.Sprint(big), texts.Annotations["n"])
				s.equal("number", seconds, *read(s, s.deployment("patient")).Spec.Template.Spec.TerminationGracePeriodSeconds)
			}

			app := s.deliver("app", echo, patient(big))
			check(big)
			s.requireQuiet()
			s.requireRecreated(s.configMap("echo"))
			s.requireRecreated(s.deployment("patient"))
			check(big)
			s.release(app, echo, patient(big-1)) // the same number to a float
			check(big - 1)
		},
	})
}
