package tenancy_test

import (
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func anotherIdentityIsRefused(s *scene) {
	own := s.bob.submit("own", "components: []")
	for claim, permission := range map[string]string{
		oam.AnnotationUsername + ": " + s.alice.name:                                      fmt.Sprintf("may not impersonate users %q", s.alice.name),
		oam.AnnotationGroup + ": " + s.team():                                             fmt.Sprintf("may not impersonate groups %q", s.team()),
		oam.AnnotationUsername + ": null, " + oam.AnnotationServiceAccount + ": deployer": `may not impersonate serviceaccounts "deployer" in namespace ` + s.home,
	} {
		s.requireRefusal(s.bob.tryCreate(application("app", "annotations: {"+claim+"}", note(s.vault, "note"))), permission)
		s.requireRefusal(s.bob.tryPatch(own, annotate(claim)), permission)
	}

	// Whoever could act as the account anyway may name it.
	s.admin.create(
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: act}, rules: [{apiGroups: [""], resources: [serviceaccounts], verbs: [impersonate]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: act}, roleRef: {kind: Role, name: act}, subjects: [{kind: User, name: `+s.bob.name+`}]}`)
	s.grant(s.Env, s.home, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: s.home, Name: "deployer"})
	s.bob.create(application("app", "annotations: {"+oam.AnnotationServiceAccount+": deployer}", note(s.home, "note")))
	s.waitRunning(s.app("app"))
	if len(s.proxy.Requests().Filter(func(r testenv.Request) bool {
		return r.Name == "note" && r.User == s.deployer().name
	})) == 0 {
		s.Error("nothing was written as the account")
	}
}

func anEditorBorrowsAndLendsNothing(s *scene) {
	app := s.alice.submit("app", note(s.vault, "hers"))
	s.waitRunning(app)
	s.bob.patch(app, "spec: {"+note(s.vault, "his")+"}")
	s.requireAuthor("app", s.bob)
	s.waitSays(app, forbids(s.bob, s.vault)...)

	own := s.bob.submit("own", "components: []")
	s.admin.patch(own, "metadata: {labels: {seen: it}}, spec: {"+note(s.vault, "still-his")+"}")
	s.requireAuthor("own", s.bob)
	s.waitSays(own, append(forbids(s.bob, s.vault), "still-his")...)

	testenv.Eventually(s, "a write to status", func() error {
		s.waitExists(app)
		app.Annotations[oam.AnnotationUsername], app.Annotations[oam.AnnotationGroup] = s.alice.name, s.team()
		return s.bob.client.Status().Update(s.Context(), app)
	})
	s.requireAuthor("app", s.bob)
	s.requireAbsent(configMap(s.vault, "his"))
	s.requireAbsent(configMap(s.vault, "still-his"))

	s.alice.create("{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {generateName: any-}, spec: {" + note(s.vault, "generated") + "}}")
	s.waitExists(configMap(s.vault, "generated"))
}

func aNewIdentityInheritsNothing(s *scene) {
	for name, heir := range map[string]struct {
		actor
		claim string
	}{
		"user":    {s.bob, oam.AnnotationUsername + ": " + s.bob.name},
		"account": {s.deployer(), oam.AnnotationServiceAccount + ": deployer"},
	} {
		app := s.alice.submit(name, "components: []")
		s.admin.patch(app, annotate(heir.claim)+", spec: {"+note(s.vault, name)+"}")
		s.waitSays(app, forbids(heir.actor, s.vault)...)
		s.requireAbsent(configMap(s.vault, name))
	}
	s.admin.patch(s.app("user"), annotate(oam.AnnotationGroup+": "+s.team()))
	s.waitExists(configMap(s.vault, "user"))
}

func pastAdmissionIsNobody(s *scene) {
	const held = "has no verified identity"
	bob, hers := s.actor("bob", unchecked), s.alice.submit("hers", note(s.vault, "hers"))
	s.waitRunning(hers)
	copied := fmt.Sprintf("annotations: {%s: %s, %s: %s, %s: %q}", oam.AnnotationUsername, s.alice.name, oam.AnnotationGroup, s.team(),
		oam.AnnotationIdentitySeal, hers.Annotations[oam.AnnotationIdentitySeal])
	bob.create(application("copied", copied, note(s.vault, "hers")), application("plain", "", note(s.home, "plain")))
	bob.patch(hers, "spec: {"+note(s.vault, "his")+"}")
	for _, name := range []string{"copied", "plain", "hers"} {
		s.waitSays(s.app(name), held, oam.AnnotationIdentitySeal+"=renew")
	}

	labelled := s.app("plain")
	s.admin.patch(labelled, "metadata: {labels: {seen: it}}")
	if labelled.Annotations[oam.AnnotationIdentitySeal] != "" {
		s.Error("an administrator's label sealed it")
	}
	s.requireRefusal(s.bob.tryPatch(s.app("copied"), annotate(renew)), "may not impersonate users")
	s.requireAbsent(configMap(s.home, "plain"))
	s.bob.patch(s.app("plain"), annotate(renew))
	s.waitRunning(s.app("plain"))

	s.must(s.Client.Delete(s.Context(), hers))
	s.waitSays(hers, held, `"status":"deleting"`)
	s.waitExists(configMap(s.vault, "hers"))
	s.requireAbsent(configMap(s.vault, "his"))
	s.alice.patch(hers, annotate(renew))
	s.WaitGone(s, hers, configMap(s.vault, "hers"))
}

func referencesHaveAuthors(s *scene) {
	steps := func(name string) string {
		return "steps: [{name: deploy, type: deploy, properties: {policies: [where]}}, {name: more, type: apply-object, properties: {value: " + noteObject(s.vault, name) + "}}]"
	}
	s.alice.create("{apiVersion: core.oam.dev/v1alpha1, kind: Workflow, metadata: {name: flow}, " + steps("hers") + "}")
	s.admin.create("{apiVersion: core.oam.dev/v1alpha1, kind: Policy, metadata: {name: where}, type: topology, properties: {clusters: [local]}}")
	app := s.alice.submit("app", note(s.home, "note")+", workflow: {ref: flow}")
	s.waitRunning(app)

	workflow := &v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{Namespace: s.home, Name: "flow"}}
	s.bob.patch(workflow, steps("his"))
	s.waitSays(app, fmt.Sprintf(`Workflow "flow" was last written by %q, who may not impersonate users %q`, s.bob.name, s.alice.name))
	s.requireAbsent(configMap(s.vault, "his"))
	s.alice.patch(workflow, annotate(renew))
	s.waitExists(configMap(s.vault, "his"))

	s.actor("bob", unchecked).patch(&v1alpha1.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: s.home, Name: "where"}}, "properties: {namespace: "+s.vault+"}")
	s.waitSays(app, `Policy "where" has no verified author`)
}

func oldRevisionsStayTheirAuthors(s *scene) {
	s.bob.create(application("app", "annotations: {"+oam.AnnotationPublishVersion+": one}", note(s.vault, "his")))
	app := s.app("app")
	s.waitSays(app, forbids(s.bob, s.vault)...)
	s.alice.patch(app, "spec: {"+note(s.vault, "hers")+"}")
	s.waitSays(app, fmt.Sprintf("revision app-v1 is of a spec that %q did not write", s.alice.name))
	s.alice.patch(app, annotate(oam.AnnotationPublishVersion+": two"))
	s.waitRunning(app)

	// Status may point at his revision, and ask for its run.
	testenv.Eventually(s, "a write to status", func() error {
		s.waitExists(app)
		app.Status.LatestRevision, app.Status.Workflow = &v1beta1.RevisionReference{Name: "app-v1", Revision: 1}, nil
		return s.bob.client.Status().Update(s.Context(), app)
	})
	s.WaitFor(s, app, "her revision again", func() bool { return app.Status.LatestRevision.Name != "app-v1" && app.Status.Workflow != nil })
	s.waitRunning(app)
	s.requireAbsent(configMap(s.vault, "his"))
}

func aRefusedManifestIsNotInherited(s *scene) {
	meta := "metadata: {namespace: " + s.vault + ", name: read}"
	s.admin.create(
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, `+meta+`, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, `+meta+`, roleRef: {kind: Role, name: read}, subjects: [{kind: User, name: `+s.bob.name+`}]}`)
	s.waitAccess(s.Env, s.vault, s.bob.subject(), true)
	app := s.bob.submit("app", note(s.vault, "his"))
	s.waitSays(app, append(forbids(s.bob, s.vault), "cannot patch")...)
	s.alice.patch(app, "spec: {components: [], workflow: {steps: [{name: hold, type: suspend}]}}") // repair goes on meanwhile
	s.waitSays(app, "workflowSuspending")
	s.requireAbsent(configMap(s.vault, "his"))
}

func aChildIsItsParents(s *scene) {
	parentOf := func(name, metadata, spec string) string {
		return "components: [{name: child, type: k8s-objects, properties: {objects: [" + strings.TrimSpace(application(name, metadata, spec)[len("---"):]) + "]}}]"
	}
	s.bob.submit("his-parent", parentOf("his", "annotations: {"+oam.AnnotationUsername+": "+s.alice.name+"}", note(s.vault, "his")))
	s.requireAuthor("his", s.bob)
	s.waitSays(s.app("his"), forbids(s.bob, s.vault)...)
	s.waitSays(s.bob.submit("grouped-parent", parentOf("grouped", "annotations: {"+oam.AnnotationGroup+": "+s.team()+"}", "components: []")), "may not impersonate groups")

	s.alice.submit("her-parent", parentOf("hers", "", note(s.vault, "hers")))
	child := s.app("hers")
	s.waitRunning(child)
	s.bob.patch(child, "spec: {components: [], workflow: {steps: [{name: more, type: apply-object, properties: {value: "+noteObject(s.vault, "added")+"}}]}}")
	s.WaitFor(s, child, "the parent's repair", func() bool { return child.Annotations[oam.AnnotationUsername] == s.alice.name })
	child = s.app("hers") // decoding would not clear a field that has gone
	s.waitRunning(child)
	if child.Spec.Workflow != nil {
		s.Error("the repair made his step hers")
	}
	s.requireAbsent(configMap(s.vault, "added"))
}

func aScopedPolicyChoosesNoIdentity(s *scene) {
	for name, key := range map[string]string{"user": oam.AnnotationUsername, "account": oam.AnnotationServiceAccount, "seal": oam.AnnotationIdentitySeal} {
		template := fmt.Sprintf("output: annotations: %q: %q\nparameter: {}", key, s.alice.name)
		s.bob.create(fmt.Sprintf("{apiVersion: core.oam.dev/v1beta1, kind: PolicyDefinition, metadata: {name: %s}, spec: {scope: Application, schematic: {cue: {template: %q}}}}", name, template))
		s.waitSays(s.bob.submit(name, note(s.vault, name)+", policies: [{name: as, type: "+name+", properties: {}}]"), key+" says whom the Application acts as")
		s.requireAuthor(name, s.bob)
	}
}
