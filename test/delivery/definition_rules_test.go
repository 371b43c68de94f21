package delivery_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

const restrictedElsewhere = `{"spec":{"restrictions":{"namespaces":["elsewhere"]}}}`

func violation(app *v1beta1.Application) v1beta1.Condition {
	return app.Status.Conditions.Get(v1beta1.ConditionRestrictionViolation)
}

func (s *scene) greetingDefinition() *v1beta1.ComponentDefinition {
	s.Helper()
	s.define("greeting", greeting("hello"))
	return &v1beta1.ComponentDefinition{ObjectMeta: s.meta("greeting")}
}

// asIfDeliveredWith changes a delivered Application and its revision together, so that they are as a newer vela-core leaves them.
func (s *scene) asIfDeliveredWith(app *v1beta1.Application, change func(*v1beta1.Snapshot)) {
	s.Helper()
	stored := s.revision(app.Status.LatestRevision.Name)
	env.Update(s, app, func() { app.Labels[oam.LabelPause] = "true" })
	s.settle()
	env.Update(s, stored, func() { change(&stored.Spec.Snapshot) })
	s.settle()
	env.Update(s, app, func() {
		app.Spec, app.Annotations = stored.Spec.Application.Spec, labels.Merge(app.Annotations, stored.Spec.Application.Annotations)
		delete(app.Labels, oam.LabelPause)
	})
}

func TestRestrictionsAndUnsupportedFeaturesWithoutWebhooks(t *testing.T) {
	s := newScene(t, "--feature-gates=EnableCelExpressions=true")
	s.run("a restriction is told of, holds up edits, and touches nothing", func(s *scene) {
		definition, app, requests := s.greetingDefinition(), s.app("app", greet("one")), s.record()
		app.Annotations[oam.AnnotationAutoUpdate] = "true"
		s.deliverApp(app)
		card := read(s, s.configMap("card"))
		s.patch(definition, restrictedElsewhere)
		s.waitEvent(app, corev1.EventTypeWarning, "RestrictionViolation", `component "card": ComponentDefinition "greeting" is restricted`)
		s.requireLatest(app, "app-v1")
		s.equal("Ready and the violation", "True True", fmt.Sprint(ready(app).Status, " ", violation(app).Status))
		s.requireUntouched(card)
		s.requireNone("read of a namespace", requests().Filter(to("namespaces")))

		env.Update(s, definition, func() { definition.Spec.Schematic.CUE.Template = greeting("hi") })
		s.equal("the restrictions in the revision", []string{"elsewhere"}, s.waitRevisionRuns(app, "app-v2").ComponentDefinitions["greeting"].Spec.Restrictions.Namespaces)
		s.edit(app, greet("two"))
		s.waitPhase(app, v1beta1.PhaseRendering)
		s.requireNotReady(app, v1beta1.ReasonReconcileError)
		s.requireRecreated(s.configMap("card"))
		s.equal("the revisions", []string{"app-v1", "app-v2"}, namesOf(s.revisions(app)))

		s.patch(definition, `{"spec":{"restrictions":{"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"`+s.namespace+`"}}}}}`)
		s.waitRevisionRuns(app, "app-v3")
		s.equal("the violation at the end", corev1.ConditionStatus(""), violation(app).Status)
	})
	s.run("a new Application gets nothing", func(s *scene) {
		definition := s.greetingDefinition()
		s.patch(definition, `{"metadata":{"annotations":{"definition.oam.dev/restrict-namespaces":"elsewhere"}},"spec":{"abstract":true}}`)
		s.settle()
		app := s.submit("app", greet("one"))
		s.waitMessage(app, "is restricted")
		s.mizzen("diff", "-f", s.manifestFile(s.app("other", greet("one")))).exits(2).complains("is restricted.*is abstract")
		s.patch(definition, `{"metadata":{"annotations":null}}`)
		s.waitMessage(app, "is abstract")
		s.patch(definition, `{"spec":{"abstract":null,"restrictions":{"requireGrant":true}}}`)
		s.waitMessage(app, "spec.restrictions.requireGrant is not supported")
		s.patch(definition, `{"spec":{"restrictions":null,"extends":"base"}}`)
		s.waitMessage(app, "extends is not supported")
		s.equal("objects and revisions", []string{}, append(s.owned(app), namesOf(s.revisions(app))...))
	})
	for want, change := range map[string]func(*v1beta1.Snapshot){
		"sources": func(r *v1beta1.Snapshot) {
			r.Application.Spec.Sources = []runtime.RawExtension{*properties("{name: a, type: b}")}
		},
		"extends": func(r *v1beta1.Snapshot) { r.ComponentDefinitions["greeting"].Spec.Extends = "base" },
		"forEach": func(r *v1beta1.Snapshot) {
			withWorkflow(&r.Application, "steps: [{name: card, type: apply-component, properties: {component: card}, forEach: {items: [a]}}]")
		},
		"expressions": func(r *v1beta1.Snapshot) {
			r.Application.Annotations[oam.AnnotationExpressions], r.Application.Spec.Components[0] = "true", greet(`"$(context.name)"`)
		},
	} {
		s.run("what was delivered with "+want+" stays as it is", func(s *scene) {
			s.greetingDefinition()
			app := s.deliver("app", greet("one"), note("extra", "one"))
			card, extra := read(s, s.configMap("card")), read(s, s.configMap("extra"))
			s.asIfDeliveredWith(app, func(r *v1beta1.Snapshot) {
				r.Application.Spec.Components = r.Application.Spec.Components[:1] // so only the feature accounts for the other object
				change(r)
			})
			s.annotate(app, oam.AnnotationRestartWorkflow, "true")
			s.waitMessage(app, want, "not supported")
			s.settle()
			s.requireUntouched(card, extra)
			s.setText("card", "drifted")
			s.waitText("card", card.Data["text"])

			env.Update(s, app, func() { app.Spec = v1beta1.ApplicationSpec{Components: []v1beta1.Component{greet("two")}} })
			s.waitRevisionRuns(app, "app-v2")
			env.WaitGone(s, extra)
		})
	}
	s.run("under the orphan finalizer nothing is pruned", func(s *scene) {
		app := s.app("app", note("kept", "one"), note("dropped", "one"), note("named", "one"))
		app.Finalizers = []string{oam.FinalizerOrphan}
		s.deliverApp(app)
		dropped, named := read(s, s.configMap("dropped")), read(s, s.configMap("named"))
		step := s.stepDeleting("ConfigMap", "named")
		env.Update(s, app, func() {
			inSteps(app, stepDelivering("kept"), step).Spec.Components = []v1beta1.Component{note("kept", "two")}
		})
		s.waitRunning(app)
		s.requireReleased(dropped, named)
	})
}
