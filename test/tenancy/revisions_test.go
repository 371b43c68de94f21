package tenancy_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/store/tracker"
	"mizzen.dev/mizzen/test/testenv"
)

// writeStatus returns once the controller has worked on the Application with that status.
func (a actor) writeStatus(app *v1beta1.Application, change func(*v1beta1.ApplicationStatus)) {
	a.s.Helper()
	testenv.Eventually(a.s, "a write to status", func() error {
		now := a.s.app(app.Name)
		a.s.waitExists(now)
		change(&now.Status)
		now.Status.ObservedGeneration = now.Generation + 1
		return a.client.Status().Update(a.s.Context(), now)
	})
	a.s.WaitFor(a.s, app, "a reconcile", func() bool { return app.Status.ObservedGeneration == app.Generation })
}

func callStepsSucceeded(status *v1beta1.ApplicationStatus) {
	for i := range status.Workflow.Steps {
		status.Workflow.Steps[i].Phase, status.Workflow.Steps[i].Reason = v1beta1.StepSucceeded, ""
	}
}

func aRefusedRevisionIsNotRendered(s *scene) {
	s.bob.create(application("app", "annotations: {"+oam.AnnotationPublishVersion+": one}", note(s.vault, "his")))
	app := s.app("app")
	s.waitSays(app, forbids(s.bob, s.vault)...)
	s.alice.patch(app, "spec: {"+note(s.vault, "hers")+"}")
	s.waitSays(app, fmt.Sprintf("revision app-v1 is of a spec that %q did not write", s.alice.name))
	s.bob.writeStatus(app, callStepsSucceeded)
	s.requireAbsent(configMap(s.vault, "his"))
}

func aLeftoverRevisionIsNotRendered(s *scene) {
	app := s.bob.submit("app", note(s.vault, "his"))
	s.waitSays(app, forbids(s.bob, s.vault)...)
	s.alice.patch(app, "spec: {components: [{name: copy, type: ref-objects, properties: {objects: [{resource: configmap, name: absent}]}}]}")
	s.waitSays(app, `"status":"rendering"`, "absent")
	s.bob.writeStatus(app, callStepsSucceeded)
	s.requireAbsent(configMap(s.vault, "his"))
}

func statusAddsNothingToRepair(s *scene) {
	app := s.alice.submit("app", note(s.home, "note"))
	s.waitRunning(app)
	s.bob.writeStatus(app, func(status *v1beta1.ApplicationStatus) {
		status.AppliedResources = append(status.AppliedResources, reference("Secret", s.vault, "planted"))
	})
	for _, stored := range s.trackers(app) {
		entries, err := tracker.EntriesOf(&stored, 1<<20)
		s.must(err)
		for _, entry := range entries {
			if inventory.HasCompanion(entry) {
				s.Errorf("%s would be repaired from a Secret that Bob can write", entry.Name)
			}
		}
	}
}

func reference(kind, namespace, name string) v1beta1.ClusterObjectReference {
	return v1beta1.ClusterObjectReference{ObjectReference: corev1.ObjectReference{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name}}
}

func (s *scene) trackers(app *v1beta1.Application) []v1beta1.ResourceTracker {
	var list v1beta1.ResourceTrackerList
	s.must(s.Client.List(s.Context(), &list, client.MatchingLabels{oam.LabelAppName: app.Name, oam.LabelAppNamespace: app.Namespace}))
	return list.Items
}

func secret(namespace, name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}
