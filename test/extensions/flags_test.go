package extensions_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"mizzen.dev/mizzen/test/testenv"
)

func TestEachControllerHasItsWorkersAndStateItsInterval(t *testing.T) {
	s := &fleetScene{scene: newScene(t)}
	s.a = s.join("a", env.Member(t, 0))
	manager := env.StartManager(t, env.Config, slices.Concat(plainFlags, fleetFlags, []string{
		"--operator-concurrent-reconciles=11", "--operator-required-workers=12", "--state-sync-workers=13",
		"--external-concurrent-reconciles=14", "--vsphere-concurrent-reconciles=15", "--state-sync-interval=0s",
	})...)
	app := s.open(gardener, gardenerKey)
	for controller, want := range map[string]float64{
		"operatorinstallation": 11, "operatorrequired": 12, "applicationstate": 13, "externalresource": 14, "vsphereantiaffinity": 15,
	} {
		testenv.Eventually(t, "the workers of "+controller, func() error {
			if got := manager.Metrics(t).Sum("controller_runtime_max_concurrent_reconciles", "controller="+controller); got != want {
				return fmt.Errorf("there are %v, want %v", got, want)
			}
			return nil
		})
	}

	last, _ := s.waitSaved(s.a, "db-1")
	testenv.Eventually(t, "two saves within the default interval", func() error {
		previous, id := last, "after-"+last.SecretRef
		s.report(s.a, "{state: {id: %s}}", id)
		last, _ = s.waitSaved(s.a, id)
		if pause := last.SavedAt.Sub(previous.SavedAt.Time); pause >= 10*time.Second {
			return fmt.Errorf("they were %s apart", pause)
		}
		return nil
	})
	s.remove(app)
	env.WaitGone(s, s.installation(s.a))
}

func TestAFailedDiscoveryIsRepeatedAtTheWarmUpInterval(t *testing.T) {
	s := newHookScene(t)
	extension := s.extension("e")
	s.answer("discovery.e", failure("starting"))
	s.createForNow(extension)
	env.StartManager(t, env.Config, append(plainFlags, "--extension-warmup-interval=50ms")...)
	s.until("five tries within the default interval", func() bool {
		tries := s.heard("discovery.e")
		return len(tries) >= 5 && tries[len(tries)-1].at.Sub(tries[len(tries)-5].at) < 2*time.Second
	})
}
