package delivery_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

var storeObjects = []string{
	"ConfigMap/store-base", "Deployment/store-front", "Deployment/store-mail", "Service/store-front", "ServiceAccount/store",
}

func TestAPlainApplication(t *testing.T) {
	newScene(t).together(cases{
		"it is delivered, updated and removed": func(s *scene) {
			app := s.deliver("store", store("store", "front:1")...)
			s.equal("objects", storeObjects, s.owned(app))
			front, mail := read(s, s.deployment("store-front")), read(s, s.deployment("store-mail"))
			s.equal("replicas", int32(3), *front.Spec.Replicas)
			s.equal("containers", 2, len(front.Spec.Template.Spec.Containers))
			s.equal("cpu", "100m", mainContainer(front).Resources.Requests.Cpu().String())
			s.equal("pod label", "front", front.Spec.Template.Labels["tier"])
			s.equal("environment", []corev1.EnvVar{{Name: "OUTBOX", Value: "orders"}}, mainContainer(mail).Env)

			next := store("store", "front:2")
			s.release(app, next...)
			s.equal("image", "front:2", mainContainer(read(s, s.deployment("store-front"))).Image)
			s.equal("the other component's spec", mail.Spec, read(s, s.deployment("store-mail")).Spec)
			s.requireKept(front, mail)

			s.release(app, next[0], next[2])
			remaining := slices.Delete(slices.Clone(storeObjects), 2, 3)
			s.equal("objects without the worker", remaining, s.owned(app))
			s.settle()
			s.equal("tracked objects", remaining, s.tracked(s.trackers(app)...))
			s.equal("trackers", []string{"store-v3-" + s.namespace}, namesOf(s.trackers(app)))

			s.remove(app)
		},
		"its status once it runs": func(s *scene) {
			app := s.deliver("store", store("store", "front:1")...)
			status := app.Status

			conditions := map[v1beta1.ConditionType]string{}
			for _, condition := range status.Conditions {
				conditions[condition.Type] = string(condition.Status) + " " + string(condition.Reason)
			}
			s.equal("conditions", map[v1beta1.ConditionType]string{
				"Parsed": "True Available", "Revision": "True Available", "Policy": "True Available",
				"Render": "True Available", "Workflow": "True Available", "Ready": "True ReconcileSuccess",
			}, conditions)

			hash := read(s, s.revision("store-v1")).Labels[oam.LabelAppRevisionHash]
			s.equal("latest revision", &v1beta1.RevisionReference{Name: "store-v1", Revision: 1, RevisionHash: hash}, status.LatestRevision)

			run := status.Workflow
			if run.AppRevision != "store-v1" || run.Mode != "DAG-DAG" || run.Phase != v1beta1.WorkflowSucceeded || !run.Finished || run.EndTime.IsZero() {
				s.Errorf("the run is %s", s.json(run))
			}
			s.equal("steps and services", []int{3, 3}, []int{len(run.Steps), len(status.Services)})
			for i, c := range app.Spec.Components {
				if step := run.Steps[i]; step.Name != c.Name || step.Type != "apply-component" || step.Phase != v1beta1.StepSucceeded || len(step.ID) != 10 {
					s.Errorf("the step of %s is %s", c.Name, s.json(step))
				}
				if service := status.Services[i]; service.Name != c.Name || service.Namespace != s.namespace || !service.Healthy || len(service.Traits) != len(c.Traits) {
					s.Errorf("the service of %s is %s", c.Name, s.json(service))
				}
			}

			var applied []string
			for _, object := range status.AppliedResources {
				applied = append(applied, object.Kind+"/"+object.Name)
			}
			slices.Sort(applied)
			s.equal("applied resources", storeObjects, applied)
			s.equal("finalizers", []string{oam.FinalizerApplication}, app.Finalizers)
		},
		"its run makes two events and no context": func(s *scene) {
			app := s.deliver("app", web("web", "web:1"))
			s.waitEvent(app, corev1.EventTypeNormal, "Deployed")
			s.settle()

			var reasons []string
			for _, event := range s.events(app) {
				reasons = append(reasons, event.Reason)
			}
			slices.Sort(reasons)
			s.equal("events", []string{"Deployed", "Revisioned"}, reasons)

			stored := &corev1.ConfigMapList{}
			s.must(env.Client.List(s.Context(), stored, client.InNamespace(s.namespace)))
			s.equal("ConfigMaps", []string{}, namesOf(stored.Items))
		},
		"its objects carry its metadata": func(s *scene) {
			app := s.app("app", web("web", "web:1"))
			app.Labels["team"], app.Annotations["pager"], app.Annotations["mizzen.dev/private"] = "blue", "night", "yes"
			s.deliverApp(app)

			service := read(s, s.service("web"))
			delete(service.Labels, oam.LabelRenderHash)
			delete(service.Labels, oam.LabelTraitResource) // the definition chooses it
			s.equal("labels", map[string]string{
				"team": "blue", oam.LabelAppName: "app", oam.LabelAppNamespace: s.namespace, oam.LabelComponent: "web",
				oam.LabelAppRevision: "app-v1", oam.LabelAppRevisionHash: app.Status.LatestRevision.RevisionHash,
				oam.LabelResourceType: oam.ResourceTypeTrait, oam.LabelTraitType: oam.AuxiliaryWorkload,
				oam.LabelCluster: "", oam.LabelComponentRevision: "",
			}, service.Labels)
			s.equal("copied annotation", "night", service.Annotations["pager"])
			s.equal("Mizzen's own annotation", "", service.Annotations["mizzen.dev/private"])
			s.equal("field manager", oam.FieldManager, service.ManagedFields[0].Manager)
		},
	})
}
