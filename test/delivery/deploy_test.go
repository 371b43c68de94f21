package delivery_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

func namedPolicy(name, policyType, parameters string) v1beta1.ApplicationPolicy {
	return v1beta1.ApplicationPolicy{Name: name, Type: policyType, Properties: properties(parameters)}
}

func servicesOf(app *v1beta1.Application) (services []string) {
	for _, service := range app.Status.Services {
		services = append(services, fmt.Sprintf("%s/%s/%s %t", service.Cluster, service.Namespace, service.Name, service.Healthy))
	}
	return services
}

func TestDeploy(t *testing.T) {
	s := newScene(t)

	s.run("topology places a copy in each namespace, and a dropped one is swept", func(s *scene) {
		other := env.Namespace(s)
		here := namedPolicy("here", "topology", `{clusterLabelSelector: {}}`)
		app := s.deliverApp(withPolicies(s.app("app", note("note", "x")), here, namedPolicy("there", "topology", `{clusters: [local], namespace: `+other+`}`)))
		s.equal("steps", map[string]string{"deploy-here": "succeeded", "deploy-there": "succeeded"}, stepEndings(app))
		s.equal("services", []string{"local/" + s.namespace + "/note true", "local/" + other + "/note true"}, servicesOf(app))
		far := read(s, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: other, Name: "note"}})
		s.equal("the cluster label", "local", far.Labels[oam.LabelCluster])
		s.requireRecreated(far)

		near := read(s, s.configMap("note"))
		env.Update(s, app, func() { app.Spec.Policies = []v1beta1.ApplicationPolicy{here} })
		env.WaitGone(s, far)
		s.requireKept(near)
	})

	s.run("override patches, adds and selects, and health follows the result", func(s *scene) {
		app := s.deliverApp(withPolicies(s.app("app", web("web", "web:1", trait("labels", "{a: b}")), note("dropped", "")), namedPolicy("prod", "override", `
components:
- {name: "w*", properties: {image: "web:2"}, traits: [{type: scaler, properties: {replicas: 3}}, {type: labels, disable: true}]}
- {name: added, type: worker, properties: {image: "added:1"}}
selector: [web, added]`)))
		deployment := s.waitImage("web", "web:2")
		s.equal("replicas", int32(3), *deployment.Spec.Replicas)
		s.equal("the disabled trait's label", "", deployment.Labels["a"])
		s.equal("objects", []string{"Deployment/added", "Deployment/web", "Service/web"}, s.owned(app))
		env.SetDeploymentReady(s, s.namespace, "added", false)
		s.waitMessage(app, `component "added" is not healthy`)
	})

	s.run("replication makes a copy for each key, which has its own inputs", func(s *scene) {
		s.define("shard", `parameter: text: *context.replicaKey | string
output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "\(context.name)-\(context.replicaKey)", data: text: parameter.text}`)
		giver, taker := component("giver", "shard", "{}"), component("taker", "shard", "{}")
		s.must(yamlInto(`[{name: key, valueFrom: 'output.data.text + "!"'}]`, &giver.Outputs))
		s.must(yamlInto(`[{from: key, parameterKey: text}]`, &taker.Inputs))
		app := withWorkflow(s.app("app", taker, giver), `steps: [{name: deploy, type: deploy, properties: {policies: [shards]}}]`)
		s.deliverApp(withPolicies(app, namedPolicy("shards", "replication", `{keys: [east, west], selector: [giver, taker]}`)))
		s.equal("texts", []string{"east!", "west!"}, []string{s.text("taker-east"), s.text("taker-west")})
		s.requireRecreated(s.configMap("taker-west"))
		s.remove(app)
		s.equal("objects", []string(nil), s.owned(app))
	})

	s.run("a component waits for its dependency, and the message says which", func(s *scene) {
		app := s.submitFlow(`steps: [{name: deploy, type: deploy}]`, after(note("note", "x"), "web"), web("web", "web:1"))
		s.waitStatus(app, "both in the message", func() bool {
			return stepOf(app, "deploy").Message == "local///note is waiting dependents, local///web is not healthy"
		})
		s.equal("objects", []string{"Deployment/web", "Service/web"}, s.owned(app))
		s.waitRunning(app)
	})

	s.run("env-binding drives generated steps", func(s *scene) {
		other := env.Namespace(s)
		s.define("greeting", greeting("hello"))
		app := s.deliverApp(withPolicies(s.app("app", greet("all")), namedPolicy("envs", "env-binding", `
envs:
- {name: test, placement: {namespaceSelector: {name: `+other+`}}, patch: {components: [{name: card, type: greeting, properties: {who: testers}}]}}
- {name: prod, placement: {clusterSelector: {name: local}}}`)))
		s.equal("steps", map[string]string{"deploy-envs-test": "succeeded", "deploy-envs-prod": "succeeded"}, stepEndings(app))
		far := read(s, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: other, Name: "card"}})
		s.equal("texts", []string{"hello testers", "hello all"}, []string{far.Data["text"], s.text("card")})
	})

	for name, tc := range map[string]struct {
		policy     v1beta1.ApplicationPolicy
		components []v1beta1.Component
		message    string
	}{
		"an unknown cluster":  {policy: policyOf("topology", `{clusters: [mars]}`), message: `there is no cluster "mars"`},
		"an unknown property": {policy: policyOf("topology", `{namspace: prod}`), message: "namspace"},
		"a cycle": {
			policy: policyOf("topology", `{}`), components: []v1beta1.Component{after(note("a", ""), "b"), after(note("b", ""), "a")}, message: "cycle: a -> b -> a",
		},
		"an unknown dependency": {policy: policyOf("topology", `{}`), components: []v1beta1.Component{after(note("a", ""), "typo")}, message: `depends on "typo"`},
	} {
		s.run(name+" fails the run before anything is applied", func(s *scene) {
			app := withPolicies(s.app("app", append(tc.components, note("note", ""))...), tc.policy)
			s.create(app)
			s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
			s.waitMessage(app, tc.message)
			s.equal("objects", []string(nil), s.owned(app))
		})
	}
	s.run("an override of a component leaves those with longer names", func(s *scene) {
		s.deliverUnder(policyOf("override", `{components: [{name: db, properties: {image: "db:2"}}]}`), web("db", "db:1"), web("db-proxy", "proxy:1"))
		images := []string{mainContainer(read(s, s.deployment("db"))).Image, mainContainer(read(s, s.deployment("db-proxy"))).Image}
		s.equal("the images", []string{"db:2", "proxy:1"}, images)
	})
}
