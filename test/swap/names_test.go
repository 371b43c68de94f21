package swap_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func TestAnUpgradeKeepsTheNameOfAnUnnamedSecret(t *testing.T) {
	s, previous := previousMizzen(t, testenv.Options{CRDs: true})
	s.setUp()
	s.stop(s.checkUnnamedSecret(previous))
}

func TestASwapKeepsTheNameOfAnUnnamedSecret(t *testing.T) {
	s, velaCore := newKubeVelaSite(t, false)
	s.setUp()
	mizzen := s.checkUnnamedSecret(velaCore)
	before := s.stored()
	s.requireTakeover(s.rollOver(mizzen, velaCore), before)
}

// checkUnnamedSecret has an earlier controller deliver a Secret without a name, and returns the Mizzen that has taken over.
func (s *site) checkUnnamedSecret(earlier starter) *controller {
	s.Helper()
	s.install(s.scenarioFile("unnamed-definition"))
	old := earlier()
	s.release("unnamed")
	app := application("unnamed")
	secrets := func() (names []string) {
		var list corev1.SecretList
		s.must(s.env.Client.List(s.Context(), &list, client.HasLabels{oam.LabelTraitResource}, client.MatchingLabels{oam.LabelAppName: app.Name}))
		for _, secret := range list.Items {
			names = append(names, secret.Name)
		}
		return names
	}
	release := func(property, value string) {
		s.patch(app, types.JSONPatchType, `[{"op":"replace","path":"/spec/components/0/properties/`+property+`","value":"`+value+`"}]`)
		s.waitPhase(app, v1beta1.PhaseRunning)
		s.waitFor(app, "one Secret to be left", func() bool { return len(secrets()) == 1 })
	}
	plain := secrets()
	s.stop(old)

	mizzen := s.startMizzen()
	release("text", "two")
	s.equal("the Secret after a release that leaves it alone", plain, secrets())
	release("password", "other")
	release("password", "first")
	if keyed := secrets(); keyed[0] == plain[0] {
		s.Errorf("a new Secret is named %s, by the plain hash of its content", keyed[0])
	}
	s.settle(mizzen)
	return mizzen
}
