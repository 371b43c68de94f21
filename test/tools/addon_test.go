package tools_test

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/hack/localchart"
	"mizzen.dev/mizzen/test/testenv"
)

const system = localchart.Namespace

func (s *site) testAddon() {
	// The command ends with the addon's endpoints.
	s.requireText(s.vela("addon", "enable", "greeter", "--version=1.0.0", "replicas=2"), "enabled successfully", "http://greeter.vela-system:8080")
	s.create(`
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: guest, namespace: default}
spec:
  components: [{name: hello, type: greeting, properties: {text: hello}}]`)
	s.awaitRunning("default", "guest")

	// The later version has no CRD. Its objects would go with it, so Mizzen asks first.
	s.vela("addon", "upgrade", "greeter", "--version=2.0.0")
	crd := object{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "cards.greeter.example.com"}
	if s.setup != localchart.KubeVela {
		s.await(system, "addon-greeter", "tell that it holds the CRD", func(app *v1beta1.Application) bool {
			held := app.Status.Conditions.Get(v1beta1.ConditionDeletionHeld)
			return held.Status == corev1.ConditionTrue && strings.Contains(held.Message, crd.name) && s.exists(crd)
		})
	}
	server := &appsv1.Deployment{}
	s.must(s.client.Get(s.Context(), client.ObjectKey{Namespace: system, Name: "greeter"}, server))
	if image, replicas := server.Spec.Template.Spec.Containers[0].Image, *server.Spec.Replicas; image != "example/greeter:2.0.0" || replicas != 2 {
		s.Errorf("after the upgrade there are %d replicas of %s", replicas, image)
	}
	s.requireText(s.vela("addon", "status", "greeter"), "enabled", "2.0.0")

	refusal, err := s.tryVela("addon", "disable", "greeter")
	if err == nil {
		s.Fatal("an addon whose definition is in use was disabled")
	}
	s.requireText(refusal, "guest")
	brought := s.broughtBy("greeter")
	s.vela("addon", "disable", "greeter", "--force")
	definition := object{"core.oam.dev/v1beta1", "ComponentDefinition", system, "greeting"}
	s.awaitGone(slices.DeleteFunc(append(brought, crd), func(o object) bool { return o == definition })...)
	// Only Mizzen's chart has admission guard a definition that is in use.
	if s.setup != localchart.OwnChart {
		s.awaitGone(definition)
	}

	// Either way the guest has the definition in its revision, so its object is still repaired.
	greeting := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "hello"}}
	s.must(s.client.Delete(s.Context(), greeting))
	if s.setup != localchart.KubeVela {
		testenv.Eventually(s, "the repair", func() error { return s.client.Get(s.Context(), client.ObjectKeyFromObject(greeting), greeting) })
	}
	if s.setup == localchart.OwnChart && !s.exists(definition) {
		s.Error("a definition that is in use has gone")
	}
	s.vela("delete", "guest", "--namespace=default", "-y")
	s.awaitGone(application("default", "guest"), definition)
}

// broughtBy returns an addon's Application, what that has applied, and what the command line has applied beside it.
func (s *site) broughtBy(addon string) []object {
	s.Helper()
	app := &v1beta1.Application{}
	s.must(s.client.Get(s.Context(), client.ObjectKey{Namespace: system, Name: "addon-" + addon}, app))
	objects := []object{application(system, app.Name)}
	for _, applied := range app.Status.AppliedResources {
		objects = append(objects, object{applied.APIVersion, applied.Kind, applied.Namespace, applied.Name})
	}
	for apiVersion, kinds := range map[string][]string{
		"v1":                   {"ConfigMap", "Secret"},
		"core.oam.dev/v1beta1": {"ComponentDefinition", "TraitDefinition", "PolicyDefinition", "WorkflowStepDefinition"},
	} {
		for _, kind := range kinds {
			list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}}
			s.must(s.client.List(s.Context(), list, client.InNamespace(system)))
			for _, item := range list.Items {
				if slices.ContainsFunc(item.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == app.UID }) {
					objects = append(objects, object{apiVersion, kind, system, item.Name})
				}
			}
		}
	}
	return objects
}
