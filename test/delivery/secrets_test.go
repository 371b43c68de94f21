package delivery_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

func password(value string) v1beta1.Component {
	return objects("login", secret("login", "stringData: {password: "+value+"}"))
}

// companions returns the Secrets that a tracker owns.
func (s *scene) companions(tracker *v1beta1.ResourceTracker) []corev1.Secret {
	s.Helper()
	secrets := &corev1.SecretList{}
	s.must(env.Client.List(s.Context(), secrets))
	return slices.DeleteFunc(secrets.Items, func(secret corev1.Secret) bool {
		return !slices.ContainsFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == tracker.UID })
	})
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

func TestASecretsManifestRestsInACompanionThatGoesWithTheTracker(t *testing.T) {
	s := newScene(t)
	hold := s.proxy.Hold(s, func(r testenv.Request) bool { return changesTo("secrets")(r) && r.Name == "login" })
	app := s.submit("app", password("first-sesame"))
	hold.WaitHits(s, 1)
	first := s.waitTracked(app)
	s.equal("companions before the Secret exists", 1, len(s.companions(first)))
	hold.Lift()
	s.waitRunning(app)

	s.release(app, password("second-sesame"))
	second := s.waitTracked(app)
	s.settle()
	s.equal("companions of the old and the new tracker", []int{0, 1}, []int{len(s.companions(first)), len(s.companions(second))})

	s.remove(app)
	s.equal("companions left", 0, len(s.companions(second)))
}

func TestALostCompanionDoesNotBlankTheSecret(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app", password("first-sesame"))
	login := read(s, s.secret("login"))
	s.whileStopped(func() { s.delete(&s.companions(s.waitTracked(app))[0]) })
	s.ping()
	s.manager.WaitIdle(s, 2)
	s.requireUntouched(login)

	s.release(app, password("second-sesame"))
	s.requireRecreated(login)
	s.equal("the recreated value", "second-sesame", string(login.Data["password"]))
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
