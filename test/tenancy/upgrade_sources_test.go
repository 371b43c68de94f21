package tenancy_test

import (
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

func deliverFollowedCopies(s *scene) {
	s.admin.create(noteObject(s.vault, "source"), fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: source}, stringData: {word: letmein}}", s.vault))
	s.alice.create(application("app", "annotations: {"+oam.AnnotationAutoUpdate+`: "true"}`, fmt.Sprintf(`
components: [{name: source, type: ref-objects, properties: {objects: [{resource: configmap, namespace: %[1]s}, {resource: secret, namespace: %[1]s}]}}],
policies: [{name: here, type: topology, properties: {namespace: %s}}]`, s.vault, s.home)))
	s.waitRunning(s.app("app"))
}

func followedSourcesKeepTheirStatus(s *scene) {
	app, copied := s.app("app"), configMap(s.home, "source")
	s.requireRepaired(s.Env, copied, secret(s.home, "source"))
	s.bob.writeStatus(app, func(*v1beta1.ApplicationStatus) {})
	s.waitRunning(app)
	if app.Status.LatestRevision.Name != "app-v1" {
		s.Errorf("the upgrade has made revision %s", app.Status.LatestRevision.Name)
	}

	s.admin.patch(configMap(s.vault, "source"), "data: {text: changed}")
	s.waitSays(app, "its run waits", needsAuthor)
	// Bob is not handed what was read to notice the change.
	s.bob.patch(app, annotate(renew))
	s.waitSays(app, forbids(s.bob, s.vault)...)
	s.requireAbsent(&v1beta1.ApplicationRevision{ObjectMeta: s.app("app-v2").ObjectMeta})

	s.alice.patch(app, annotate(oam.AnnotationUsername+": null, "+oam.AnnotationGroup+": null"))
	s.WaitFor(s, copied, "the change", func() bool { return copied.Data["text"] == "changed" })
}
