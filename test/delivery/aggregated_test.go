package delivery_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func inPrism(component, resource, name, spec string) v1beta1.Component {
	return objects(component, fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %q}, spec: {%s}}`, prismAPI, prismKinds[resource], name, spec))
}

func dashboard(name, spec string) v1beta1.Component { return inPrism(name, dashboards, name, spec) }

// observability has one object of each of vela-prism's kinds, with the word in it.
func observability(word, moreOfDashboard string) []v1beta1.Component {
	return []v1beta1.Component{
		inPrism("grafana", grafanas, "main", fmt.Sprintf(`endpoint: "http://%s.test", access: {token: t}`, word)),
		inPrism("board", dashboards, "board@main", fmt.Sprintf(`title: %s, panels: [{id: 1, type: graph}], %s`, word, moreOfDashboard)),
		inPrism("source", datasources, "source@main", fmt.Sprintf(`name: source, secureJsonData: {password: %s}`, word)),
	}
}

func (s *scene) requireObservability(p *prism, word string) {
	s.Helper()
	s.equal("what vela-prism has", []string{"http://" + word + ".test", word, word}, []string{
		p.field(grafanas, "main", "spec", "endpoint"), p.field(dashboards, "board@main", "spec", "title"),
		p.field(datasources, "source@main", "spec", "secureJsonData", "password"),
	})
}

func (s *scene) waitInPrism(p *prism, names ...string) {
	s.Helper()
	testenv.Eventually(s, "vela-prism to have just those objects", func() error {
		if diff := cmp.Diff(names, p.names()); diff != "" {
			return fmt.Errorf("(-want +got):\n%s", diff)
		}
		return nil
	})
}

// resync has an Application reconciled, as the resync would. Nothing else tells of a change to what cannot be watched.
func (s *scene) resync(app *v1beta1.Application) {
	s.Helper()
	s.annotate(app, "test/resync", time.Now().Format(time.RFC3339Nano))
	s.settle()
}

func TestKindsThatAnAggregatedAPIServesWithoutStorage(t *testing.T) {
	s := newStoppedScene(t)
	p := s.withPrism()
	s.start()
	writesToPrism := func(r testenv.Request) bool { return toPrism(r) && r.IsWrite() }
	diff := func(s *scene, app *v1beta1.Application) *invocation {
		return s.mizzenAs(s.proxy.Config, "diff", "-f", s.manifestFile(app))
	}

	// An exported dashboard has an id and a version, which Grafana replaces.
	const exported = "id: 77, version: 12, "
	app := s.app("app", observability("one", exported+"description: old")...)
	diff(s, app).exits(1).prints(`GrafanaDashboard board@main`)
	s.equal("what diff has created", []string{}, p.names())

	tracking := s.proxy.Hold(s, changesTo("resourcetrackers"))
	s.create(app)
	tracking.WaitHits(s, 1)
	s.equal("what exists before it is tracked", []string{}, p.names())
	tracking.Lift()
	s.waitRunning(app)
	s.requireObservability(p, "one")
	s.waitEvent(app, "Normal", "NotReadBack", "source@main", "spec.secureJsonData.password")
	s.requireQuiet()
	diff(s, s.app("app", app.Spec.Components...)).exits(0)

	p.saveInGrafana("board@main", "title", "edited")
	p.saveInGrafana("board@main", "timezone", "utc")
	requests := s.record()
	s.quickPreflight().exits(1).prints(`GrafanaDashboard board@main`)
	s.requireNone("write by preflight", requests().Filter(writesToPrism))
	s.resync(app)
	s.requireObservability(p, "one")

	next := observability("two", exported)
	requests = s.record()
	diff(s, s.app("app", next...)).exits(1).prints(`^\+ +title: two`, `^- +description: old`, `password: two`).omits(`^[-+] +(version|id|timezone):`)
	s.requireNone("write by diff", requests().Filter(writesToPrism))
	s.release(app, next...)
	s.requireObservability(p, "two")
	s.equal("a dropped field, and another's", []string{"", "utc"},
		[]string{p.field(dashboards, "board@main", "spec", "description"), p.field(dashboards, "board@main", "spec", "timezone")})
	s.requireQuiet()

	p.deleteInGrafana("board@main")
	s.resync(app)
	s.requireObservability(p, "two")
	s.release(app, next[:2]...)
	s.waitInPrism(p, "board@main", "main")
	s.remove(app)
	s.waitInPrism(p)

	s.run("someone else's object", func(s *scene) {
		p.saveInGrafana("theirs", "title", "theirs")
		app := s.submit("app", dashboard("theirs", "title: ours"))
		s.waitMessage(app, "exists but not managed by any application")
		s.remove(app)
		s.remove(s.deliverUnder(ruleFor("read-only", "theirs", ""), dashboard("theirs", "title: ours")))
		s.equal("the title", "theirs", p.field(dashboards, "theirs", "spec", "title"))

		app = s.deliverUnder(ruleFor("take-over", "theirs", ""), dashboard("theirs", "title: ours"))
		s.equal("the title after a take-over", "ours", p.field(dashboards, "theirs", "spec", "title"))
		s.remove(app)
		s.waitInPrism(p)
	})
	s.run("protections", func(s *scene) {
		app := s.deliver("app", dashboard("kept", "title: kept"), dashboard("held", "title: held"))
		keep := policyOf("garbage-collect", `{rules: [{selector: {componentNames: [kept]}, strategy: never}]}`)
		s.rewrite(app, []v1beta1.ApplicationPolicy{keep}, dashboard("held", "title: held"))
		s.waitRunning(app)
		s.rewrite(app, []v1beta1.ApplicationPolicy{keep}, []v1beta1.Component{}...)
		s.waitMessage(app, "GrafanaDashboard held")
		s.mizzenAs(s.proxy.Config, "confirm", "app", "--yes").exits(1).complains(`delete it yourself`)
		s.remove(app)
		s.waitInPrism(p, "kept@default")
		p.deleteInGrafana("kept")
	})
	s.run("a template's writes", func(s *scene) {
		write := func(name, call string) {
			s.waitRunning(s.submitWithTrait(name, fmt.Sprintf(`import "vela/kube"
_target: {apiVersion: %q, kind: "GrafanaDashboard", metadata: name: "written"}
write: %s`, prismAPI, call)))
			s.equal("the title", name, p.field(dashboards, "written", "spec", "title"))
		}
		write("made", `kube.#Apply & {$params: resource: _target & {spec: title: "made"}}`)
		write("applied", `kube.#Apply & {$params: resource: _target & {spec: title: "applied"}}`)
		write("patched", `kube.#Patch & {$params: {resource: _target, patch: {type: "json", data: [{op: "add", path: "/spec/title", value: "patched"}]}}}`)
	})
	s.requireNone("dry run or watch", s.proxy.Requests().Filter(toPrism, func(r testenv.Request) bool { return r.DryRun || r.IsWatch() }))
}

func TestVelaPrismsKindsSurviveASwapEitherWay(t *testing.T) {
	binary := os.Getenv(testenv.VelaCoreVariable)
	if binary == "" {
		t.Skipf("%s does not name a vela-core binary", testenv.VelaCoreVariable)
	}
	s := newStoppedScene(t)
	// Other tests store corrupt records, and one of those stops vela-core from listing any.
	s.proxy.Narrow(t, "resourcetrackers", oam.LabelAppNamespace+"="+s.namespace)
	p, app := s.withPrism(), s.app("app", observability("one", "")...)
	s.underVelaCore(binary, func() {
		s.create(app)
		s.waitPhase(app, v1beta1.PhaseRunning)
	})
	s.requireObservability(p, "one")

	requests := s.record()
	s.start()
	s.settle()
	s.waitRunning(app)
	s.requireNone("write to what reads back as recorded", requests().Filter(writesTo(grafanas, dashboards)))
	s.requireQuiet()
	s.release(app, observability("two", "")...)
	s.requireObservability(p, "two")
	s.stop()

	s.underVelaCore(binary, func() {
		s.edit(app, observability("three", "")...)
		s.waitPhase(app, v1beta1.PhaseRunning)
		s.requireObservability(p, "three")
		s.delete(app)
		env.WaitGone(s, app)
	})
	s.waitInPrism(p)
}

func TestAnAggregatedAPIThatCreatesNothingByAnApply(t *testing.T) {
	s := newScene(t)
	group := s.namespace + ".test.dev"
	s.defineWidgets(&env, group, "widgets", "Namespaced", "v1")
	// As Calico 3.32.0 does, it looks for the object before it hands an apply to its storage.
	isApply := func(r testenv.Request) bool { return r.Group == group && r.ContentType == string(types.ApplyPatchType) }
	s.proxy.Intercept(s, isApply, func(w http.ResponseWriter, r testenv.Request, forward func(http.ResponseWriter)) {
		object := widgetAt(group+"/v1", r.Namespace, r.Name)
		if apierrors.IsNotFound(env.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object)) {
			answerWith(w, apierrors.NewNotFound(schema.GroupResource{Group: group, Resource: r.Resource}, r.Name))
		} else {
			forward(w)
		}
	})
	app, made := s.app("app", widget(group+"/v1", "size: s, colour: red")), widgetAt(group+"/v1", s.namespace, "widget")
	s.mizzenAs(s.proxy.Config, "diff", "-f", s.manifestFile(app)).exits(1).prints(`colour: red`)
	s.deliverApp(app)
	s.requireRecreated(made)
	s.release(app, widget(group+"/v1", "size: m"))
	s.equal("the spec", any(map[string]any{"size": "m"}), read(s, made).Object["spec"])

	template := strings.Replace(writes("written", `kube.#Apply & {$params: resource: _target & {kind: "Widget"}}`), `"v1"`, `"`+group+`/v1"`, 1)
	s.waitRunning(s.submitWithTrait("writer", template))
	read(s, widgetAt(group+"/v1", s.namespace, "written"))
	s.remove(app)
	env.WaitGone(s, made)
}
