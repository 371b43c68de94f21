package manager

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/test/testenv"
)

func TestTheAddonRegistryIsMadeOnceAndThenLeftToItsUsers(t *testing.T) {
	namespace := env.Namespace(t)
	start := func(proxy *testenv.Proxy) *testenv.Manager {
		return env.StartManager(t, proxy.Config, "--addon-registry=https://addons.test/official", "--system-definition-namespace="+namespace)
	}
	manager := start(testenv.NewProxy(t, env.Config))
	registry := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "vela-addon-registry"}}
	env.WaitFor(t, registry, "the registry", func() bool {
		return registry.Data["registries"] == `{"KubeVela":{"name":"KubeVela","helm":{"url":"https://addons.test/official"}}}`
	})
	env.Update(t, registry, func() { registry.Data["registries"] = "{}" })
	manager.Stop(t)

	proxy := testenv.NewProxy(t, env.Config)
	manager = start(proxy)
	testenv.Eventually(t, "the next manager to find it", func() error {
		if made := proxy.Requests().Filter(func(r testenv.Request) bool { return r.Name == registry.Name && r.Code != 0 }); len(made) == 0 {
			return errors.New("it has not asked")
		}
		return nil
	})
	manager.Stop(t)
	env.WaitFor(t, registry, "the user's edit", func() bool { return registry.Data["registries"] == "{}" })
}
