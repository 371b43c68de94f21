package delivery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// copier returns an Application that delivers what the properties refer to, and the scene of the namespace that it goes to.
func (s *scene) copier(properties string) (*v1beta1.Application, *scene) {
	target := s.in(s.T, env.Namespace(s))
	return withPolicies(s.app("app", component("source", "ref-objects", properties)), policyOf("topology", "{namespace: "+target.namespace+"}")), target
}

func labelledNote(name, text string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {copy: me}}, data: {text: %s}}", name, text)
}

// serveManifests answers /file with two manifests, and other paths as their names say.
func (s *scene) serveManifests() (url string, hits *atomic.Int32) {
	hits = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hits.Add(1)
		switch r.URL.Path {
		case "/file":
			fmt.Fprint(w, configMap("fetched", "{text: far}")+"\n---\n"+serviceAccount("fetched"))
		case "/large":
			fmt.Fprint(w, strings.Repeat("#", 5000))
		case "/page":
			fmt.Fprint(w, "<html>Log in</html>")
		case "/absent":
			http.NotFound(w, r)
		}
	}))
	s.Cleanup(server.Close)
	return server.URL, hits
}

func TestRefObjects(t *testing.T) {
	s := newScene(t, "--max-http-reply-bytes=4096")
	s.run("by name, labels and URL, read once", func(s *scene) {
		url, hits := s.serveManifests()
		s.createAll(strings.Join([]string{
			configMap("source", "{text: one}"), labelledNote("a", "x"), labelledNote("b", "z"), configMap("other", "{}"),
			deployment("web", "containers: [{name: c, image: i}]"), "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}",
		}, "\n---\n"))
		app, target := s.copier(fmt.Sprintf(`{urls: ["%s/file"], objects: [{resource: configmap}, {resource: configmaps, labelSelector: {copy: me}},
			{resource: deployment, name: web}, {resource: services, name: web}]}`, url))
		s.create(app)
		env.SetDeploymentReady(s, target.namespace, "web", true)
		s.waitRunning(app)
		s.equal("the copies", []string{
			"ConfigMap/a", "ConfigMap/b", "ConfigMap/fetched", "ConfigMap/source", "Deployment/web", "Service/web", "ServiceAccount/fetched",
		}, s.owned(app))
		s.equal("the texts", []string{"one", "far"}, []string{target.text("source"), target.text("fetched")})
		held := s.json(s.snapshot(read(s, s.revision("app-v1"))).ReferredObjects)
		for _, field := range []string{"uid", "resourceVersion", "managedFields", "status", "clusterIP"} {
			s.equal("the revision holds "+field, false, strings.Contains(held, `"`+field+`"`))
		}

		s.settle()
		requests := s.record()
		s.setText("source", "two")
		s.annotate(app, "poke", "1")
		s.requireLatest(app, "app-v1")
		s.requireNone("request for a source", requests().Filter(to("configmaps", "deployments", "services"), func(r testenv.Request) bool { return r.Namespace == s.namespace }))
		s.equal("downloads", int32(1), hits.Load())

		s.release(app, component("source", "ref-objects", "{objects: [{resource: configmap}]}"))
		s.equal("the text after an edit", "two", target.text("source"))
		s.remove(app)
		s.equal("the source", "two", s.text("source"))
	})
	s.run("follow their sources under autoUpdate", func(s *scene) {
		s.createAll(configMap("source", "{text: one}") + "\n---\n" + labelledNote("a", "x"))
		app, target := s.copier("{objects: [{resource: configmap}, {resource: configmap, labelSelector: {copy: me}}]}")
		app.Annotations[oam.AnnotationAutoUpdate] = "true"
		s.deliverApp(app)
		s.setText("source", "two")
		target.waitText("source", "two")
		s.createAll(labelledNote("b", "z"))
		target.waitText("b", "z")
		s.requireLatest(app, "app-v3")
		requests := s.record()
		s.annotate(app, "poke", "1")
		s.settle()
		s.requireNone("request for a source", requests().Filter(to("configmaps")))
	})
	s.run("settle when delivered over their own source", func(s *scene) {
		s.createAll(configMap("source", "{text: one}"))
		app := withPolicies(s.app("app", component("source", "ref-objects", "{objects: [{resource: configmap}]}")),
			policyOf("take-over", "{rules: [{selector: {resourceTypes: [ConfigMap]}}]}"))
		app.Annotations[oam.AnnotationAutoUpdate] = "true"
		s.deliverApp(app)
		s.requireLatest(app, "app-v1")
	})
	s.run("are read as the Application", func(s *scene) {
		s.createAll(configMapWriter)
		s.createAll(secret("source", "stringData: {password: open-sesame}"))
		app, _ := s.copier("{objects: [{resource: secret}]}")
		app.Annotations[oam.AnnotationServiceAccount] = "deployer"
		s.create(app)
		s.waitMessage(app, "forbidden", "deployer")
		s.equal("revisions", 0, len(s.revisions(app)))
	})
	s.run("say what is wrong", func(s *scene) {
		url, _ := s.serveManifests()
		app, _ := s.copier("{}")
		s.create(app)
		for properties, want := range map[string]string{
			"{objects: [{resource: configmap, name: absent}]}":              "reading ConfigMap " + s.namespace + "/absent",
			"{objects: [{resource: gizmo}]}":                                `no resource "gizmo"`,
			"{objects: [{resource: configmap, title: a}]}":                  `unknown field "objects[0].title"`,
			"{objects: [{resource: configmap, cluster: far}]}":              `cluster far is unreachable: member clusters are off`,
			"{objects: [{resource: configmap, selector: {a: b}}]}":          "DeprecatedObjectLabelSelector",
			"{objects: [{apiVersion: v1, kind: ConfigMap}]}":                "LegacyObjectTypeIdentifier",
			"{objects: [{resource: configmap, labelSelector: {a: 'b,c'}}]}": "labelSelector: ",
			"{urls: ['file:///manifests.yaml']}":                            "start with http",
			"{urls: ['" + url + "/absent?token=sesame']}":                   "status 404",
			"{urls: ['" + url + "/large']}":                                 "--max-http-reply-bytes",
			"{urls: ['" + url + "/empty']}":                                 "holds no objects",
			"{urls: ['" + url + "/page']}":                                  "urls[0]: the file from",
		} {
			s.edit(app, component("source", "ref-objects", properties))
			s.waitMessage(app, `component "source"`, want)
		}
		s.requireNoLeak(app, "sesame")
	})
}

func TestRefObjectsHonourTheirFlagAndGates(t *testing.T) {
	s := newScene(t, "--ref-objects-available-scope=namespace",
		"--feature-gates=DisableReferObjectsFromURL=true,DeprecatedObjectLabelSelector=true,LegacyObjectTypeIdentifier=true")
	s.createAll(labelledNote("a", "x"))
	url, hits := s.serveManifests()
	app, target := s.copier("{objects: [{apiVersion: v1, kind: ConfigMap, selector: {copy: me}}]}")
	s.deliverApp(app)
	s.equal("the copy", "x", target.text("a"))
	s.edit(app, component("source", "ref-objects", "{objects: [{resource: configmap, name: a, namespace: "+target.namespace+"}]}"))
	s.waitMessage(app, "--ref-objects-available-scope=namespace")
	s.edit(app, component("source", "ref-objects", "{urls: ['"+url+"/file']}"))
	s.waitMessage(app, "DisableReferObjectsFromURL")
	s.equal("downloads", int32(0), hits.Load())
}
