package templates_test

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/test/testenv"
)

func TestTheChartCacheFollowsItsFlags(t *testing.T) {
	builtIn, err := definitions.Objects("")
	testenv.Must(t, err)
	helmchart := builtIn[slices.IndexFunc(builtIn, func(d *unstructured.Unstructured) bool { return d.GetName() == "helmchart" })]
	for name, tc := range map[string]struct {
		flags    []string
		versions []string
		// again says that the last of the versions is downloaded, although the first was the same.
		again, swept bool
	}{
		"by default it is used again":   {versions: []string{"1.0.0", "2.0.0", "1.0.0"}},
		"a small cache has dropped it":  {flags: []string{"--helm-cache-max-bytes=1"}, versions: []string{"1.0.0", "2.0.0", "1.0.0"}, again: true},
		"the newest version expires":    {flags: []string{"--helm-cache-mutable-ttl=1ns"}, versions: []string{"latest", "latest"}, again: true},
		"an exact one, which then goes": {[]string{"--helm-cache-immutable-ttl=1ns", "--helm-cache-sweep-interval=10ms"}, []string{"1.0.0", "1.0.0"}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			s, server := newScene(t), testenv.NewChartServer(t, false, nil)
			for _, version := range []string{"1.0.0", "2.0.0"} {
				server.Publish(t, "web", version, map[string]string{"templates/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}"})
			}
			definition := helmchart.DeepCopy()
			definition.SetNamespace(s.namespace)
			s.create(definition)
			manager, before := env.StartManager(t, env.Config, tc.flags...), 0
			for i, version := range tc.versions {
				before = server.Requests()
				app := &v1beta1.Application{ObjectMeta: s.meta(fmt.Sprint("app-", i))}
				testenv.Must(t, yaml.Unmarshal(fmt.Appendf(nil, `components: [{name: %s, type: helmchart, properties: {chart: {source: web, version: %s, repoURL: %q}}}]`,
					app.Name, version, server.URL), &app.Spec))
				s.create(app)
				env.WaitFor(t, app, "phase running", func() bool { return app.Status.Phase == v1beta1.PhaseRunning })
			}
			if again := server.Requests() > before; again != tc.again {
				t.Errorf("downloading it again is %t", again)
			}
			testenv.Eventually(t, "the size of the cache", func() error {
				if size := manager.Metrics(t).Sum("kubevela_helm_chart_cache_bytes"); size == 0 != tc.swept {
					return fmt.Errorf("it is %v", size)
				}
				return nil
			})
		})
	}
}
