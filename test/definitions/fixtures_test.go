package definitions_test

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/version"
	"mizzen.dev/mizzen/internal/store/catalog"
	"mizzen.dev/mizzen/test/testenv"
)

const annotationVersion = "app.oam.dev/controller-version-require"

var controllerVersion = version.Version

// noteSaying is a template whose ConfigMap, and whose schema, show the text.
func noteSaying(text string) string {
	return fmt.Sprintf(`output: {apiVersion: "v1", kind: "ConfigMap", data: text: parameter.text}
parameter: text: *%q | string`, text)
}

func cue(template string) *v1beta1.Schematic {
	if template == "" {
		return nil
	}
	return &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: template}}
}

func (s *scene) component(name, template string) *v1beta1.ComponentDefinition {
	return &v1beta1.ComponentDefinition{ObjectMeta: s.own(name), Spec: v1beta1.ComponentDefinitionSpec{Schematic: cue(template)}}
}

func (s *scene) trait(name, template string) *v1beta1.TraitDefinition {
	return &v1beta1.TraitDefinition{ObjectMeta: s.own(name), Spec: v1beta1.TraitDefinitionSpec{Schematic: cue(template)}}
}

func (s *scene) policy(name, template string) *v1beta1.PolicyDefinition {
	return &v1beta1.PolicyDefinition{ObjectMeta: s.own(name), Spec: v1beta1.PolicyDefinitionSpec{Schematic: cue(template)}}
}

func (s *scene) step(name, template string) *v1beta1.WorkflowStepDefinition {
	return &v1beta1.WorkflowStepDefinition{ObjectMeta: s.own(name), Spec: v1beta1.WorkflowStepDefinitionSpec{Schematic: cue(template)}}
}

func (s *scene) revision(name string) *v1beta1.DefinitionRevision {
	return &v1beta1.DefinitionRevision{ObjectMeta: s.named(name)}
}

func (s *scene) configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: s.named(name)}
}

// note makes a component whose template says each text in turn, and so has a revision for each.
func (s *scene) note(name string, texts ...string) *v1beta1.ComponentDefinition {
	s.Helper()
	definition := s.component(name, noteSaying(texts[0]))
	s.create(definition)
	s.waitSynced(definition)
	s.say(definition, texts[1:]...)
	return definition
}

// say sets the template to say each text in turn, and waits for each new revision.
func (s *scene) say(definition client.Object, texts ...string) {
	s.Helper()
	for _, text := range texts {
		s.revise(definition, func() { catalog.View(definition).Schematic.CUE.Template = noteSaying(text) })
	}
}

// revise edits a definition, and waits until status names another revision.
func (s *scene) revise(definition client.Object, edit func()) {
	s.Helper()
	env.Update(s, definition, edit)
	status := catalog.View(definition).Status
	before := status.LatestRevision.Name
	env.WaitFor(s, definition, "another revision", func() bool { return status.LatestRevision.Name != before })
}

func (s *scene) waitSynced(definition client.Object) {
	s.Helper()
	s.waitCondition(definition, corev1.ConditionTrue)
}

func (s *scene) waitFault(definition client.Object, parts ...string) {
	s.Helper()
	s.requireMention(s.waitCondition(definition, corev1.ConditionFalse), parts...)
}

func (s *scene) waitCondition(definition client.Object, want corev1.ConditionStatus) v1beta1.Condition {
	s.Helper()
	status := catalog.View(definition).Status
	env.WaitFor(s, definition, "Synced to be "+string(want), func() bool { return status.Conditions.Get(v1beta1.ConditionSynced).Status == want })
	return status.Conditions.Get(v1beta1.ConditionSynced)
}

// waitRevisions waits until the definitions of a name have exactly these revisions, given without that name.
func (s *scene) waitRevisions(name string, want ...string) {
	s.Helper()
	testenv.Eventually(s, fmt.Sprintf("%s to have the revisions %v", name, want), func() error {
		var list v1beta1.DefinitionRevisionList
		testenv.Must(s, env.Client.List(s.Context(), &list, client.InNamespace(s.namespace)))
		var got []string
		for _, revision := range list.Items {
			if catalog.DefinitionName(&revision) == name {
				got = append(got, strings.TrimPrefix(revision.Name, name+"-"))
			}
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("it has %v", got)
		}
		return nil
	})
}

// waitSchema waits until a ConfigMap's schema contains text.
func (s *scene) waitSchema(name, text string) *corev1.ConfigMap {
	s.Helper()
	configMap := s.configMap(name)
	env.WaitFor(s, configMap, "a schema with "+text, func() bool { return strings.Contains(configMap.Data["openapi-v3-json-schema"], text) })
	return configMap
}

// app has a component for each type. The first is named as the Application, and the others <name>-1 and so on.
func (s *scene) app(name string, types ...string) *v1beta1.Application {
	app := &v1beta1.Application{ObjectMeta: s.own(name)}
	for i, typ := range types {
		component := v1beta1.Component{Name: name, Type: typ}
		if i > 0 {
			component.Name = fmt.Sprintf("%s-%d", name, i)
		}
		app.Spec.Components = append(app.Spec.Components, component)
	}
	return app
}

func autoUpdating(app *v1beta1.Application) *v1beta1.Application {
	metav1.SetMetaDataAnnotation(&app.ObjectMeta, oam.AnnotationAutoUpdate, "true")
	return app
}

// waitText waits until a component's ConfigMap says text.
func (s *scene) waitText(component, text string) *corev1.ConfigMap {
	s.Helper()
	configMap := s.configMap(component)
	env.WaitFor(s, configMap, "the text "+text, func() bool { return configMap.Data["text"] == text })
	return configMap
}

func (s *scene) waitRunning(app *v1beta1.Application) {
	s.Helper()
	env.WaitFor(s, app, "the Application to run", func() bool {
		return app.Status.ObservedGeneration == app.Generation && app.Status.Phase == v1beta1.PhaseRunning
	})
}
