package delivery_test

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// ruleFor gives a policy with one rule, for the objects of those names. rest is the rule's other fields.
func ruleFor(policyType, names, rest string) v1beta1.ApplicationPolicy {
	return policyOf(policyType, fmt.Sprintf(`{rules: [{selector: {resourceNames: [%s]}, %s}]}`, names, rest))
}

func (s *scene) deliverUnder(policy v1beta1.ApplicationPolicy, components ...v1beta1.Component) *v1beta1.Application {
	s.Helper()
	return s.deliverApp(withPolicies(s.app("app", components...), policy))
}

// rewrite replaces the policies and the components in one edit, and returns at once.
func (s *scene) rewrite(app *v1beta1.Application, policies []v1beta1.ApplicationPolicy, components ...v1beta1.Component) {
	s.Helper()
	env.Update(s, app, func() { app.Spec.Policies, app.Spec.Components = policies, components })
}

// stepApplying and stepDeleting give a step as a YAML flow mapping.
func (s *scene) stepApplying(name, manifest string) string {
	manifest = strings.Replace(manifest, "metadata: {", "metadata: {namespace: "+s.namespace+", ", 1)
	return fmt.Sprintf(`{name: %s, type: apply-object, properties: {value: %s}}`, name, manifest)
}

func (s *scene) stepDeleting(kind, name string) string {
	s.Helper()
	definition := &v1beta1.WorkflowStepDefinition{ObjectMeta: s.meta("remove")}
	if !s.exists(definition) {
		definition.Spec.Schematic = &v1beta1.Schematic{CUE: &v1beta1.CUESchematic{Template: `import "vela/kube"
parameter: {kind: string, name: string}
remove: kube.#Delete & {$params: value: {apiVersion: "v1", kind: parameter.kind, metadata: {name: parameter.name, namespace: context.namespace}}}`}}
		s.create(definition)
	}
	return fmt.Sprintf(`{name: remove-%[2]s, type: remove, properties: {kind: %[1]s, name: %[2]s}}`, kind, name)
}

func stepDelivering(name string) string {
	return fmt.Sprintf(`{name: %[1]s, type: apply-component, properties: {component: %[1]s}}`, name)
}

func inSteps(app *v1beta1.Application, steps ...string) *v1beta1.Application {
	return withWorkflow(app, "{steps: ["+strings.Join(steps, ", ")+"]}")
}

// rootTracker returns nil if the Application has none.
func (s *scene) rootTracker(app *v1beta1.Application) *v1beta1.ResourceTracker {
	s.Helper()
	trackers := s.trackers(app)
	if i := slices.IndexFunc(trackers, func(t v1beta1.ResourceTracker) bool { return t.Spec.Type == v1beta1.TrackerRoot }); i >= 0 {
		return &trackers[i]
	}
	return nil
}

// requireReleased checks that objects are the ones that were read, and now nobody's.
func (s *scene) requireReleased(objects ...client.Object) {
	s.Helper()
	s.requireKept(objects...)
	for _, object := range objects {
		s.equal("the owner of "+object.GetName(), "", s.ownerOf(object))
	}
}

func appliedNames(app *v1beta1.Application) []string {
	var names []string
	for _, applied := range app.Status.AppliedResources {
		names = append(names, applied.Kind+"/"+applied.Name)
	}
	slices.Sort(names)
	return names
}

// ownerOf reads the name of the Application that owns an object now.
func (s *scene) ownerOf(object client.Object) string {
	s.Helper()
	kind, err := env.Client.GroupVersionKindFor(object)
	s.must(err)
	now := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}}
	now.SetGroupVersionKind(kind)
	return read(s, now).Labels[oam.LabelAppName]
}

func (s *scene) secretsHere() []corev1.Secret {
	s.Helper()
	list := &corev1.SecretList{}
	s.must(env.Client.List(s.Context(), list, client.InNamespace(s.namespace)))
	return list.Items
}
