package manager

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/test/testenv"
)

func TestTheAddonRegistryIsMadeOnceAndThenLeftToItsUsers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	flags := []string{"--addon-registry=https://addons.test/official", "--system-definition-namespace=" + s.namespace}
	manager := s.start(t, flags...)
	registry := &corev1.ConfigMap{ObjectMeta: s.meta("vela-addon-registry")}
	env.WaitFor(t, registry, "the registry", func() bool {
		return registry.Data["registries"] == `{"KubeVela":{"name":"KubeVela","helm":{"url":"https://addons.test/official"}}}`
	})
	env.Update(t, registry, func() { registry.Data["registries"] = "{}" })
	manager.Stop(t)

	requests := s.Record()
	manager = s.start(t, flags...)
	testenv.Eventually(t, "the next manager to find it", func() error {
		if made := requests().Filter(func(r testenv.Request) bool { return r.Name == registry.Name && r.Code != 0 }); len(made) == 0 {
			return errors.New("it has not asked")
		}
		return nil
	})
	manager.Stop(t)
	env.WaitFor(t, registry, "the user's edit", func() bool { return registry.Data["registries"] == "{}" })
}
