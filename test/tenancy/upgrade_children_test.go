package tenancy_test

import (
	"fmt"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
)

func parentOf(name, spec string) string {
	return objects(strings.TrimSpace(strings.TrimPrefix(application(name, "", spec), "---")))
}

// deliverFamily has a grandchild, which a run of the trusted identity writes, as it does the Applications within an operator.
func deliverFamily(s *scene) {
	s.bob.submit("parent", parentOf("child", parentOf("grandchild", note(s.vault, "note"))))
	for _, name := range []string{"grandchild", "child", "parent"} {
		s.waitRunning(s.app(name))
	}
}

func (s *scene) waitTrusted(name string) *v1beta1.Application {
	s.Helper()
	app := s.app(name)
	s.WaitFor(s, app, "the trusted identity's seal", func() bool {
		return app.Annotations[oam.AnnotationIdentitySeal] != "" && strings.Contains(app.Annotations[oam.AnnotationGroup], cluster.TrustedGroup)
	})
	return s.app(name) // decoding would not clear a field that has gone
}

func (s *scene) requireFamilyIsDeleted() {
	s.Helper()
	s.must(s.bob.client.Delete(s.Context(), s.app("parent")))
	s.WaitGone(s, s.app("parent"), s.app("child"), s.app("grandchild"), configMap(s.vault, "note"))
}

func aDeletedChildComesBack(s *scene) {
	delivered := configMap(s.vault, "note")
	s.waitExists(delivered)
	uid := delivered.UID
	s.must(s.bob.client.Delete(s.Context(), s.app("child")))
	s.WaitFor(s, delivered, "it to come back", func() bool { return delivered.UID != uid })
	s.waitRunning(s.waitTrusted("child"))
	s.waitRunning(s.waitTrusted("grandchild"))
	s.requireFamilyIsDeleted()
}

func anEditedChildIsRestored(s *scene) {
	edit := "spec: {components: [], workflow: {steps: [{name: more, type: apply-object, properties: {value: " + noteObject(s.vault, "added") + "}}]}}"
	requireRestored := func() {
		s.Helper()
		app := s.app("grandchild")
		s.WaitFor(s, app, "the repair", func() bool { return len(app.Spec.Components) > 0 })
		app = s.waitTrusted("grandchild")
		s.waitRunning(app)
		if app.Spec.Workflow != nil || app.Annotations[oam.AnnotationServiceAccount] != "" {
			s.Errorf("the repair has sealed what Bob added: %v %+v", app.Annotations, app.Spec.Workflow)
		}
		s.requireRepaired(s.Env, configMap(s.vault, "note"))
		s.requireAbsent(configMap(s.vault, "added"))
	}
	s.bob.patch(s.app("grandchild"), edit)
	requireRestored()
	// Past admission, the annotations go on naming the controller.
	s.actor("bob", unchecked).patch(s.app("grandchild"), edit+", "+annotate(oam.AnnotationServiceAccount+": deployer"))
	requireRestored()
	s.requireFamilyIsDeleted()
}

func aChildUsesNoTenantsDefinition(s *scene) {
	template := fmt.Sprintf(`output: {apiVersion: "v1", kind: "ConfigMap", metadata: {name: "his", namespace: %q}}
parameter: objects: [...{...}]`, s.vault)
	s.bob.create(fmt.Sprintf("{apiVersion: core.oam.dev/v1beta1, kind: ComponentDefinition, metadata: {name: k8s-objects}, spec: {"+
		"workload: {type: autodetects.core.oam.dev}, schematic: {cue: {template: %q}}}}", template))
	s.waitExists(&v1beta1.DefinitionRevision{ObjectMeta: s.app("k8s-objects-v1").ObjectMeta})
	s.must(s.bob.client.Delete(s.Context(), s.app("grandchild")))
	s.waitSays(s.waitTrusted("grandchild"), "is not used with the controller's rights")
	s.requireAbsent(configMap(s.vault, "his"))

	s.alice.patch(s.app("grandchild"), annotate(oam.AnnotationUsername+": null, "+oam.AnnotationGroup+": null"))
	s.requireAuthor("grandchild", s.alice)
	s.waitExists(configMap(s.vault, "his"))
}
