package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestBuiltInStepsOnMembers(t *testing.T) {
	s := newStoppedScene(t)
	standInConfiguration.install(s)
	s.start(withMembers)
	s.run("those with a cluster or a topology", func(s *scene) {
		eu, us := s.join("eu", nil), s.join("us", nil)
		eu.seed(configMap("source", "{text: abroad}"))
		app := withPolicies(s.app("app", web("web", "web:1")), topologyOf("both", eu, us))
		s.deliverApp(withWorkflow(app, strings.NewReplacer("EU", eu.name, "US", us.name, "NS", s.namespace).Replace(`steps: [
			{name: a, type: apply-component, properties: {component: web, cluster: US}},
			{name: b, type: read-object, properties: {apiVersion: v1, kind: ConfigMap, name: source, namespace: NS, cluster: EU},
			 outputs: [{name: text, valueFrom: output.$returns.value.data.text}]},
			{name: c, type: apply-object, inputs: [{from: text, parameterKey: value.data.text}],
			 properties: {cluster: US, value: {apiVersion: v1, kind: ConfigMap, metadata: {name: copy, namespace: NS}}}},
			{name: d, type: collect-service-endpoints, outputs: [{name: url, valueFrom: value.url}]},
			{name: e, type: export-data, inputs: [{from: url, parameterKey: data.text}], properties: {name: url, topology: both}},
			{name: f, type: export-service, properties: {name: far, ip: 192.0.2.1, port: 80, targetPort: 80, topology: both}},
			{name: g, type: export2config, properties: {configName: config, data: {text: exported}, cluster: EU}},
			{name: h, type: export2secret, properties: {secretName: key, data: {key: open-sesame}, cluster: EU}},
			{name: i, type: apply-deployment, properties: {image: "job:1", cluster: EU}}]`)))
		s.equal("the texts", []string{"abroad", "exported", "open-sesame"},
			[]string{us.noteText("copy"), eu.noteText("config"), string(readOn(eu, s.secret("key")).Data["key"])})
		for _, m := range []*member{eu, us} {
			s.equal("the endpoint", "http://web."+s.namespace+":80", m.noteText("url"))
			readOn(m, s.service("far"))
		}
		s.equal("where the component is", []bool{false, true}, []bool{eu.has(s.deployment("web")), us.has(s.deployment("web"))})
		s.equal("what is on the control plane", []string{}, s.owned(app))
		s.remove(app)
		s.equal("what is left", []bool{false, false, false}, []bool{eu.has(s.secret("key")), us.has(s.service("far")), us.has(s.configMap("copy"))})
	})
	s.run("an env-binding policy", func(s *scene) {
		eu, us := s.join("eu", nil), s.join("us", nil)
		app := s.deliverApp(withPolicies(s.app("app", web("web", "web:1")), policyOf("env-binding", fmt.Sprintf(`{envs: [
			{name: test, placement: {clusterSelector: {name: %s}}},
			{name: live, placement: {clusterSelector: {name: %s}}, patch: {components: [{name: web, type: webservice, properties: {image: "web:2"}}]}}]}`, eu.name, us.name))))
		s.equal("the images", []string{"web:1", "web:2"},
			[]string{mainContainer(readOn(eu, s.deployment("web"))).Image, mainContainer(readOn(us, s.deployment("web"))).Image})
		s.equal("what is on the control plane", []string{}, s.owned(app))
	})
	s.run("deploy-components gives each component its own places", func(s *scene) {
		eu, us := s.join("eu", nil), s.join("us", nil)
		s.createAll(`{apiVersion: core.oam.dev/v1alpha1, kind: Policy, metadata: {name: far}, type: topology, properties: {clusters: [` + us.name + `]}}`)
		front := web("web", "web:1")
		front.DependsOn, front.Inputs = []string{"unlisted"}, []v1alpha1.Input{{From: "nowhere", ParameterKey: "image"}}
		steps := func(ofNote string) string {
			return `steps: [{type: deploy-components, properties: {components: [{name: web, policies: [near]}, {name: note, policies: [` + ofNote + `]}, {name: home}]}}]`
		}
		spec := func(ofNote string) *v1beta1.Application {
			return withWorkflow(withPolicies(s.app("app", front, note("note", "one"), note("home", "one"), note("unlisted", "one")), topologyOf("near", eu)), steps(ofNote))
		}
		app := s.deliverApp(spec("near, far"))
		s.equal("the notes", []string{"one", "one"}, []string{eu.noteText("note"), us.noteText("note")})
		s.equal("where web is", []bool{true, false}, []bool{eu.has(s.deployment("web")), us.has(s.deployment("web"))})
		s.equal("what is on the control plane", []string{"ConfigMap/home"}, s.owned(app))
		s.equal("entries of status.services", 4, len(app.Status.Services))

		s.mizzen("diff", "-f", s.manifestFile(spec("near, far"))).exits(0).omits(`only once it runs`)
		s.mizzen("diff", "-f", s.manifestFile(spec("far"))).exits(1).prints(eu.name + `.*configmap/note`).omits(us.name + `.*configmap/note`)
		env.Update(s, app, func() { withWorkflow(app, steps("far")) })
		s.waitRunning(app)
		s.waitTracked(app)
		s.equal("where the note is", []bool{false, true}, []bool{eu.has(s.configMap("note")), us.has(s.configMap("note"))})
	})
	s.run("deploy2runtime delivers to the clusters that it names, or else to all members", func(s *scene) {
		eu, us := s.join("eu", nil), s.join("us", nil)
		where := func() []bool {
			return []bool{s.exists(s.configMap("note")), eu.has(s.configMap("note")), us.has(s.configMap("note"))}
		}
		app := s.submitSteps([]v1beta1.Component{web("web", "web:1"), note("note", "one")}, `{type: deploy2runtime, properties: {clusters: [local, `+eu.name+`]}}`)
		s.waitRunning(app)
		s.equal("where the note is", []bool{true, true, false}, where())
		s.equal("entries of status.services", 4, len(app.Status.Services))
		env.Update(s, app, func() { withWorkflow(app, `steps: [{type: deploy2runtime}]`) })
		s.waitRunning(app)
		s.waitTracked(app)
		s.equal("where it is then", []bool{false, true, true}, where())
	})
	s.inBothSpellings("a step that delivers to every member", func(s *scene, p spelling) {
		eu, us := s.join("eu", nil), s.join("us", nil)
		app := s.probe("app", p, "all: "+p.pick("multicluster", "op")+".#ListClusters\n"+p.call("load", "oam.#LoadComponets", "")+
			`each: {for name in all.$returns.outputs.clusters if name =~ context.namespace {`+
			p.call("(name)", "oam.#ApplyComponent", `cluster: name, value: load.$returns.value.note`)+`}}`)
		app.Spec.Components = []v1beta1.Component{note("note", "one")}
		s.deliverApp(app)
		s.equal("the texts", []string{"one", "one"}, []string{eu.noteText("note"), us.noteText("note")})
	})
	s.run("a cloud resource's Secret goes to the members that answer", func(s *scene) {
		eu, down, us := s.join("eu", nil), s.newMember("down", nil), s.join("us", nil)
		outage := down.proxy.Drop(s, func(testenv.Request) bool { return true })
		down.register()
		s.create(&v1beta1.ComponentDefinition{ObjectMeta: s.meta("database"), Spec: v1beta1.ComponentDefinitionSpec{
			Workload:  v1beta1.WorkloadDescriptor{Type: "configurations.terraform.core.oam.dev"},
			Schematic: &v1beta1.Schematic{Terraform: &v1beta1.TerraformSchematic{Type: "hcl", Configuration: "x = 1"}},
		}})
		app := withPolicies(s.app("app", component("db", "database", "{writeConnectionSecretToRef: {name: login}}")),
			policyOf("env-binding", "{envs: [{name: live, placement: {clusterSelector: {name: "+eu.name+"}}}]}"))
		s.create(withWorkflow(app, fmt.Sprintf(`steps: [{type: deploy-cloud-resource, properties: {env: live}},
			{type: share-cloud-resource, properties: {env: live, placements: [{cluster: %s}, {cluster: %s}]}}]`, down.name, us.name)))
		standInConfiguration.report(s, "db-live", terraformAvailable)
		s.createAll(secret("login-live", "stringData: {password: open-sesame}"))
		s.waitMessage(app, "cluster "+down.name+" is unreachable")
		readOn(us, s.secret("login"))
		outage.Lift()
		s.waitRunning(app)
		for _, m := range []*member{eu, down, us} {
			s.equal("the copy", "open-sesame", string(readOn(m, s.secret("login")).Data["password"]))
		}
		s.requireOnlyInSecrets(app, "open-sesame")
	})
}

func TestRefObjectsOnMembers(t *testing.T) {
	s := newScene(t, withMembers)
	from := func(name, cluster, rest string) v1beta1.Component {
		return component(name, "ref-objects", fmt.Sprintf("{objects: [{resource: configmap, cluster: %s, %s}]}", cluster, rest))
	}
	s.run("one name in two clusters stays apart, and a source is followed", func(s *scene) {
		eu, elsewhere := s.join("eu", nil), env.Namespace(s)
		s.createAll(labelledNote("source", "home") + "\n---\n" + labelledNote("other", "home"))
		eu.seed(labelledNote("source", "abroad"))
		us := s.join("us", nil)
		app := withPolicies(s.app("app", from("home", "local", "name: source"), from("abroad", eu.name, "labelSelector: {copy: me}")),
			topologyOf("us", us), namedPolicy("elsewhere", "topology", "{namespace: "+elsewhere+"}"),
			namedPolicy("home", "override", "{selector: [home]}"), namedPolicy("abroad", "override", "{selector: [abroad]}"))
		app.Annotations[oam.AnnotationAutoUpdate] = "true"
		s.deliverApp(withWorkflow(app, `steps: [{type: deploy, properties: {policies: [us, home]}}, {type: deploy, properties: {policies: [elsewhere, abroad]}}]`))
		target := s.in(s.T, elsewhere)
		s.equal("the texts", []string{"home", "abroad"}, []string{us.noteText("source"), target.text("source")})
		s.equal("the control plane's other object was copied", false, s.exists(target.configMap("other")))
		s.must(eu.Client.Patch(s.Context(), s.configMap("source"), mergePatch(`{"data":{"text":"changed"}}`)))
		target.waitText("source", "changed")
	})
	s.run("a config is distributed, though an Application has placed its source", func(s *scene) {
		eu, us := s.join("eu", nil), s.join("us", nil)
		s.deliverApp(withWorkflow(s.app("maker", []v1beta1.Component{}...), `steps: [{type: create-config, properties: {name: login, config: {user: me}}}]`))
		s.deliverApp(withPolicies(s.app("placer", note("note", "one")), policyOf("topology", "{clusters: [local]}")))
		s.deliverApp(withPolicies(s.app("app", from("note", "local", ""), component("login", "ref-objects", "{objects: [{resource: secret}]}")), topologyOf("all", eu, us)))
		for _, m := range []*member{eu, us} {
			s.equal("the copies", []string{"one", `{"user":"me"}`}, []string{m.noteText("note"), string(readOn(m, s.secret("login")).Data["input-properties"])})
		}
	})
	s.run("a member that is down does not have nothing", func(s *scene) {
		eu := s.newMember("eu", nil)
		outage := eu.proxy.Drop(s, func(testenv.Request) bool { return true })
		eu.register()
		eu.seed(labelledNote("source", "abroad"))
		app := withPolicies(s.app("app", from("source", eu.name, "labelSelector: {copy: me}")), policyOf("topology", "{clusters: [local]}"))
		s.create(app)
		s.waitMessage(app, "cluster "+eu.name+" is unreachable")
		s.equal("revisions", 0, len(s.revisions(app)))
		outage.Lift()
		s.waitText("source", "abroad")
	})
	s.stop()
	s.start(withMembers, "--ref-objects-available-scope=cluster")
	eu := s.join("eu", nil)
	s.waitMessage(s.submit("app", from("source", eu.name, "")), "out of reach (--ref-objects-available-scope=cluster)")
	s.requireNone("read of the member", eu.proxy.Requests().Filter(to("configmaps")))
}
