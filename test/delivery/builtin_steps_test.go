package delivery_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// awkward is text that would break out of CUE, JSON or a shell if it were spliced in.
const awkward = `a "b" \(c) $(d) 'e' <f>&g`

// submitSteps creates an Application with those steps, each a YAML flow mapping. NS stands for the scene's namespace.
func (s *scene) submitSteps(components []v1beta1.Component, steps ...string) *v1beta1.Application {
	s.Helper()
	text := strings.NewReplacer("NS", s.namespace, "AWKWARD", s.json(awkward)).Replace("steps: [" + strings.Join(steps, ", ") + "]")
	app := withWorkflow(s.app("app", append([]v1beta1.Component{}, components...)...), text)
	s.create(app)
	return app
}

func (s *scene) finishSteps(steps ...string) *v1beta1.Application {
	s.Helper()
	app := s.submitSteps(nil, steps...)
	s.waitRunning(app)
	return app
}

// exportStep writes variables into the Secret "exported", each under its name.
func exportStep(variables ...string) string {
	var inputs []string
	for _, name := range variables {
		inputs = append(inputs, fmt.Sprintf("{from: %s, parameterKey: data.%[1]s}", name))
	}
	return "{name: export, type: export2secret, properties: {secretName: exported}, inputs: [" + strings.Join(inputs, ", ") + "]}"
}

func (s *scene) textsOf(secret *corev1.Secret) map[string]string {
	s.Helper()
	texts := map[string]string{}
	for key, value := range read(s, secret).Data {
		texts[key] = string(value)
	}
	return texts
}

func (s *scene) requireExported(want map[string]string) {
	s.Helper()
	s.equal("the outputs", want, s.textsOf(s.secret("exported")))
}

func (s *scene) requireStepFails(app *v1beta1.Application, texts ...string) {
	s.Helper()
	s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
	s.waitMessage(app, texts...)
}

// requireOnlyInSecrets looks for values in all that is stored of an Application, and in every ConfigMap of its namespace.
func (s *scene) requireOnlyInSecrets(app *v1beta1.Application, values ...string) {
	s.Helper()
	s.settle()
	s.requireNoLeak(app, values...)
	configMaps := &corev1.ConfigMapList{}
	s.must(env.Client.List(s.Context(), configMaps, client.InNamespace(s.namespace)))
	for place, text := range map[string]string{"ConfigMaps": s.json(configMaps), "revisions": s.json(s.revisions(app))} {
		for _, value := range values {
			if strings.Contains(text, value) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value))) {
				s.Errorf("%q is in the %s: %s", value, place, text)
			}
		}
	}
}

func TestBuiltInStepsOfControl(t *testing.T) {
	s := newScene(t)
	s.run("suspend, step-group, apply-component and print-message-in-status", func(s *scene) {
		app := s.submitSteps([]v1beta1.Component{note("note", "one")},
			`{name: hold, type: suspend, properties: {message: Ask first}}`,
			`{name: both, type: step-group, subSteps: [{name: apply, type: apply-component, properties: {component: note}},
				{name: print, type: print-message-in-status, properties: {message: AWKWARD}}]}`)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.equal("delivered before the resume", false, s.exists(s.configMap("note")))
		s.resume(app)
		s.waitRunning(app)
		s.equal("the note", "one", s.text("note"))
		s.equal("the message", awkward, stepOf(app, "print").Message)
	})
	s.run("deploy suspends first unless it is automatic", func(s *scene) {
		app := s.submitSteps([]v1beta1.Component{note("note", "one")}, `{name: deploy, type: deploy, properties: {auto: false}}`)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.equal("delivered before the resume", false, s.exists(s.configMap("note")))
		s.resume(app)
		s.waitRunning(app)
		s.equal("the note", "one", s.text("note"))
	})
	s.run("deploy2env is generated for an env-binding policy", func(s *scene) {
		other := env.Namespace(s)
		app := s.deliverApp(withPolicies(s.app("app", note("note", "one")),
			policyOf("env-binding", fmt.Sprintf(`{envs: [{name: test, placement: {namespaceSelector: {name: %s}}}]}`, other))))
		s.equal("the step's type", "deploy2env", stepOf(app, "deploy-env-binding-test").Type)
		s.equal("the note", "one", s.in(s.T, other).text("note"))
	})
	s.run("envbinding, without the dash, is refused and moves nothing", func(s *scene) {
		app := s.deliver("app", note("note", "one"))
		other := env.Namespace(s)
		env.Update(s, app, func() {
			withPolicies(app, policyOf("envbinding", fmt.Sprintf(`{envs: [{name: test, placement: {namespaceSelector: {name: %s}}}]}`, other)))
		})
		s.requireStepFails(app, "env-binding with a dash")
		s.settle()
		s.equal("where the note is", []bool{true, false}, []bool{s.exists(s.configMap("note")), s.exists(s.in(s.T, other).configMap("note"))})
	})
	for stepType, waits := range map[string]bool{"apply-application": true, "apply-application-in-parallel": false, "apply-remaining": true} {
		s.run(stepType+" applies all at once", func(s *scene) {
			app := s.submitSteps([]v1beta1.Component{web("web", "web:1"), note("note", "one")}, `{name: all, type: `+stepType+`}`)
			s.waitText("note", "one")
			s.waitStep(app, "all", map[bool]v1beta1.StepPhase{true: v1beta1.StepRunning, false: v1beta1.StepSucceeded}[waits])
			s.waitRunning(app)
			s.equal("objects", []string{"ConfigMap/note", "Deployment/web", "Service/web"}, s.owned(app))
		})
	}
	s.run("apply-remaining leaves out its exceptions, as diff foresees", func(s *scene) {
		app := s.submitSteps([]v1beta1.Component{note("a", "one"), note("b", "one")}, `{type: apply-remaining}`)
		s.waitRunning(app)
		const butB = `steps: [{type: apply-remaining, properties: {exceptions: [b]}}]`
		s.mizzen("diff", "-f", s.manifestFile(withWorkflow(s.app("app", app.Spec.Components...), butB))).exits(1).prints(`configmap/b`).omits(`configmap/a`, `only once it runs`)
		env.Update(s, app, func() { withWorkflow(app, butB) })
		env.WaitGone(s, s.configMap("b"))
		s.equal("objects", []string{"ConfigMap/a"}, s.owned(app))
	})
	s.run("deploy-components applies nothing if a name is no component's", func(s *scene) {
		app := s.submitSteps([]v1beta1.Component{note("note", "one")}, `{type: deploy-components, properties: {components: [{name: note}, {name: nose}, {name: vote}]}}`)
		s.requireStepFails(app, "nose", "vote")
		s.equal("objects", []string{}, s.owned(app))
	})
	s.run("depends-on-app waits for an Application to come and to run", func(s *scene) {
		app := s.submitSteps(nil, `{name: await, type: depends-on-app, properties: {name: base, namespace: NS}}`)
		s.waitMessage(app, "base, which is missing")
		base := s.submit("base", web("db", "db:1"))
		s.waitMessage(app, "base, which is runningWorkflow")
		s.waitRunning(base)
		s.waitRunning(app)
	})
	s.run("depends-on-app installs one from a ConfigMap", func(s *scene) {
		base, holder := s.app("base", note("note", "one")), s.configMap("base")
		base.APIVersion, base.Kind = v1beta1.GroupVersion.String(), "Application"
		holder.Data = map[string]string{"application": s.json(base)}
		s.create(holder)
		s.finishSteps(`{name: await, type: depends-on-app, properties: {name: base, namespace: NS}}`)
		s.equal("the other's phase", v1beta1.PhaseRunning, read(s, base).Status.Phase)
		s.equal("its note", "one", s.text("note"))
	})
}

func TestBuiltInStepsOfObjects(t *testing.T) {
	s := newScene(t, "--log-debug")
	s.run("apply-object, read-object and export2config", func(s *scene) {
		app := s.finishSteps(
			`{name: apply, type: apply-object, outputs: [{name: uid, valueFrom: apply.$returns.value.metadata.uid}],
				properties: {value: {apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: NS}, data: {text: AWKWARD}}}}`,
			`{name: read, type: read-object, properties: {apiVersion: v1, kind: ConfigMap, name: first, namespace: NS},
				outputs: [{name: long, valueFrom: output.$returns.value.data.text}, {name: short, valueFrom: output.value.data.text}]}`,
			`{name: miss, type: read-object, properties: {name: absent, namespace: NS}, outputs: [{name: why, valueFrom: output.err}]}`,
			`{name: copy, type: export2config, properties: {configName: second, data: {fixed: x}}, inputs: [{from: long, parameterKey: data.long},
				{from: short, parameterKey: data.short}, {from: uid, parameterKey: data.uid}, {from: why, parameterKey: data.why}]}`)
		got := read(s, s.configMap("second")).Data
		s.equal("the error names the object", true, strings.Contains(got["why"], "absent"))
		s.equal("the copy", map[string]string{
			"fixed": "x", "long": awkward, "short": awkward, "uid": string(read(s, s.configMap("first")).UID), "why": got["why"],
		}, got)
		s.remove(app)
	})
	s.run("a Secret's value rests only in Secrets (6840)", func(s *scene) {
		s.createAll(secret("login", "stringData: {password: open-sesame}"))
		app := s.finishSteps(`{name: read, type: read-object, properties: {apiVersion: v1, kind: Secret, name: login, namespace: NS},
			outputs: [{name: password, valueFrom: output.value.data.password}]}`, exportStep("password"))
		encoded := base64.StdEncoding.EncodeToString([]byte("open-sesame"))
		s.requireExported(map[string]string{"password": encoded})
		s.requireRecreated(s.secret("exported"))
		s.requireExported(map[string]string{"password": encoded})
		s.requireOnlyInSecrets(app, "open-sesame", encoded)
	})
	s.run("export2secret", func(s *scene) {
		s.finishSteps(`{name: typed, type: export2secret, properties: {secretName: typed, type: example.com/own, data: {text: AWKWARD}}}`,
			`{name: pull, type: export2secret, properties: {secretName: pull, kind: docker-registry, dockerRegistry: {username: me, password: 'p"w'}}}`)
		typed, pull := s.secret("typed"), s.secret("pull")
		s.equal("the data", map[string]string{"text": awkward}, s.textsOf(typed))
		s.equal("the login", map[string]string{
			".dockerconfigjson": `{"auths":{"https://index.docker.io/v1/":{"username":"me","password":"p\"w","auth":"bWU6cCJ3"}}}`,
		}, s.textsOf(pull))
		s.equal("the types", []corev1.SecretType{"example.com/own", corev1.SecretTypeDockerConfigJson}, []corev1.SecretType{typed.Type, pull.Type})
	})
	s.run("export-data and export-service", func(s *scene) {
		app := withWorkflow(withPolicies(s.app("app", make([]v1beta1.Component, 0)...), policyOf("topology", "{clusters: [local]}")), `steps: [
			{type: export-data, properties: {data: {text: plain}}},
			{type: export-data, properties: {kind: Secret, name: hidden, topology: topology, data: {text: quiet}}},
			{type: export-service, properties: {name: ledger, ip: 192.0.2.10, port: 80, targetPort: 8080}}]`)
		s.deliverApp(app)
		s.equal("the ConfigMap", "plain", s.text("app"))
		s.equal("the Secret", map[string]string{"text": "quiet"}, s.textsOf(s.secret("hidden")))
		s.equal("the ports", `[{"protocol":"TCP","port":80,"targetPort":8080}]`, s.json(read(s, s.service("ledger")).Spec.Ports))
		endpoints := testenv.Objects(s, "{apiVersion: v1, kind: Endpoints, metadata: {name: ledger, namespace: "+s.namespace+"}}")[0]
		s.equal("the endpoints", `[{"addresses":[{"ip":"192.0.2.10"}],"ports":[{"port":8080,"protocol":"TCP"}]}]`, s.json(read(s, endpoints).Object["subsets"]))
	})
	s.run("apply-deployment", func(s *scene) {
		app := s.submitSteps(nil, `{name: cache, type: apply-deployment, properties: {image: "cache:1", replicas: 2, cmd: [serve, AWKWARD]},
			outputs: [{name: image, valueFrom: "output.$returns.value.spec.template.spec.containers[0].image"}]}`,
			`{name: idle, type: apply-deployment, properties: {image: "cache:1", replicas: 0}}`, exportStep("image"))
		s.waitMessage(app, "Ready:0/2")
		s.waitRunning(app)
		cache := read(s, s.deployment("cache"))
		s.equal("the command", []string{"serve", awkward}, mainContainer(cache).Command)
		s.equal("the selector", map[string]string{"workflow.oam.dev/step-name": "app-cache"}, cache.Spec.Selector.MatchLabels)
		s.requireExported(map[string]string{"image": "cache:1"})
	})
	s.run("collect-service-endpoints", func(s *scene) {
		front := component("front", "webservice", `{image: i, ports: [{port: 80, name: web, expose: true}, {port: 90, name: admin, expose: true}]}`)
		collect := func(name, properties, valueFrom string) string {
			return fmt.Sprintf(`{name: %s, type: collect-service-endpoints, properties: %s, outputs: [{name: %[1]s, valueFrom: %[3]q}]}`, name, properties, valueFrom)
		}
		app := s.submitSteps([]v1beta1.Component{front}, `{type: apply-component, properties: {component: front}}`,
			collect("port", "{port: 90, protocal: https}", "value.url"), collect("named", "{portName: web, components: [front]}", "value.url"), //nolint:misspell // The parameter is spelt so.
			collect("count", "{}", `"\(len(outputs.endpoints)) at \(value.endpoint.host)"`), exportStep("port", "named", "count"),
			collect("outer", "{outer: true}", "value.url"))
		s.waitImage("front", "i")
		s.reportReady()
		s.waitStep(app, "outer", v1beta1.StepRunning)
		host := "front." + s.namespace
		s.requireExported(map[string]string{"port": "https://" + host + ":90", "named": "http://" + host + ":80", "count": "2 at " + host})
	})
	s.run("create-config, read-config, list-config and delete-config", func(s *scene) {
		template := s.configMap("config-template-mail")
		template.Data = map[string]string{"template": `template: {parameter: host: string, output: {apiVersion: "v1", kind: "Secret"}}`}
		s.create(template)
		app := s.submitSteps(nil, `{type: create-config, properties: {name: mail, template: NS/mail, config: {host: AWKWARD}}}`,
			`{type: read-config, properties: {name: mail}, outputs: [{name: host, valueFrom: output.config.host}]}`,
			`{type: list-config, properties: {template: mail}, outputs: [{name: listed, valueFrom: "output.$returns.configs[0].name"}]}`,
			exportStep("host", "listed"), `{type: suspend}`, `{type: delete-config, properties: {name: mail}}`)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.requireExported(map[string]string{"host": awkward, "listed": "mail"})
		s.equal("the config is stored", true, s.exists(s.secret("mail")))
		s.resume(app)
		s.waitRunning(app)
		s.equal("the config is still there", false, s.exists(s.secret("mail")))
	})
}
