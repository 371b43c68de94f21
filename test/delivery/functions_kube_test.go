package delivery_test

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func (s *scene) createLabelled(name, group string) *corev1.ConfigMap {
	s.Helper()
	configMap := s.configMap(name)
	configMap.Labels, configMap.Data = map[string]string{"group": group}, map[string]string{"text": name}
	s.create(configMap)
	return configMap
}

func TestKubeFunctionsWrite(t *testing.T) {
	s := newScene(t)
	s.inBothSpellings("what is applied is repaired and collected", func(s *scene, p spelling) {
		app := s.probe("app", p,
			p.call("one", "kube.#Apply", named("ConfigMap", "one")+`, value: data: text: "first"`)+
				p.call("many", "kube.#ApplyInParallel", `value: [for n in ["two", "three"] {apiVersion: "v1", kind: "ConfigMap", metadata: {name: n, namespace: context.namespace}}]`)+
				`seen: [one.$returns.value.metadata.uid != "", for o in many.$returns.value {o.metadata.labels["app.oam.dev/name"]}]`)
		s.requireSeen(app, `[true, app, app]`)
		s.equal("objects", []string{"ConfigMap/app", "ConfigMap/one", "ConfigMap/three", "ConfigMap/two"}, s.tracked(s.trackers(app)...))
		s.setText("one", "drifted")
		s.waitText("one", "first")
		s.remove(app)
	})
	s.inBothSpellings("a patch is kept, and leaves others' metadata to them", func(s *scene, p spelling) {
		app := s.probe("app", p,
			p.call("gate", "kube.#Read", named("ConfigMap", "gate"))+`wait: builtin.#ConditionalWait & {$params: continue: gate.$returns.err == _|_}`+"\n"+
				p.call("patched", "kube.#Patch", `value: {apiVersion: "apps/v1", kind: "Deployment", metadata: {name: "web", namespace: context.namespace}}
					patch: spec: template: spec: {
						// +patchKey=name
						containers: [{name: "side", image: "side:1"}]
					}`)+
				`seen: [for c in patched.$returns.result.spec.template.spec.containers {c.name}]`, web("web", "web:1"))
		s.create(app)
		s.waitStatus(app, "the probe to wait", func() bool { s.reportReady(); return stepOf(app, "probe").Phase == v1beta1.StepRunning })
		s.patch(s.deployment("web"), `{"metadata":{"annotations":{"theirs":"1"}}}`)
		s.create(s.configMap("gate"))
		s.waitRunning(app)
		s.equal("containers", `["web","side"]`, s.text("app"))

		s.patch(s.deployment("web"), `{"metadata":{"annotations":{"theirs":"2"}},"spec":{"template":{"spec":{"containers":[{"name":"web","image":"web:1"}]}}}}`)
		repaired := s.deployment("web")
		env.WaitFor(s, repaired, "the patch to be restored", func() bool { return len(repaired.Spec.Template.Spec.Containers) == 2 })
		s.equal("their annotation", "2", repaired.Annotations["theirs"])
	})
	s.run("no write takes another's object", func(s *scene) {
		s.deliver("owner", note("taken", "one"))
		taken, p := read(s, s.configMap("taken")), spelling{}
		s.requireProbeFails(s.probe("apply", p, p.call("c", "kube.#Apply", named("ConfigMap", "taken"))), "managed by other application")
		s.requireProbeFails(s.probe("patch", p, p.call("c", "kube.#Patch", named("ConfigMap", "taken")+`, patch: data: more: "x"`)), "managed by other application")
		s.requireProbeFails(s.probe("delete", p, p.call("c", "kube.#Delete", named("ConfigMap", "taken"))), "managed by other application")
		s.requireUntouched(taken)
	})
	s.run("a Secret's value rests in no record", func(s *scene) {
		source, p := s.secret("source"), spelling{}
		source.StringData = map[string]string{"key": "open-sesame"}
		s.create(source)
		app := s.probe("app", p, p.call("r", "kube.#Read", named("secret", "source"))+`seen: r.$returns.value.data.key`)
		s.requireSeen(app, "b3Blbi1zZXNhbWU=")
		s.requireNoLeak(app, "open-sesame")
	})
	s.run("bad inputs", func(s *scene) {
		p := spelling{}
		abroad := s.probe("cluster", p, p.call("c", "kube.#Apply", `cluster: "eu", `+named("ConfigMap", "x")))
		s.create(abroad)
		s.waitMessage(abroad, "cluster eu", "--enable-cluster-gateway")
		s.requireProbeFails(s.probe("kind", p, p.call("c", "kube.#Apply", `value: metadata: name: "x"`)), "apiVersion and a kind")
		s.requireProbeFails(s.probe("name", p, p.call("c", "kube.#Read", named("ConfigMap", ""))), "metadata.name")
		s.requireProbeFails(s.probe("absent", p, p.call("c", "kube.#Patch", named("ConfigMap", "x")+", patch: {}")), "/x not found")
		s.requireProbeFails(s.probe("labels", p, p.call("c", "kube.#List", named("ConfigMap", "")+`, filter: matchingLabels: a: "b,c"`)), "filter.matchingLabels")
		s.equal("x exists", false, s.exists(s.configMap("x")))
	})
}

func TestKubeFunctionsDelete(t *testing.T) {
	s := newScene(t)
	matching := `, filter: {namespace: context.namespace, matchingLabels: group: "old"}`
	s.inBothSpellings("by name and by filter", func(s *scene, p spelling) {
		kept := s.createLabelled("kept", "new")
		s.createLabelled("old-1", "old")
		held := s.createLabelled("old-2", "old")
		s.patch(held, `{"metadata":{"finalizers":["example.com/hold"]}}`)
		s.requireSeen(s.probe("app", p,
			p.call("own", "kube.#Delete", named("ConfigMap", "own"))+
				p.call("absent", "kube.#Delete", named("ConfigMap", "absent"))+
				p.call("all", "kube.#Delete", named("configmap", "kept")+matching)+
				p.call("unknown", "kube.#Delete", named("Unknown", "x"))+
				`seen: [for c in [own, absent, all, unknown] {c.$returns.err != _|_}]`, note("own", "one")), `[false, false, false, true]`)
		s.settle()
		s.equal("what exists", []bool{false, false}, []bool{s.exists(s.configMap("own")), s.exists(s.configMap("old-1"))})
		s.equal("the held one is being deleted", true, read(s, held).DeletionTimestamp != nil)
		s.requireUntouched(kept)
		s.patch(held, `{"metadata":{"finalizers":null}}`)
	})
	s.run("a filter spares another's object", func(s *scene) {
		s.deliver("owner", objects("a", `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {group: old}}}`))
		theirs, free, p := read(s, s.configMap("a")), s.createLabelled("b", "old"), spelling{}
		s.requireProbeFails(s.probe("app", p, p.call("c", "kube.#Delete", named("ConfigMap", "")+matching)), "managed by other application")
		s.requireUntouched(theirs)
		s.equal("the free one exists", false, s.exists(free))
	})
	s.run("a filter's match is protected like any other", func(s *scene) {
		s.createAll(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, labels: {group: old}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
		claim, p := read(s, &corev1.PersistentVolumeClaim{ObjectMeta: s.meta("data")}), spelling{}
		app := withPolicies(s.probe("app", p, p.call("c", "kube.#Delete", named("PersistentVolumeClaim", "")+matching)), policyOf("release", `{deletionProtection: true}`))
		s.create(app)
		s.waitMessage(app, "is protected from deletion")
		s.requireKept(claim)
		s.patch(claim, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, oam.AnnotationConfirmDeletion, claim.UID))
		s.waitRunning(app)
		s.equal("it is left", false, s.exists(claim) && claim.DeletionTimestamp == nil)
	})
	s.run("a filter never spans namespaces", func(s *scene) {
		kept, p := s.createLabelled("kept", s.namespace), spelling{}
		s.requireProbeFails(s.probe("app", p, p.call("c", "kube.#Delete", named("ConfigMap", "")+`, filter: matchingLabels: group: context.namespace`)), "filter.namespace")
		s.requireUntouched(kept)
	})
}

func TestKubeFunctionsRead(t *testing.T) {
	s := newScene(t)
	s.inBothSpellings("objects and lists", func(s *scene, p spelling) {
		s.createLabelled("a", "x")
		s.createLabelled("b", "x")
		s.createLabelled("c", "y")
		filter, list := `, filter: {namespace: context.namespace, matchingLabels: group: "x"}`, p.pick("values", "list")
		s.requireSeen(s.probe("app", p,
			p.call("found", "kube.#Read", named("ConfigMap", "a"))+
				p.call("absent", "kube.#Read", named("ConfigMap", "z"))+
				p.call("unknown", "kube.#Read", `value: {apiVersion: "none.example.com/v1", kind: "Thing", metadata: name: "a"}`)+
				p.call("global", "kube.#Read", `value: {apiVersion: "v1", kind: "Namespace", metadata: name: context.namespace}`)+
				p.call("some", "kube.#List", `resource: {apiVersion: "v1", kind: "ConfigMap"}`+filter)+
				p.call("none", "kube.#List", `value: {apiVersion: "v1", kind: "PodList"}`+filter)+
				p.call("unserved", "kube.#List", `resource: {apiVersion: "v1", kind: "Thing"}`)+
				`seen: {
					text: found.$returns.value.data.text, phase: global.$returns.value.status.phase, asked: absent.$returns.value.metadata.name
					errs: [for c in [found, absent, unknown, some, none, unserved] {c.$returns.err != _|_}]
					names: [for o in some.$returns.`+list+`.items {o.metadata.name}], pods: none.$returns.`+list+`.items
				}`), `{text: a, phase: Active, asked: z, errs: [false, true, true, false, false, true], names: [a, b], pods: []}`)
	})
	s.run("through ql", func(s *scene) {
		s.createLabelled("a", "x")
		s.requireSeen(s.probe("app", spelling{}, `
			one: ql.#Read & {`+named("ConfigMap", "a")+`}
			all: ql.#List & {resource: {apiVersion: "v1", kind: "ConfigMap"}, filter: {namespace: context.namespace, matchingLabels: group: "x"}}
			seen: [one.value.data.text, len(all.list.items)]`), `[a, 1]`)
	})
	s.run("an outage is not absence", func(s *scene) {
		s.createLabelled("there", "x")
		p := spelling{}
		outage := s.proxy.Fail(s, http.StatusServiceUnavailable, func(r testenv.Request) bool { return r.Verb == "get" && r.Name == "there" })
		app := s.probe("app", p, p.call("r", "kube.#Read", named("ConfigMap", "there"))+`seen: r.$returns.err == _|_`)
		s.create(app)
		outage.WaitHits(s, 1)
		outage.Lift()
		s.waitRunning(app)
		s.equal("it was found", "true", s.text("app"))
	})
	s.run("nor is a refusal, even of what a watch holds", func(s *scene) {
		s.deliver("owner", password("sesame"))
		s.createAll(configMapWriter)
		p := spelling{}
		for name, call := range map[string]string{
			"read": p.call("c", "kube.#Read", named("Secret", "login")),
			"list": p.call("c", "kube.#List", named("Secret", "")+", filter: namespace: context.namespace"),
		} {
			app := s.probe(name, p, call)
			app.Annotations[oam.AnnotationServiceAccount] = "deployer"
			s.requireProbeFails(app, "forbidden", "deployer")
		}
	})
	s.run("a waiting step watches what it has read", func(s *scene) {
		p := spelling{}
		app := s.probe("app", p, p.call("r", "kube.#Read", named("ServiceAccount", "awaited"))+
			`wait: builtin.#ConditionalWait & {$params: continue: r.$returns.err == _|_}`)
		watches := func(want int) {
			testenv.Eventually(s, "the watches of the object", func() error {
				open := s.proxy.Open().Filter(func(r testenv.Request) bool { return r.IsWatch() && r.Name == "awaited" })
				if len(open) != want {
					return fmt.Errorf("want %d, got:\n%s", want, open)
				}
				return nil
			})
		}
		s.create(app)
		watches(1)
		s.create(&corev1.ServiceAccount{ObjectMeta: s.meta("awaited")})
		s.waitRunning(app)
		watches(0)

		s.delete(&corev1.ServiceAccount{ObjectMeta: s.meta("awaited")})
		held := s.probe("held", p, p.call("r", "kube.#Read", named("ServiceAccount", "awaited"))+`wait: builtin.#ConditionalWait & {$params: continue: false}`)
		held.Finalizers = []string{"example.com/held"}
		s.create(held)
		watches(1)
		s.delete(held)
		watches(0) // although the Application stays
		s.patch(held, `{"metadata":{"finalizers":null}}`)
	})
}
