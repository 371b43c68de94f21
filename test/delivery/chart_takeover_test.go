package delivery_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

func (s *scene) loadShop() *chartv2.Chart {
	s.Helper()
	chart, err := loader.LoadArchive(bytes.NewReader(testenv.ChartArchive(s, "shop", "1.0.0", shopChart(nil))))
	s.must(err)
	return chart
}

// reinstallAsVelaCore leaves what vela-core would have: a release that Helm has installed with client-side writes and the
// Application's labels, whose objects the tracker lists with their manifests, and its record with a stub.
func (s *scene) reinstallAsVelaCore(app *v1beta1.Application) {
	s.Helper()
	tracker := s.waitTracked(app)
	labels := map[string]map[string]string{}
	for _, entry := range s.entries(tracker) {
		if object := s.manifest(fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s}}`, entry.Kind, entry.Name)); entry.Trait != "" {
			object.SetNamespace(s.namespace)
			labels[entry.Kind+entry.Name] = read(s, object).GetLabels()
			s.delete(object)
		}
	}
	for _, companion := range s.companions(app) {
		s.delete(&companion)
	}
	s.helmInstall(s.loadShop(), nil, func(install *action.Install) {
		install.ServerSideApply, install.Labels = false, map[string]string{oam.LabelAppName: app.Name, oam.LabelAppNamespace: app.Namespace, oam.LabelComponent: "shop"}
	})
	env.Update(s, tracker, func() {
		for i := range tracker.Spec.ManagedResources {
			entry := &tracker.Spec.ManagedResources[i]
			own, ofRelease := labels[entry.Kind+entry.Name]
			if !ofRelease {
				continue
			}
			object := s.manifest(fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s}}`, entry.Kind, entry.Name))
			object.SetNamespace(s.namespace)
			for key := range own {
				if !strings.Contains(key, "oam.dev/") {
					delete(own, key)
				}
			}
			s.must(env.Client.Patch(s.Context(), object, mergePatch(s.json(map[string]any{"metadata": map[string]any{"labels": own}})), client.FieldOwner("kubevela")))
			if strings.HasPrefix(entry.Name, "sh.helm.") {
				delete(object.Object, "data")
				object.SetLabels(own)
			}
			object.SetManagedFields(nil)
			entry.FieldPath, entry.Raw = "", &runtime.RawExtension{Raw: []byte(s.json(object))}
		}
	})
}

func TestHelmAndMizzenHandAReleaseToEachOther(t *testing.T) {
	s := newScene(t)
	s.run("one that Helm installed is adopted and upgraded", func(s *scene) {
		s.helmInstall(s.loadShop(), nil, func(*action.Install) {})
		settings := read(s, s.configMap("shop"))
		app := s.deliver("app", shopRelease(s.serveShop(nil), "1.0.0", "values: {extra: false}"))
		s.requireKept(settings)
		s.equal("data", map[string]string{"text": "default", "chart": "1.0.0"}, read(s, settings).Data)
		env.WaitGone(s, s.configMap("shop-extra"))
		s.equal("history", []string{"1 superseded", "2 deployed"}, s.helmHistory())
		s.remove(app)
		s.equal("history", []string{}, s.helmHistory())
	})
	s.run("one that an Application has orphaned is upgraded by Helm", func(s *scene) {
		app := s.app("app", shopRelease(s.serveShop(nil), "1.0.0", ""))
		app.Finalizers = []string{oam.FinalizerOrphan}
		s.remove(s.deliverApp(app))
		upgrade := action.NewUpgrade(s.helmIn(s.namespace))
		upgrade.Namespace, upgrade.WaitStrategy, upgrade.ForceConflicts = s.namespace, kube.HookOnlyStrategy, true
		_, err := upgrade.Run("shop", s.loadShop(), map[string]any{"text": "by hand"})
		s.must(err)
		s.equal("text and history", []string{"by hand", "1 superseded", "2 deployed"}, append([]string{s.text("shop")}, s.helmHistory()...))
	})
}
