package delivery_test

import (
	"fmt"
	"testing"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

const configMapWriter = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: writer}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, create, update, patch, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: writer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: writer}
subjects: [{kind: ServiceAccount, name: deployer}, {kind: Group, name: writers}]
`

func TestObjectsAreHandledAsTheAnnotatedIdentity(t *testing.T) {
	s := newScene(t)
	s.run("a service account", func(s *scene) {
		s.requireActsAs(map[string]string{oam.AnnotationServiceAccount: "deployer"}, "system:serviceaccount:"+s.namespace+":deployer", nil)
	})
	s.run("a user with groups, ahead of a service account", func(s *scene) {
		s.requireActsAs(map[string]string{
			oam.AnnotationUsername: "tenant", oam.AnnotationGroup: "readers,writers", oam.AnnotationServiceAccount: "other",
		}, "tenant", []string{"readers", "writers"})
	})
	s.run("not groups alone", func(s *scene) {
		requests, app := s.record(), s.app("app", note("note", "one"))
		app.Annotations[oam.AnnotationGroup] = "readers"
		s.deliverApp(app)
		s.requireNone("impersonation", requests().Filter(func(r testenv.Request) bool { return r.User != "" || len(r.Groups) > 0 }))
	})
	s.run("one without permission is refused", func(s *scene) {
		s.createAll(configMapWriter)
		app := s.app("app", objects("account", serviceAccount("robot")))
		app.Annotations[oam.AnnotationServiceAccount] = "deployer"
		s.create(app)
		s.waitMessage(app, "forbidden", "deployer", "serviceaccounts")
		s.equal("objects", []string{}, s.owned(app))
		s.remove(app) // nothing was made, so nothing needs the permission
	})
}

func TestAUserThatAdmissionCannotHaveRecordedIsIgnored(t *testing.T) {
	s := newScene(t, "--feature-gates=AuthenticateApplication=true", "--authentication-with-user=false", "--authentication-default-user=anyone")
	s.requireActsAs(map[string]string{oam.AnnotationUsername: "admin", oam.AnnotationGroup: "writers"}, "anyone", []string{"writers"})
}

func (s *scene) requireActsAs(annotations map[string]string, user string, groups []string) {
	s.Helper()
	s.createAll(configMapWriter)
	requests, app := s.record(), s.app("app", note("note", "one"), note("dropped", "one"))
	app.Annotations = annotations
	s.deliverApp(app)
	s.release(app, note("note", "two"))
	s.requireRecreated(s.configMap("note"))
	s.remove(app)

	for _, r := range requests() {
		switch {
		case r.Resource == "configmaps" && r.Name != "":
			s.equal(fmt.Sprint("the identity of ", r), []any{user, groups}, []any{r.User, r.Groups})
		case r.Group == "core.oam.dev" || r.Resource == "events":
			s.equal(fmt.Sprint("the identity of ", r), "", r.User)
		}
	}
}
