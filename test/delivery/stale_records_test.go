package delivery_test

import (
	"fmt"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func TestStaleRecords(t *testing.T) {
	newScene(t).together(cases{
		"a cluster-scoped object that is recorded with a namespace is still the same object": func(s *scene) {
			role := objects("role", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: `+s.namespace+`}}`)
			app := s.deliver("app", role)
			first := read(s, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}})
			s.whileStopped(func() {
				tracker := &s.trackers(app)[0]
				env.Update(s, tracker, func() { tracker.Spec.ManagedResources[0].Namespace = s.namespace })
			})
			s.release(app, role, note("note", "new"))
			s.settle()
			s.requireKept(first)
		},
		"an object whose version is no longer served is still deleted": func(s *scene) {
			group := s.namespace + ".example.com"
			s.createAll(crd(group, `size: {type: integer}`))
			app := s.deliver("app", objects("w", `{apiVersion: `+group+`/v1, kind: Widget, metadata: {name: w}}`))

			const schema = `"schema":{"openAPIV3Schema":{"type":"object"}}`
			s.patch(object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "widgets."+group),
				`{"spec":{"versions":[{"name":"v1","served":false,"storage":false,`+schema+`},{"name":"v2","served":true,"storage":true,`+schema+`}]}}`)
			widget := object(group+"/v2", "Widget", s.namespace, "w")
			get := func() error { return env.Client.Get(s.Context(), client.ObjectKeyFromObject(widget), widget) }
			testenv.Eventually(s, "the new version to be served", get)

			s.remove(app)
			if err := get(); !apierrors.IsNotFound(err) {
				s.Fatalf("reading the Widget after the Application is gone gave: %v", err)
			}
		},
		"what was pruned is not repaired back": func(s *scene) {
			app := s.deliver("app", note("swept", "x"), note("stuck", "x"))
			s.patch(s.configMap("stuck"), `{"metadata":{"finalizers":["example.com/hold"]}}`)
			s.edit(app, note("new", "x"))
			s.waitMessage(app, "Waiting for ConfigMap stuck")

			s.edit(app, web("never-ready", "web:1"))
			s.waitPhase(app, v1beta1.PhaseRunningWorkflow)
			s.settle()
			s.equal("whether the swept object exists", false, s.exists(s.configMap("swept")))
		},
		"a lost status write rolls nothing back": func(s *scene) {
			app := s.deliver("app", note("note", "one"))
			lost := app.Status.DeepCopy()
			s.release(app, note("note", "two"))
			s.whileStopped(func() {
				read(s, app).Status = *lost
				s.must(env.Client.Status().Update(s.Context(), app))
				s.edit(app, component("note", "no-such-type", "{}"))
			})
			s.waitPhase(app, v1beta1.PhaseRendering)
			for try := range 2 { // the second comes after status has caught up with the generation
				s.setText("note", fmt.Sprint("stray ", try))
				s.waitText("note", "two")
			}
		},
	})
}

// object names an object of any kind.
func object(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name}}}
}
