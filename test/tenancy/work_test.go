package tenancy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	shopTemplate = `{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {
  colour: "{{ .Values.colour }}", found: "{{ (lookup "v1" "ConfigMap" .Release.Namespace "looked-up").data }}"}}`
	login = `{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {username: reader, password: letmein}}`

	copier = `
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: {name: copier}
spec:
  workload: {type: autodetects.core.oam.dev}
  schematic:
    cue:
      template: |
        import "vela/kube"
        source: kube.#Get & {$params: resource: {apiVersion: "v1", kind: "ConfigMap", metadata: {namespace: parameter.from, name: "called"}}}
        output: {apiVersion: "v1", kind: "ConfigMap", data: source.$returns.data}
        parameter: from: string
`
	everything = `components: [
  {name: web, type: webservice, properties: {image: "web:1", ports: [{port: 80, expose: true}]}, traits: [{type: scaler, properties: {replicas: 2}}]},
  {name: copy, type: copier, properties: {from: %[1]s}},
  {name: referred, type: ref-objects, properties: {objects: [{resource: configmap, namespace: %[1]s, name: referred}]}},
  {name: shop, type: helmchart, properties: {
    chart: {source: shop, repoURL: "%[2]s", version: 1.0.0, auth: {secretRef: {name: login}}}, valuesFrom: [{kind: ConfigMap, name: values}]}}],
policies: [{name: here, type: topology, properties: {clusters: [local], namespace: %[3]s}}],
workflow: {steps: [
  {name: deploy, type: deploy, properties: {policies: [here]}},
  {name: read, type: read-object, properties: {apiVersion: v1, kind: Secret, name: login, namespace: %[3]s}, outputs: [{name: word, valueFrom: output.value.data.password}]},
  {name: export, type: export2secret, inputs: [{from: word, parameterKey: data.word}], properties: {secretName: exported}},
  {name: config, type: create-config, properties: {name: mail, config: {host: mail}}},
  {name: find, type: collect-service-endpoints, properties: {port: 80}},
  {name: await, type: depends-on-app, properties: {name: other, namespace: %[3]s}}]}`
)

// allWorkIsTheAuthors goes down each path on which a request is made for an Application.
func allWorkIsTheAuthors(s *scene) {
	s.admin.create(copier, login, noteObject(s.vault, "called"), noteObject(s.vault, "referred"), noteObject(s.home, "looked-up"),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: "colour: red"}}`)
	app := s.alice.submit("app", fmt.Sprintf(everything, s.vault, s.allowed.URL, s.home))
	s.waitSent("watch", "pods", "") // the diagnosis of the unready workload
	s.SetDeploymentReady(s, s.home, "web", true)
	s.waitSent("watch", "applications", "")
	s.alice.submit("other", "components: []")
	s.waitRunning(app)
	for _, sent := range [][3]string{
		{"patch", "deployments", "web"}, {"get", "configmaps", "called"}, {"get", "configmaps", "referred"},
		{"get", "configmaps", "values"}, {"get", "configmaps", "looked-up"}, {"list", "secrets", ""}, {"get", "secrets", "login"},
		{"patch", "secrets", "exported"}, {"create", "secrets", "workflow-app-context"}, {"patch", "secrets", "mail"}, {"get", "services", "web"},
	} {
		s.waitSent(sent[0], sent[1], sent[2])
	}

	// The resync is minutes away, so only a watch can bring these about.
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.home, Name: "web"}}
	s.admin.patch(web, "spec: {replicas: 9}")
	s.WaitFor(s, web, "the repair", func() bool { return *web.Spec.Replicas == 2 })
	s.waitSent("list", "horizontalpodautoscalers", "")
	s.SetDeploymentReady(s, s.home, "web", false)
	s.waitSays(app, `"status":"unhealthy"`)

	s.must(s.Client.Delete(s.Context(), app))
	s.WaitGone(s, app, web, configMap(s.home, "shop"))
	s.waitSent("delete", "deployments", "web")
}

// waitSent waits for a request that is made as Alice, with her group. An empty name fits any.
func (s *scene) waitSent(verb, resource, name string) {
	s.Helper()
	testenv.Eventually(s, fmt.Sprintf("Alice to %s %s %s", verb, resource, name), func() error {
		hers := s.proxy.Requests().Filter(func(r testenv.Request) bool {
			return r.User == s.alice.name && slices.Equal(r.Groups, []string{s.team()})
		})
		if slices.ContainsFunc(hers, func(r testenv.Request) bool {
			return r.Verb == verb && r.Resource == resource && (name == "" || r.Name == name)
		}) {
			return nil
		}
		app := s.app("app")
		_ = s.Client.Get(s.Context(), client.ObjectKeyFromObject(app), app) // only for the message
		return fmt.Errorf("status is %+v, after:\n%s", app.Status.Workflow, hers[max(len(hers)-20, 0):])
	})
}

// audit reads all that a deployment has sent. In tenants' namespaces the controller may keep its records and nothing else,
// and the chart's roles must have let it do all that it tried.
func (d *deployment) audit(t *testing.T) {
	var own, impersonated int
	for _, r := range d.proxy.Requests() {
		authors, isTenants := d.authors.Load(r.Namespace)
		if r.User != "" {
			impersonated++
			if isTenants && !slices.Contains(authors.([]string), r.User) {
				t.Errorf("nobody wrote an Application as this user: %s", r)
			}
			continue
		}
		own++
		// A namespace that is being deleted takes nothing new, whatever the roles.
		if _, ending := d.ending.Load(r.Namespace); r.Code == 403 && (!ending || r.Verb != "create") {
			t.Errorf("the chart's roles lack: %s", r)
		}
		if isTenants && !isRecord(r) {
			t.Errorf("the controller acted as itself: %s", r)
		}
	}
	for _, r := range d.memberProxy.Requests() {
		if r.User == "" && r.Resource != "" && (r.Namespace != "" || r.Verb != "list" && r.Verb != "watch") {
			t.Errorf("on the member, the controller acted as itself: %s", r)
		}
	}
	t.Logf("%d requests were the controller's and %d the authors'", own, impersonated)
	if own == 0 || impersonated == 0 {
		t.Error("there should be both")
	}
}

func isRecord(r testenv.Request) bool {
	switch r.Resource {
	case "configmaps":
		return strings.HasPrefix(r.Name, "workflow-") || strings.Contains(r.Name, "-schema-") || strings.HasPrefix(r.Name, "application-policies-")
	case "namespaces":
		return r.Verb == "get"
	default:
		return r.Resource == "events" || r.Group == "core.oam.dev" && !r.IsWatch()
	}
}

func anotherNamespaceIsRefused(s *scene) {
	s.admin.create(copier, noteObject(s.vault, "called"))
	for name, spec := range map[string]string{
		"write":    note(s.vault, "taken"),
		"template": "components: [{name: copy, type: copier, properties: {from: " + s.vault + "}}]",
		"referred": "components: [{name: copy, type: ref-objects, properties: {objects: [{resource: configmap, name: called, namespace: " + s.vault + "}]}}]",
		"step":     "components: [], workflow: {steps: [{name: read, type: read-object, properties: {apiVersion: v1, kind: ConfigMap, name: called, namespace: " + s.vault + "}}]}",
	} {
		app := s.bob.submit(name, spec)
		s.waitSays(app, append(forbids(s.bob, s.vault), `resource "configmaps"`)...)
		s.must(s.bob.client.Delete(s.Context(), app))
		s.WaitGone(s, app)
	}
	s.requireAbsent(configMap(s.vault, "taken"))
}

func repairAndDeletionAreTheAuthors(s *scene) {
	s.grant(s.Env, s.vault, s.bob.subject())
	app := s.bob.submit("app", note(s.vault, "note"))
	s.waitRunning(app)
	s.revoke(s.vault, s.bob.subject())
	delivered := configMap(s.vault, "note")
	s.admin.patch(delivered, "data: {text: drifted}")
	s.waitSays(app, forbids(s.bob, s.vault)...)

	s.must(s.Client.Delete(s.Context(), app))
	s.waitSays(app, append(forbids(s.bob, s.vault), `"status":"deleting"`)...)
	s.waitExists(delivered)
	if delivered.Data["text"] != "drifted" {
		s.Error("it was repaired without the right")
	}
	s.alice.patch(app, annotate(oam.AnnotationUsername+": null")) // she takes it over
	s.WaitGone(s, app, delivered)
}

func anEditDoesNotHaltDeletion(s *scene) {
	app, delivered := s.alice.submit("app", note(s.vault, "note")), configMap(s.vault, "note")
	s.waitRunning(app)
	s.admin.patch(delivered, "metadata: {finalizers: [test.dev/hold]}")
	s.must(s.Client.Delete(s.Context(), app))
	s.WaitFor(s, delivered, "its deletion to begin", func() bool { return delivered.DeletionTimestamp != nil })
	seal := app.Annotations[oam.AnnotationIdentitySeal]
	s.alice.patch(app, "spec: {components: []}")
	if app.Annotations[oam.AnnotationIdentitySeal] == seal {
		s.Fatal("the new spec has the old one's seal")
	}
	s.admin.patch(delivered, "metadata: {finalizers: null}")
	s.WaitGone(s, app, delivered)
}

func aNamespaceCanBeDeleted(s *scene) {
	app := s.bob.submit("app", note(s.home, "note"))
	s.waitRunning(app)
	s.ending.Store(s.home, true)
	// The namespace controller's part.
	s.must(s.Client.Delete(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.home}}))
	s.revoke(s.home, s.bob.subject())
	s.must(s.Client.Delete(s.Context(), app))
	s.WaitGone(s, app)
}

func aMoveKeepsTheAuthor(s *scene) {
	if s.shard == "" {
		s.Skip("there are no shards")
	}
	app, delivered := s.alice.submit("app", note(s.vault, "note")), configMap(s.vault, "note")
	s.waitRunning(app)
	s.bob.patch(app, "metadata: {labels: {"+oam.LabelShard+": master}}")
	s.WaitFor(s, app, "the master to have it", func() bool { return app.Labels[oam.LabelShardOwner] == "master" })
	s.requireAuthor("app", s.alice)
	s.must(s.Client.Delete(s.Context(), delivered))
	s.waitExists(delivered)
}

func membersSeeTheAuthor(s *scene) {
	s.must(s.member.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.home}}))
	s.grant(s.member, s.home, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: s.team()})
	const onEdge = ", policies: [{name: edge, type: topology, properties: {clusters: [edge]}}]"
	app := s.alice.submit("app", note(s.home, "note")+onEdge)
	s.waitRunning(app)
	s.waitSays(s.bob.submit("refused", note(s.home, "note")+onEdge), append(forbids(s.bob, s.home), "in cluster edge")...)

	delivered := configMap(s.home, "note")
	s.must(s.member.Client.Delete(s.Context(), delivered))
	s.member.WaitFor(s, delivered, "the repair", func() bool { return true })
	s.must(s.Client.Delete(s.Context(), app))
	s.member.WaitGone(s, delivered)
}

func unsealedActsAsTheAccount(s *scene) {
	s.grant(s.Env, s.home, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: s.home, Name: "deployer"})
	bob := s.actor("bob", unchecked)
	claim := fmt.Sprintf("annotations: {%s: %s, %s: %s}", oam.AnnotationUsername, s.alice.name, oam.AnnotationGroup, s.team())
	bob.create(application("near", claim, note(s.home, "note")), application("far", claim, note(s.vault, "note")))
	s.waitRunning(s.app("near"))
	s.waitSays(s.app("far"), forbids(s.deployer(), s.vault)...)
}

// aSealOutlastsTheWebhooks takes a scene in which Alice has delivered "sealed" to the vault.
func aSealOutlastsTheWebhooks(s *scene) {
	app, delivered := s.app("sealed"), configMap(s.vault, "note")
	s.must(s.Client.Delete(s.Context(), delivered))
	s.waitExists(delivered)

	s.bob.patch(app, "spec: {"+note(s.vault, "his")+"}")
	s.waitSays(app, forbids(s.deployer(), s.vault)...)
	s.requireAbsent(configMap(s.vault, "his"))
	s.waitExists(delivered)
}
