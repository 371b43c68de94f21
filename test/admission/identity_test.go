package admission

import (
	"fmt"
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

const claimed = "annotations: {" + oam.AnnotationUsername + ": root, " + oam.AnnotationGroup + ": admins}"

func (o outcome) isStamped(t *testing.T, user, groups string) {
	t.Helper()
	got := o.is(t, expectation{}).GetAnnotations()
	if got[oam.AnnotationUsername] != user || got[oam.AnnotationGroup] != groups {
		t.Errorf("the annotations are %v, want user %q and groups %q", got, user, groups)
	}
}

func TestTheAuthorIsRecorded(t *testing.T) {
	t.Parallel()
	s := served(t, gates("AuthenticateApplication"), "--authentication-with-user", "--authentication-group-pattern=team:*,ops")
	alice, bob := s.author(t, "alice", "team:a", "devops", "team:b,admins"), s.author(t, "bob")
	account := application("app", "annotations: {"+oam.AnnotationServiceAccount+": deployer}", components(web))

	alice.create(t, account).is(t, refused("metadata.annotations[app.oam.dev/service-account-name]: "))
	s.create(t, account, client.DryRunAll).isStamped(t, "", "") // the manager's own user
	s.create(t, application("app", claimed, components(web)), client.DryRunAll).isStamped(t, "root", "admins")
	alice.create(t, application("app", claimed, components(web)), client.DryRunAll).isStamped(t, "alice", "team:a")
	alice.create(t, app(components(web))).isStamped(t, "alice", "team:a")
	bob.patch(t, application("app", "finalizers: [test.dev/hold]", "")).isStamped(t, "alice", "team:a")
	bob.patch(t, application("app", claimed, ""), client.DryRunAll).isStamped(t, "bob", "")
	bob.patch(t, app(components())).isStamped(t, "bob", "")
}

// Its manager leads, and would reconcile the Applications of parallel tests.
func TestGroupsAloneGoWithTheDefaultUser(t *testing.T) {
	s, proxy := newSite(t), testenv.NewProxy(t, env.Config)
	s.serve(t, proxy.Config, gates("AuthenticateApplication"), "--authentication-default-user=nobody", "--enable-leader-election=false",
		"--ignore-definition-without-controller-version")
	s.author(t, "dora", "kubevela:dev", "other").create(t, application("app", claimed, components(web))).isStamped(t, "", "kubevela:dev")
	testenv.Eventually(t, "a request as the default user", func() error {
		made := proxy.Requests().Filter(func(r testenv.Request) bool { return r.Resource == "deployments" })
		if !slices.ContainsFunc(made, func(r testenv.Request) bool {
			return r.User == "nobody" && slices.Equal(r.Groups, []string{"kubevela:dev"})
		}) {
			return fmt.Errorf("there are only:\n%s", made)
		}
		return nil
	})
}
