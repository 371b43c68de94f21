package delivery_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func password(value string) v1beta1.Component {
	return objects("login", secret("login", "stringData: {password: "+value+"}"))
}

// companions returns the Secrets in which the manifests of an Application's Secrets rest.
func (s *scene) companions(app *v1beta1.Application) []corev1.Secret {
	s.Helper()
	secrets := &corev1.SecretList{}
	s.must(env.Client.List(s.Context(), secrets, client.InNamespace(app.Namespace)))
	return slices.DeleteFunc(secrets.Items, func(secret corev1.Secret) bool { return !metav1.IsControlledBy(&secret, app) })
}

// companion returns the only one, which must hold the value.
func (s *scene) companion(app *v1beta1.Application, value string) *corev1.Secret {
	s.Helper()
	all := s.companions(app)
	if len(all) != 1 || string(all[0].Data["password"]) != value {
		s.Fatalf("the companions are %s, want one with %s", s.json(all), value)
	}
	return &all[0]
}

// requireNoLeak looks for values in all that Mizzen writes about an Application, its revisions aside.
func (s *scene) requireNoLeak(app *v1beta1.Application, values ...string) {
	s.Helper()
	for place, text := range map[string]string{
		"status": s.json(read(s, app).Status), "events": s.json(s.events(app)), "trackers": s.json(s.trackers(app)), "log": s.manager.Log(s),
	} {
		for _, value := range values {
			if strings.Contains(text, value) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value))) {
				s.Errorf("%q is in the %s: %s", value, place, text)
			}
		}
	}
}

func TestASecretIsRepairedWithoutShowingItsValue(t *testing.T) {
	s := newScene(t, "--log-debug")
	app := s.deliver("app", password("first-sesame"))
	s.equal("the tracker has the manifest", false, s.entry(s.waitTracked(app), "Secret").Raw != nil)
	s.requireQuiet()

	login := s.secret("login")
	s.patch(login, `{"stringData":{"password":"stray-sesame"}}`)
	env.WaitFor(s, login, "the value to be restored", func() bool { return string(login.Data["password"]) == "first-sesame" })
	s.waitEvent(app, corev1.EventTypeNormal, "Repaired", "Secret")

	s.release(app, password("second-sesame"))
	s.requireRecreated(login)
	s.equal("the recreated value", "second-sesame", string(login.Data["password"]))
	s.settle()
	s.requireNoLeak(app, "first-sesame", "second-sesame", "stray-sesame")
}

func TestASecretsCompanion(t *testing.T) {
	newScene(t).together(cases{
		"it holds the manifest, and goes with the tracker": func(s *scene) {
			hold := s.proxy.Hold(s, func(r testenv.Request) bool { return changesTo("secrets")(r) && r.Name == "login" })
			app := s.submit("app", password("first-sesame"))
			hold.WaitHits(s, 1)
			s.companion(app, "first-sesame") // before the Secret exists
			hold.Lift()
			s.waitRunning(app)

			s.release(app, password("second-sesame"))
			s.settle()
			s.companion(app, "second-sesame")

			s.remove(app)
			s.equal("companions left", 0, len(s.companions(app)))
		},
		"its loss does not blank the Secret": func(s *scene) {
			app := s.deliver("app", password("first-sesame"))
			login := read(s, s.secret("login"))
			s.whileStopped(func() { s.delete(s.companion(app, "first-sesame")) })
			s.settle()
			s.requireUntouched(login)
			s.requireRecreated(login)
			s.equal("the recreated value", "first-sesame", string(login.Data["password"]))
		},
	})
}

// The API server quotes a value of the wrong type in its error.
func TestARefusedSecretDoesNotShowItsValue(t *testing.T) {
	s := newScene(t, "--max-workflow-step-error-retry-times=0")
	app := s.submit("app", password("73196428501"))
	s.waitPhase(app, v1beta1.PhaseWorkflowFailed)
	s.waitMessage(app, "login")
	s.settle()
	s.requireNoLeak(app, "73196428501")
}
