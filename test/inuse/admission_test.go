package inuse_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestAdmissionRefusesToDeleteWhatIsInUse(t *testing.T) {
	s := newSite(t)
	manager, admin := s.startWithWebhooks(), s.env.Client

	s.run("a definition that is used or pinned, even a built-in one", func(s site) {
		d := s.define(system, "used", "one", "two")
		s.env.Update(s, d, func() { d.Labels = map[string]string{"mizzen.dev/built-in": "true"} })
		user, pinner := application(s.env.Namespace(s), "user", "used"), application(s.env.Namespace(s), "pinner", "used@v1")
		s.deliver(user, pinner)
		s.requireRefused(admin, d, "ComponentDefinition used", user.Namespace+"/user", pinner.Namespace+"/pinner")
		s.remove(user)
		s.requireRefused(admin, d, pinner.Namespace+"/pinner")
		s.remove(pinner, d)
		s.env.WaitGone(s, revision(system, "used-v1"), revision(system, "used-v2"))
	})
	s.run("a revision that is pinned, and no other", func(s site) {
		s.define(system, "pinned", "one", "two", "three")
		namespace := s.env.Namespace(s)
		s.deliver(application(namespace, "pinner", "pinned@v1"), application(namespace, "user", "pinned"))
		if refusal := s.requireRefused(admin, revision(system, "pinned-v1"), namespace+"/pinner"); strings.Contains(refusal, "/user") {
			s.Errorf("an Application without a pin is named: %s", refusal)
		}
		s.remove(revision(system, "pinned-v2"))
	})
	s.run("traits, policies and steps, wherever they are named", func(s site) {
		namespace := s.env.Namespace(s)
		s.define(namespace, "note", "one")
		var definitions []client.Object
		for kind, template := range map[string]string{
			"Trait": "patch: {}", "Policy": `output: {apiVersion: "v1", kind: "ConfigMap"}`, "WorkflowStep": "parameter: {}",
		} {
			definitions = append(definitions, s.object("kind: %sDefinition, metadata: {namespace: %s, name: extra}, spec: {schematic: {cue: {template: %q}}}",
				kind, namespace, template))
		}
		flow := s.object("kind: Workflow, metadata: {namespace: %s, name: flow}, steps: [{name: a, type: extra}]", namespace)
		flow.SetAPIVersion("core.oam.dev/v1alpha1")
		s.create(append(definitions, flow)...)
		s.create(s.object(`kind: Application, metadata: {namespace: %s, name: app}, spec: {
			components: [{name: a, type: note}], workflow: {ref: flow},
			policies: [{name: b, type: extra}, {name: c, type: override, properties: {components: [{name: a, traits: [{type: extra}]}]}}]}`, namespace))
		s.waitRunning(application(namespace, "app", ""))
		for _, d := range definitions {
			s.requireRefused(admin, d, namespace+"/app")
		}
	})
	s.run("not one that a namespace's own definition hides", func(s site) {
		namespace := s.env.Namespace(s)
		hidden, own := s.define(system, "hidden", "system"), s.define(namespace, "hidden", "own")
		s.deliver(application(namespace, "user", "hidden"), application(namespace, "pinner", "hidden@v1"))
		s.requireRefused(admin, own, "/user", "/pinner")
		s.remove(hidden)
	})
	s.run("the refusal names only what the user may list", func(s site) {
		d, mine, theirs := s.define(system, "shared", "one"), s.env.Namespace(s), s.env.Namespace(s)
		s.deliver(application(theirs, "private", "shared"))
		tenant, err := client.New(s.env.User(s, "tenant"), client.Options{Scheme: s.env.Scheme})
		testenv.Must(s, err)
		s.grant("tenant", system, "delete", "componentdefinitions")
		s.grant("tenant", mine, "list", "applications")
		testenv.Eventually(s, "the roles to apply", func() error {
			return tenant.List(s.Context(), &v1beta1.ApplicationList{}, client.InNamespace(mine))
		})
		refusals := s.requireRefused(tenant, d, "may not list")
		s.deliver(application(mine, "public", "shared"))
		refusals += s.requireRefused(tenant, d, mine+"/public and others")
		if strings.Contains(refusals, theirs) || strings.Contains(refusals, "private") {
			s.Errorf("another's Application shows: %s", refusals)
		}
	})
	s.run("a confirmed deletion goes ahead, and keeps the pinned revision", func(s site) {
		d := s.define(system, "confirmed", "one", "two")
		s.deliver(application(s.env.Namespace(s), "pinner", "confirmed@v1"))
		s.requireRefused(admin, d, fmt.Sprintf("%s=%s", oam.AnnotationConfirmDeletion, d.UID))
		s.env.Update(s, d, func() { metav1.SetMetaDataAnnotation(&d.ObjectMeta, oam.AnnotationConfirmDeletion, string(d.UID)) })
		s.remove(d)
		s.env.WaitGone(s, revision(system, "confirmed-v2"))
		s.requirePinWorks("confirmed@v1", "one")
	})
	s.run("an addon takes its own definition along, once nobody else uses it", func(s site) {
		raw := definition(system, "raw", "")
		raw.Spec.Schematic.CUE.Template = "output: parameter, parameter: {...}"
		s.create(raw)
		d := definition(system, "addon", "one")
		d.APIVersion, d.Kind = v1beta1.GroupVersion.String(), "ComponentDefinition"
		manifest, err := json.Marshal(d)
		testenv.Must(s, err)
		addon := application(system, "addon", "raw")
		addon.Spec.Components[0].Properties = &runtime.RawExtension{Raw: manifest}
		s.deliver(addon)
		s.env.Update(s, addon, func() {
			addon.Spec.Components = append(addon.Spec.Components, v1beta1.Component{Name: "own-use", Type: "addon"})
		})
		s.waitRunning(addon)
		user := application(s.env.Namespace(s), "user", "addon")
		s.deliver(user)

		testenv.Must(s, admin.Delete(s.Context(), addon))
		s.env.WaitFor(s, addon, "its status to name the user", func() bool {
			return strings.Contains(fmt.Sprint(addon.Status.Conditions), user.Namespace+"/user")
		})
		s.remove(user)
		s.env.WaitGone(s, d, addon)
	})
	s.run("a namespace goes with the definitions that it uses", func(s site) {
		namespace := s.env.Namespace(s)
		s.define(namespace, "note", "one")
		s.deliver(application(namespace, "pinner", "note@v1"))
		s.remove(&corev1.Namespace{ObjectMeta: named("", namespace)})
	})
	s.run("with no pod, a definition stays unless its namespace goes", func(s site) {
		d := s.define(s.env.Namespace(s), "note", "one")
		manager.Stop(s)
		if err := admin.Delete(s.Context(), d); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
			s.Errorf("deleting the definition gave %v", err)
		}
		s.env.NeedKubernetes(s, 28, "an exemption by matchConditions")
		s.remove(&corev1.Namespace{ObjectMeta: named("", d.Namespace)})
	})
}

func (s site) grant(user, namespace, verb, resource string) {
	s.Helper()
	s.create(
		&rbacv1.Role{ObjectMeta: named(namespace, user), Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{v1beta1.GroupVersion.Group}, Resources: []string{resource}, Verbs: []string{verb}},
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: named(namespace, user), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: user}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user}},
		})
}
