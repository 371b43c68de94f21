package delivery_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func (m *member) waitText(name, text string) {
	m.s.Helper()
	configMap := m.s.configMap(name)
	m.WaitFor(m.s, configMap, "the text "+text+" on "+m.name, func() bool { return configMap.Data["text"] == text })
}

func (m *member) requireRecreated(object client.Object) {
	m.s.Helper()
	uid := readOn(m, object).GetUID()
	m.s.must(m.Client.Delete(m.s.Context(), object))
	defer m.s.logLatency("recreation on a member")()
	m.WaitFor(m.s, object, "the object to come back", func() bool { return object.GetUID() != uid })
}

// everywhere deploys to all the members in one step.
func everywhere(app *v1beta1.Application, members ...*member) *v1beta1.Application {
	return withPolicies(app, topologyOf("all", members...))
}

func TestFleet(t *testing.T) {
	s := newScene(t, withMembers)

	s.run("a staged rollout, with health and repair on each cluster", func(s *scene) {
		staging, east, west := s.join("a", map[string]string{"tier": "staging"}), s.join("b", map[string]string{"tier": "prod"}), s.join("c", map[string]string{"tier": "prod"})
		app := withWorkflow(s.app("app", web("web", "web:1"), objects("key", secret("key", "k"))), `
steps:
- {name: staging, type: deploy, properties: {policies: [staging]}}
- {name: prod, type: deploy, properties: {auto: false, policies: [prod, larger]}}`)
		s.create(withPolicies(app, namedPolicy("staging", "topology", `{clusterLabelSelector: {tier: staging}}`),
			namedPolicy("prod", "topology", `{clusterLabelSelector: {tier: prod}}`),
			namedPolicy("larger", "override", `{components: [{name: web, traits: [{type: scaler, properties: {replicas: 3}}]}]}`)))
		s.waitStatus(app, "the approval", func() bool {
			staging.ReportWorkloadsReady(s, s.namespace)
			return app.Status.Phase == v1beta1.PhaseWorkflowSuspending
		})
		s.equal("production before the approval", false, east.has(s.deployment("web")))
		s.resume(app)
		s.waitRunning(app)
		var services []string
		for m, replicas := range map[*member]int32{staging: 1, east: 3, west: 3} {
			deployment := readOn(m, s.deployment("web"))
			s.equal("replicas", replicas, *deployment.Spec.Replicas)
			s.equal("the cluster label", m.name, deployment.Labels[oam.LabelCluster])
		}
		for _, m := range s.members {
			services = append(services, m.name+"/"+s.namespace+"/web true", m.name+"/"+s.namespace+"/key true")
		}
		s.equal("services", services, servicesOf(app))
		s.equal("on the control plane", false, s.exists(s.deployment("web")))

		done := s.logLatency("unhealthy on a member")
		west.SetDeploymentReady(s, s.namespace, "web", false)
		s.waitMessage(app, `component "web" is not healthy in cluster `+west.name)
		done()
		west.SetDeploymentReady(s, s.namespace, "web", true)
		east.requireRecreated(s.service("web"))
		east.requireRecreated(s.secret("key"))
		s.waitRunning(app)

		s.rewrite(app, []v1beta1.ApplicationPolicy{app.Spec.Policies[0], topologyOf("prod", east), app.Spec.Policies[2]}, app.Spec.Components...)
		s.waitPhase(app, v1beta1.PhaseWorkflowSuspending)
		s.resume(app)
		s.waitRunning(app)
		west.WaitGone(s, s.deployment("web"), s.secret("key"))
		readOn(east, s.deployment("web"))
		s.remove(app)
		s.equal("left on members", []bool{false, false}, []bool{staging.has(s.deployment("web")), east.has(s.secret("key"))})
	})

	s.run("templates see their cluster and its version, and replicas go to each", func(s *scene) {
		a, b := s.join("a", nil), s.join("b", nil)
		s.define("where", `output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.replicaKey
data: text: "\(context.cluster) \(context.clusterVersion.gitVersion) \(context.clusterVersion.minor)"}`)
		app := withWorkflow(s.app("app", component("where", "where", "{}")), `steps: [{name: deploy, type: deploy, properties: {policies: [all, copies]}}]`)
		s.deliverApp(withPolicies(app, topologyOf("all", a, b), namedPolicy("copies", "replication", `{keys: [one, two], selector: [where]}`)))
		for _, m := range s.members {
			version := serverVersion(s, m.Config)
			m.waitText("one", fmt.Sprint(m.name, " ", version.GitVersion, " ", version.Minor))
			readOn(m, s.configMap("two"))
		}
	})

	s.run("a label sends an object elsewhere, and it counts for its component", func(s *scene) {
		a := s.join("a", nil)
		s.define("pinned", `output: {apiVersion: "v1", kind: "ConfigMap", metadata: labels: "app.oam.dev/cluster": "local"}`)
		app := s.deliverApp(everywhere(s.app("app", component("pinned", "pinned", "{}")), a))
		s.equal("services", []string{a.name + "/" + s.namespace + "/pinned true"}, servicesOf(app))
		s.equal("where it is", []bool{true, false}, []bool{s.exists(s.configMap("pinned")), a.has(s.configMap("pinned"))})
	})

	s.run("an Application that moves to another name of the same cluster keeps its objects", func(s *scene) {
		old, renamed := s.join("old", nil), s.newMember("new", nil)
		renamed.secret.Data = old.secret.Data
		renamed.register()
		app := s.deliverApp(everywhere(s.app("app", note("note", "x"), note("dropped", "")), old))
		uid := readOn(old, s.configMap("note")).UID
		s.rewrite(app, []v1beta1.ApplicationPolicy{topologyOf("all", renamed)}, note("note", "x"))
		s.waitRunning(app)
		s.equal("trackers", 1, len(s.trackers(app)))
		s.equal("the object's UID", uid, readOn(old, s.configMap("note")).UID)
		s.equal("what is no longer rendered", false, old.has(s.configMap("dropped")))
	})

	s.run("a kind that only the member has, and the identity goes along", func(s *scene) {
		a := s.join("a", nil)
		group := s.namespace + ".example.com"
		s.deliverApp(everywhere(s.app("kinds", objects("kinds", crd(group, ""),
			"{apiVersion: "+group+"/v1, kind: Widget, metadata: {name: one}}")), a))

		app := everywhere(s.app("app", note("note", "x")), a)
		app.Annotations[oam.AnnotationUsername] = "dev"
		s.create(app)
		s.waitMessage(app, `User "dev" cannot`, a.name)
		s.must(a.Client.Create(s.Context(), &rbacv1.RoleBinding{
			ObjectMeta: s.meta("dev"), Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "dev"}}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		}))
		s.waitRunning(app)
	})

	s.run("a new cluster that matches is deployed to only on request", func(s *scene) {
		edge := map[string]string{"tier": "edge"}
		first, hits := s.join("a", edge), s.hitCounter()
		s.stepType("count", `import "vela/http"
`+hits.post("call"))
		flow := func(name string) *v1beta1.Application {
			return withPolicies(withWorkflow(s.app(name, note(name, "x")), `
steps:
- {name: group, type: step-group, subSteps: [{name: deploy, type: deploy, properties: {policies: [edge]}}]}
- {name: count, type: count}`), namedPolicy("edge", "topology", `{clusterLabelSelector: {tier: edge}}`))
		}
		following := flow("following")
		following.Annotations[oam.AnnotationFollowClusters] = "true"
		staying := s.deliverApp(flow("staying"))
		s.deliverApp(following)
		before := readOn(first, s.configMap("following"))

		second := s.join("b", edge)
		second.waitText("following", "x")
		s.waitStatus(following, "both clusters", func() bool {
			return len(following.Status.Services) == 2 && ready(following).Status == corev1.ConditionTrue
		})
		s.waitEvent(following, corev1.EventTypeNormal, "NewCluster", second.name)
		s.equal("steps", map[string]string{"group": "succeeded", "deploy": "succeeded", "count": "succeeded"}, stepEndings(following))
		s.equal("the first cluster's object", before, readOn(first, s.configMap("following")))
		s.settle()
		s.equal("calls of the later step", int64(2), hits.hits.Load())
		s.equal("the other Application", false, second.has(s.configMap("staying")))
		s.equal("its services", []string{first.name + "/" + s.namespace + "/staying true"}, servicesOf(read(s, staying)))

		s.patch(first.secret, `{"metadata":{"labels":{"tier":"retired"}}}`)
		first.requireRecreated(s.configMap("following"))
		first.requireRecreated(s.configMap("staying"))
	})

	// Eight copies of what cannot be compressed are more than etcd stores in one tracker.
	s.run("300 kB of manifests go to 8 clusters", func(s *scene) {
		noise := make([]byte, 225_000)
		_, err := rand.NewChaCha8([32]byte{}).Read(noise)
		s.must(err)
		s.define("bulk", `parameter: text: string
output: {apiVersion: "v1", kind: "ConfigMap", metadata: name: context.cluster, data: text: parameter.text}`)
		for i := range 8 { // three servers stand for them, so the objects' names differ
			s.join(fmt.Sprint("m", i), nil)
		}
		text := base64.StdEncoding.EncodeToString(noise)
		app := s.deliverApp(everywhere(s.app("app", component("bulk", "bulk", fmt.Sprintf("{text: %q}", text))), s.members...))
		for _, m := range s.members {
			s.equal("the text is whole", true, readOn(m, s.configMap(m.name)).Data["text"] == text)
		}
		s.Logf("the tracker has %d bytes", len(s.json(s.waitTracked(app))))
		last := s.members[7]
		last.requireRecreated(s.configMap(last.name))
		s.remove(app)
		s.equal("left", false, last.has(s.configMap(last.name)))
	})
}

func TestARestartWritesNothingToAFleet(t *testing.T) {
	s := newScene(t, withMembers)
	a := s.join("a", nil)
	s.deliverApp(everywhere(s.app("app", store("shop", "shop:1")...), a))
	requests := a.proxy.Record()
	s.requireQuiet()
	s.requireNone("write to the member", requests().Filter(testenv.Request.IsWrite))
}

func TestMembersAreOffWithoutTheFlag(t *testing.T) {
	s := newStoppedScene(t)
	a := s.join("a", nil)
	s.start(withMembers)
	app := s.deliverApp(everywhere(s.app("app", note("note", "x")), a))
	s.stop()
	s.start()
	s.waitMessage(app, a.name, withMembers)
	s.delete(app)
	s.waitMessage(app, "cannot be removed", withMembers)
	other := everywhere(&v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "other", Labels: app.Labels},
		Spec: v1beta1.ApplicationSpec{Components: app.Spec.Components}}, a)
	s.create(other)
	s.waitMessage(other, "there is no cluster", withMembers)
	readOn(a, s.configMap("note"))
}
