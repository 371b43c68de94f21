package delivery_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func widget(apiVersion, spec string) v1beta1.Component {
	return objects("widget", fmt.Sprintf(`{apiVersion: %s, kind: Widget, metadata: {name: widget}, spec: {%s}}`, apiVersion, spec))
}

func widgetAt(apiVersion, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": "Widget"}}
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// widgets is one CRD of the kind Widget. It has a client of its own, since the test's keeps the first mapping that it finds.
type widgets struct {
	s      *scene
	server *testenv.Env
	crd    *apiextensionsv1.CustomResourceDefinition
}

// defineWidgets creates the CRD with the versions v1 and v2, of which it serves those that are named.
func (s *scene) defineWidgets(server *testenv.Env, group, plural string, scope apiextensionsv1.ResourceScope, served ...string) widgets {
	s.Helper()
	w := widgets{s: s, server: server, crd: &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group}}}
	w.crd.Spec = apiextensionsv1.CustomResourceDefinitionSpec{Group: group, Scope: scope, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: plural}}
	for _, version := range []string{"v1", "v2"} {
		w.crd.Spec.Versions = append(w.crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version, Served: slices.Contains(served, version), Storage: version == "v1",
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
		})
	}
	s.must(server.Client.Create(s.Context(), w.crd))
	testenv.Eventually(s, "the kind to be served", func() error {
		_, err := w.api(served[0]).List(s.Context(), metav1.ListOptions{})
		return err
	})
	return w
}

func (w widgets) api(version string) dynamic.ResourceInterface {
	all := dynamic.NewForConfigOrDie(w.server.Config).Resource(schema.GroupVersionResource{Group: w.crd.Spec.Group, Version: version, Resource: w.crd.Spec.Names.Plural})
	if w.crd.Spec.Scope == apiextensionsv1.NamespaceScoped {
		return all.Namespace(w.s.namespace)
	}
	return all
}

// redefine deletes the CRD, and creates another for its kind.
func (w widgets) redefine(plural string, scope apiextensionsv1.ResourceScope) widgets {
	w.s.Helper()
	w.s.must(w.server.Client.Delete(w.s.Context(), w.crd))
	w.server.WaitGone(w.s, w.crd)
	return w.s.defineWidgets(w.server, w.crd.Spec.Group, plural, scope, "v1")
}

func (w widgets) serveOnly(version string) {
	w.s.Helper()
	w.server.Update(w.s, w.crd, func() {
		for i := range w.crd.Spec.Versions {
			w.crd.Spec.Versions[i].Served = w.crd.Spec.Versions[i].Name == version
		}
	})
}

func (w widgets) waitSize(version, size string) {
	w.s.Helper()
	testenv.Eventually(w.s, "a widget of size "+size, func() error {
		object, err := w.api(version).Get(w.s.Context(), "widget", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if got, _, _ := unstructured.NestedString(object.Object, "spec", "size"); got != size {
			return fmt.Errorf("its size is %s", got)
		}
		return nil
	})
}

// requireWatched deletes the widget. The resync never comes, so only a watch can bring it back.
func (w widgets) requireWatched(version, size string) {
	w.s.Helper()
	w.waitSize(version, size)
	w.s.settle()
	w.s.must(w.api(version).Delete(w.s.Context(), "widget", metav1.DeleteOptions{}))
	w.waitSize(version, size)
}

func (w widgets) requireNone(version string) {
	w.s.Helper()
	list, err := w.api(version).List(w.s.Context(), metav1.ListOptions{})
	w.s.must(err)
	w.s.equal("the widgets that are left", 0, len(list.Items))
}

func TestAKindWhoseCRDIsMadeAgain(t *testing.T) {
	const namespaced, clusterWide = apiextensionsv1.NamespaceScoped, apiextensionsv1.ClusterScoped
	for _, place := range []string{"hub", "member"} {
		t.Run(place, func(t *testing.T) {
			s := newScene(t, withMembers)
			group, server := s.namespace+".test.dev", &env
			v1, v2 := group+"/v1", group+"/v2"
			app := s.app("app", widget(v1, "size: s"))
			if place == "member" {
				m := s.join("eu", nil)
				server, app = m.Env, withPolicies(app, topologyOf("there", m))
			}
			w := s.defineWidgets(server, group, "widgets", namespaced, "v1")
			s.deliverApp(app)

			w = w.redefine("widgets", clusterWide)
			w.requireWatched("v1", "s")
			s.release(app, widget(v1, "size: m"))
			w.waitSize("v1", "m")

			w = w.redefine("widgets", namespaced)
			s.waitMessage(app, "it has no namespace, and its kind needs one")
			s.release(app, widget(v1, "size: l"))
			w.requireWatched("v1", "l")

			w = w.redefine("gizmos", namespaced)
			w.requireWatched("v1", "l")

			w.serveOnly("v2")
			s.waitMessage(app, "no matches for")
			w.serveOnly("v1")
			s.waitRunning(app)
			w.requireWatched("v1", "l")

			w.serveOnly("v2")
			s.waitMessage(app, "no matches for")
			s.must(w.api("v2").Delete(s.Context(), "widget", metav1.DeleteOptions{}))
			s.release(app, widget(v2, "size: xl"))
			w.requireWatched("v2", "xl")
			s.remove(app)
			w.requireNone("v2")
		})
	}
}

func TestAStaleMappingIsFoundWhereNoRequestGetsA404(t *testing.T) {
	s := newScene(t, "--allow-cross-namespace-resource=false")
	s.run("the scope is refused before any request", func(s *scene) {
		group := s.namespace + ".test.dev"
		w := s.defineWidgets(&env, group, "widgets", apiextensionsv1.ClusterScoped, "v1")
		app := s.submit("app", widget(group+"/v1", "size: s"))
		s.waitMessage(app, "--allow-cross-namespace-resource")
		w.redefine("widgets", apiextensionsv1.NamespaceScoped).waitSize("v1", "s")
	})
	s.run("a role covers only the new plural", func(s *scene) {
		group := s.namespace + ".test.dev"
		w := s.defineWidgets(&env, group, "widgets", apiextensionsv1.NamespaceScoped, "v1")
		s.deliver("app", widget(group+"/v1", "size: s"))
		s.proxy.Fail(s, http.StatusForbidden, func(r testenv.Request) bool { return r.Group == group && r.Resource == "widgets" })
		w.redefine("gizmos", apiextensionsv1.NamespaceScoped).requireWatched("v1", "s")
	})
}

func TestRepairCreatesNothingWhileTheCRDIsDeleted(t *testing.T) {
	s := newScene(t)
	group := s.namespace + ".test.dev"
	w := s.defineWidgets(&env, group, "widgets", apiextensionsv1.NamespaceScoped, "v1")
	app := s.deliver("app", widget(group+"/v1", "size: s"))
	held := widgetAt(group+"/v1", s.namespace, "held")
	held.SetFinalizers([]string{"test.dev/hold"})
	s.create(held)
	s.must(env.Client.Delete(s.Context(), w.crd))
	s.waitMessage(app, "custom resource definition is terminating")
	env.Update(s, held, func() { held.SetFinalizers(nil) })
	env.WaitGone(s, w.crd)
}
