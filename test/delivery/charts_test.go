package delivery_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestTheLifeOfAChart(t *testing.T) {
	newScene(t).together(cases{
		"it is installed, upgraded and removed": func(s *scene) {
			server := s.serveShop(nil)
			app := s.app("app", shopRelease(server, "1.0.0", "values: {text: one}"))
			app.Labels["owner"], app.Labels["version"] = "team", "blue" // Helm finds its records by these labels
			record := s.proxy.Hold(s, func(r testenv.Request) bool { return changesTo("secrets")(r) && isChartRecord(r) })
			object := s.proxy.Hold(s, changesTo("configmaps"))
			s.create(app)
			record.WaitHits(s, 1)
			s.equal("what is tracked before the record exists", []string{"Secret/sh.helm.release.v1.shop.v1"}, s.tracked(s.trackers(app)...))
			record.Lift()
			object.WaitHits(s, 1)
			s.equal("what is tracked before the objects exist",
				[]string{"ConfigMap/shop", "ConfigMap/shop-extra", "Secret/sh.helm.release.v1.shop.v1", "Secret/shop"}, s.tracked(s.trackers(app)...))
			object.Lift()
			s.waitRunning(app)
			s.equal("text", "one", s.text("shop"))
			s.equal("Helm's annotation", "shop", read(s, s.configMap("shop")).Annotations["meta.helm.sh/release-name"])
			s.equal("history", []string{"1 deployed"}, s.helmHistory())
			stored := s.helmGet()
			s.equal("the record", []any{"Welcome to shop", "1.0.0", map[string]any{"text": "one"}}, []any{stored.Info.Notes, stored.Chart.Metadata.Version, stored.Config})
			s.waitTracked(app)

			fetches := server.Requests()
			s.requireQuiet()
			s.equal("requests for the chart", fetches, server.Requests())
			s.requireRecreated(s.configMap("shop"))
			s.requireRecreated(s.secret("sh.helm.release.v1.shop.v1"))

			password := read(s, s.secret("shop")).Data
			s.release(app, shopRelease(server, "1.0.0", "values: {text: one}"), note("other", "new"))
			s.equal("the password after a run that leaves the release alone", password, read(s, s.secret("shop")).Data)
			s.equal("history", []string{"1 deployed"}, s.helmHistory())

			server.Publish(s, "shop", "1.1.0", shopChart(nil))
			s.release(app, shopRelease(server, "^1", "values: {extra: false}"))
			s.equal("data", map[string]string{"text": "default", "chart": "1.1.0"}, read(s, s.configMap("shop")).Data)
			env.WaitGone(s, s.configMap("shop-extra"))
			s.waitHelmHistory("1 superseded", "2 deployed")
			s.release(app, shopRelease(server, "^1", "options: {maxHistory: 2}"))
			s.waitHelmHistory("2 superseded", "3 deployed")
			s.waitTracked(app)
			s.requireQuiet()

			s.remove(app)
			s.equal("history", []string{}, s.helmHistory())
			s.equal("companions left", 0, len(s.companions(app)))
		},
		"its hooks run in order and once": func(s *scene) {
			server := s.serveShop(map[string]string{
				"templates/migrate.yaml": hookJob("migrate", "pre-install,pre-upgrade", ""),
				"templates/warm.yaml":    hookJob("warm", "post-install", "helm.sh/hook-delete-policy: hook-succeeded"),
				"templates/test.yaml":    hookJob("test", "test", ""),
				"templates/seed.yaml": `{{ if .Release.IsInstall }}{apiVersion: v1, kind: Secret, stringData: {seed: {{ randAlpha 9 }}}, metadata: {name: seed,
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"}}}{{ end }}`,
			})
			app := s.submit("app", shopRelease(server, "1.0.0", ""))
			first := s.waitHook("migrate")
			seed := read(s, s.secret("seed"))
			s.waitMessage(app, "waiting for the pre-install hook Job migrate")
			s.equal("the hook is tracked", true, slices.Contains(s.tracked(s.trackers(app)...), "Job/migrate"))
			s.equal("history", []string{"1 pending-install"}, s.helmHistory())
			s.requireQuiet()
			s.equal("an object exists before its hook has ended", false, s.exists(s.configMap("shop")))

			s.endHook("migrate", true)
			s.waitHook("warm")
			s.waitMessage(app, "waiting for the post-install hook Job warm")
			password := read(s, s.secret("shop"))
			s.whileStopped(func() { s.endHook("warm", true) })
			s.waitRunning(app)
			env.WaitGone(s, s.hook("warm"))
			s.requireKept(first)
			s.requireUntouched(seed, password)
			s.equal("the test hook has run", false, s.exists(s.hook("test")))

			s.edit(app, shopRelease(server, "1.0.0", "values: {text: two}"))
			s.equal("the hook is made anew", true, s.waitHook("migrate").UID != first.UID)
			s.equal("history", []string{"1 deployed", "2 pending-upgrade"}, s.helmHistory())
			s.equal("the text before the hook has ended", "default", s.text("shop"))
			s.endHook("migrate", true)
			s.waitRunning(app)
			s.release(app, shopRelease(server, "1.0.0", "values: {text: three}, options: {skipHooks: true}"))
			s.requireQuiet()
			s.requireUntouched(seed)

			s.remove(app)
			s.equal("a hook is left", false, s.exists(s.hook("migrate")))
		},
		"a release of vela-core's is taken over": func(s *scene) {
			server := s.serveShop(nil)
			s.createAll(configMap("values", `{values.yaml: ""}`))
			release := shopRelease(server, "1.0.0", "valuesFrom: [{kind: ConfigMap, name: values}]")
			app := s.deliver("app", release)
			s.settle()
			requests, fetches := s.record(), server.Requests()
			s.whileStopped(func() { s.reinstallAsVelaCore(app) })
			s.settle()
			writes := requests().Filter(testenv.Request.IsWrite)
			if len(writes) != 1 || writes[0].Resource != "resourcetrackers" {
				s.Errorf("the takeover should only note the record's digest in the tracker, and wrote %v", writes)
			}
			s.equal("requests for the chart", fetches, server.Requests())

			settings, password := read(s, s.configMap("shop")), read(s, s.secret("shop")).Data
			started := read(s, app).Status.Workflow.StartTime
			s.annotate(app, oam.AnnotationRestartWorkflow, "true")
			s.waitStatus(app, "the restart", func() bool {
				return app.Status.Workflow != nil && app.Status.Workflow.Finished && !app.Status.Workflow.StartTime.Equal(&started)
			})
			s.waitRunning(app)
			s.equal("the password after a run that leaves the release alone", password, read(s, s.secret("shop")).Data)
			s.equal("history", []string{"1 deployed"}, s.helmHistory())

			s.patch(s.configMap("values"), `{"data":{"values.yaml":"{text: two, extra: false}"}}`)
			env.WaitGone(s, s.configMap("shop-extra"))
			s.requireKept(settings)
			s.equal("data", map[string]string{"text": "two", "chart": "1.0.0"}, read(s, settings).Data)
			s.waitHelmHistory("1 superseded", "2 deployed")
			s.requireQuiet()
			s.remove(app)
		},
	})
}

// The limit is low because the test has to use it up, ten times over in a race build, on cores that other tests keep busy.
func TestAChartTemplateThatNeverEnds(t *testing.T) {
	s := newScene(t, "--max-workflow-step-error-retry-times=0", "--max-evaluation-cpu=400ms")
	server := s.serveShop(map[string]string{"templates/loop.yaml": `{{ $l := until 9999 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}`})
	app := s.submit("app", shopRelease(server, "1.0.0", ""))
	s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
	s.waitMessage(app, "--max-evaluation-cpu")
	s.equal("objects", []string{}, s.owned(app))
}

func TestChartSourcesAndContents(t *testing.T) {
	s := newScene(t, "--max-workflow-step-error-retry-times=0")
	s.run("a URL, and a registry with a login", func(s *scene) {
		server := testenv.NewChartServer(s, true, testenv.RequireLogin("me", "pull-sesame"))
		server.Publish(s, "shop", "1.0.0", shopChart(nil))
		s.create(&corev1.Secret{ObjectMeta: s.meta("login"), StringData: map[string]string{"username": "me", "password": "pull-sesame", "ca.crt": server.CA()}})
		from := func(name, source string) v1beta1.Component {
			return component(name, "helmchart", fmt.Sprintf(`{chart: {source: %q, auth: {secretRef: {name: login}}}}`, source))
		}
		app := s.deliver("app", from("by-url", server.URL+"/files/shop-1.0.0.tgz"), from("by-oci", server.OCI("shop")))
		s.equal("texts", "default default", s.text("by-url")+" "+s.text("by-oci"))
		s.requireNoLeak(app, "pull-sesame")
	})
	s.run("the command line installs nothing", func(s *scene) {
		server := s.serveShop(nil)
		app := s.app("app", shopRelease(server, "1.0.0", ""))
		s.mizzen("render", "-f", s.manifestFile(app), "--download-charts=false").exits(0).complains(`helm\.render`)
		s.equal("requests for the chart", 0, server.Requests())
		s.mizzen("render", "-f", s.manifestFile(app)).exits(0).prints(`name: shop-extra`)
		s.mizzen("diff", "-f", s.manifestFile(app)).exits(1).prints(`create ConfigMap .*/shop-extra`)
		s.equal("objects and revisions", []string{}, append(s.owned(app), s.helmHistory()...))
	})
	s.run("KubeVela's own definition", func(s *scene) {
		theirs, err := testenv.KubeVelaDefinitions()
		s.must(err)
		if len(theirs) == 0 {
			s.Skipf("%s does not name a folder of KubeVela's definitions", testenv.KubeVelaDefinitionsVariable)
		}
		definition := theirs[slices.IndexFunc(theirs, func(o *unstructured.Unstructured) bool { return o.GetName() == "helmchart" })]
		definition.SetNamespace(s.namespace)
		s.create(definition)
		s.ping()
		server := s.serveShop(map[string]string{"templates/hook.yaml": hookJob("migrate", "pre-upgrade", "")})
		app := s.deliver("app", shopRelease(server, "1.0.0", ""))
		s.equal("the definition in use", s.namespace, s.snapshot(read(s, s.revision("app-v1"))).ComponentDefinitions["helmchart"].Namespace)
		s.edit(app, shopRelease(server, "1.0.0", fmt.Sprintf("values: {extra: false}, release: {name: shop, namespace: %s}, options: {cache: {ttl: 1h}}", s.namespace)))
		s.endHook("migrate", true)
		s.waitRunning(app)
		env.WaitGone(s, s.configMap("shop-extra"))
		s.equal("history", []string{"1 superseded", "2 deployed"}, s.helmHistory())
		s.remove(app)
	})
	s.run("a download that hangs holds no worker", func(s *scene) {
		gate := make(chan struct{})
		server := testenv.NewChartServer(s, false, func(http.ResponseWriter, *http.Request) bool {
			select {
			case <-gate:
			case <-s.Context().Done():
			}
			return true
		})
		server.Publish(s, "shop", "1.0.0", shopChart(nil))
		app := s.submit("app", shopRelease(server, "1.0.0", `options: {cache: {ttl: "0"}}`))
		s.waitMessage(app, "downloading the chart shop")
		s.manager.WaitIdle(s, 1)
		close(gate)
		s.waitRunning(app)
	})
	s.run("a lookup keeps a password, and an upgrade knows that it is one", func(s *scene) {
		server := s.serveShop(map[string]string{"templates/kept.yaml": `
{{- $old := lookup "v1" "Secret" .Release.Namespace "kept" }}
apiVersion: v1
kind: Secret
metadata: {name: kept}
data: {password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlpha 20 | b64enc }}{{ end }}}
stringData: {seen: "{{ .Release.IsUpgrade }} {{ .Release.Revision }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}"}`})
		app := s.deliver("app", shopRelease(server, "1.0.0", ""))
		first := read(s, s.secret("kept")).Data
		s.release(app, shopRelease(server, "1.0.0", "values: {text: two}"))
		second := read(s, s.secret("kept")).Data
		s.equal("password", first["password"], second["password"])
		s.equal("what the chart saw", "false 1 true, true 2 true", fmt.Sprintf("%s, %s", first["seen"], second["seen"]))
	})
	s.run("a lookup without a name lists more than one page", func(s *scene) {
		for i := range 101 {
			s.create(&corev1.ServiceAccount{ObjectMeta: s.meta(fmt.Sprintf("account-%03d", i))})
		}
		server := s.serveShop(map[string]string{"templates/census.yaml": `
{{- $all := lookup "v1" "ServiceAccount" .Release.Namespace "" }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: census}, data: {text: "{{ $all.kind }} {{ len $all.items }} {{ (last $all.items).metadata.name }}"}}`})
		s.deliver("app", shopRelease(server, "1.0.0", ""))
		s.equal("what the chart saw", "ServiceAccountList 101 account-100", s.text("census"))
	})
	s.run("the namespace, crds/ and what the chart keeps outlive the release", func(s *scene) {
		group, namespace := s.namespace+".example.com", s.namespace+"-made"
		server := s.serveShop(map[string]string{
			"crds/widget.yaml":      strings.ReplaceAll(crd(group, ""), "\t", " "),
			"templates/widget.yaml": fmt.Sprintf(`{{ if .Capabilities.APIVersions.Has "%[1]s/v1/Widget" }}{apiVersion: %[1]s/v1, kind: Widget, metadata: {name: w}}{{ end }}`, group),
			"templates/data.yaml":   `{apiVersion: v1, kind: ConfigMap, metadata: {name: data, annotations: {helm.sh/resource-policy: keep}}}`,
		})
		release := shopRelease(server, "1.0.0", fmt.Sprintf("release: {name: shop, namespace: %s}", namespace))
		app := s.deliver("app", release)
		tracked := s.tracked(*s.waitTracked(app))
		for _, name := range []string{"Namespace/" + namespace, "CustomResourceDefinition/widgets." + group, "Widget/w"} {
			s.equal(name+" is tracked", true, slices.Contains(tracked, name))
		}
		definition := read(s, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "widgets." + group}})
		made, data := read(s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}), read(s, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "data"}})
		s.remove(app)
		s.requireKept(definition, made, data)

		s.deliver("successor", release)
		s.requireKept(data)
		s.equal("the owner of what was kept", "successor", read(s, data).Labels[oam.LabelAppName])
	})
	for creates, name := range map[bool]string{true: "a deleted namespace comes back", false: "but not without createNamespace"} {
		s.run(name, func(s *scene) {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-home"}}
			s.must(env.Client.Create(s.Context(), namespace))
			properties := fmt.Sprintf("release: {name: shop, namespace: %s}, options: {createNamespace: %t}", namespace.Name, creates)
			app := s.deliver("app", shopRelease(s.serveShop(nil), "1.0.0", properties))

			// No controller here empties a namespace, or takes its finalizer off.
			record := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "sh.helm.release.v1.shop.v1"}}
			s.delete(namespace)
			s.delete(record)
			read(s, namespace).Spec.Finalizers = nil
			s.must(env.Client.SubResource("finalize").Update(s.Context(), namespace))
			if creates {
				env.WaitFor(s, record, "the record to be back", func() bool { return true })
				s.equal("the namespace is tracked", true, slices.Contains(s.tracked(s.trackers(app)...), "Namespace/"+namespace.Name))
			} else {
				s.waitMessage(app, fmt.Sprintf("namespaces %q not found", namespace.Name))
				s.equal("the namespace exists", false, s.exists(namespace))
			}
			s.delete(app)
			env.WaitGone(s, app)
		})
	}
	s.run("a namespace that another component delivers stays that component's", func(s *scene) {
		server, namespace := s.serveShop(nil), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-own"}}
		home := objects("home", fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, namespace.Name))
		app := s.deliver("app", shopRelease(server, "1.0.0", fmt.Sprintf("release: {name: shop, namespace: %s}", namespace.Name)), home)
		entry := s.entry(s.waitTracked(app), "Namespace")
		s.equal("its entry", []any{"home", true, false}, []any{entry.Component, entry.Raw != nil, entry.SkipGC})
	})
	s.run("what is not the release's is left alone", func(s *scene) {
		server := s.serveShop(nil)
		s.createAll(configMap("shop-extra", "{text: theirs}"))
		theirs := read(s, s.configMap("shop-extra"))
		app := s.submit("app", shopRelease(server, "1.0.0", ""))
		s.waitMessage(app, "shop-extra", "not managed by any application")
		s.waitHelmHistory("1 failed")
		s.waitMessage(s.submit("rival", shopRelease(server, "1.0.0", "")), "is managed by other application")
		s.remove(app)
		s.requireUntouched(theirs)
	})
	s.run("two components with one release", func(s *scene) {
		server := s.serveShop(nil)
		twin := shopRelease(server, "1.0.0", fmt.Sprintf("release: {name: shop, namespace: %s}, values: {text: two}", s.namespace))
		twin.Name = "twin"
		s.waitMessage(s.submit("app", shopRelease(server, "1.0.0", ""), after(twin, "shop")), `also installed by component "shop"`)
		s.equal("text", "default", s.text("shop"))
	})
	s.run("a step installs a release", func(s *scene) {
		server := s.serveShop(map[string]string{"templates/hook.yaml": hookJob("before", "pre-install", "")})
		definition := &v1beta1.WorkflowStepDefinition{ObjectMeta: s.meta("install")}
		definition.Spec.Schematic = &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: fmt.Sprintf(`import ("vela/builtin", "vela/helm")
			shop: helm.#Render & {$params: {chart: {source: "shop", repoURL: %q}, release: name: "shop"}}
			check: builtin.#ConditionalWait & {$params: continue: len(shop.$returns.resources) == 3 && shop.$returns.notes == "Welcome to shop"}`, server.URL)}}
		s.create(definition)
		app := withWorkflow(s.app("app", note("unused", "x")), `steps: [{name: install, type: install}]`)
		s.create(app)
		s.waitMessage(app, "pre-install hook Job before")
		s.endHook("before", true)
		s.waitRunning(app)
		s.equal("text and history", []string{"default", "1 deployed"}, append([]string{s.text("shop")}, s.helmHistory()...))
		s.remove(app)
	})
}
