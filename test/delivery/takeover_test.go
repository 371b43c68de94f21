package delivery_test

import (
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// recreateAsVelaCore replaces each tracked object by what vela-core would have made of its manifest.
func (s *scene) recreateAsVelaCore(app *v1beta1.Application) {
	s.Helper()
	for _, entry := range s.entries(s.waitTracked(app)) {
		object := s.manifest(string(entry.Raw.Raw))
		labels, annotations := object.GetLabels(), map[string]string{}
		labels[oam.LabelRenderHash] = "0123456789abcdef"
		maps.Copy(annotations, object.GetAnnotations())
		maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.Contains(key, oam.MizzenDomain) })
		if entry.Kind != "ConfigMap" {
			annotations[oam.AnnotationLastApplied] = string(entry.Raw.Raw)
		}
		object.SetLabels(labels)
		object.SetAnnotations(annotations)
		s.delete(object)
		s.create(object, client.FieldOwner("kubevela"))
	}
	s.reportReady()
}

func TestVelaCoresFieldsBecomeOursAtTheNextChange(t *testing.T) {
	s := newScene(t)
	app := s.deliver("app",
		component("web", "webservice", `{image: "web:1", cpu: "0.1", env: [{name: OLD, value: a}, {name: KEPT, value: b}]}`),
		objects("settings", configMap("settings", `{old: a, kept: b}`)))
	s.settle()
	requests := s.record()
	s.whileStopped(func() {
		s.recreateAsVelaCore(app)
		s.patch(s.configMap("settings"), `{"data":{"foreign":"c"}}`)
	})
	s.settle()
	s.requireNone("write at the takeover", requests().Filter(testenv.Request.IsWrite))
	deployment, settings := read(s, s.deployment("web")), read(s, s.configMap("settings"))

	s.release(app,
		component("web", "webservice", `{image: "web:1", env: [{name: KEPT, value: b}]}`),
		objects("settings", configMap("settings", `{kept: b}`)))
	s.requireKept(deployment, settings)
	s.equal("environment", []corev1.EnvVar{{Name: "KEPT", Value: "b"}}, mainContainer(read(s, deployment)).Env)
	s.equal("resources", corev1.ResourceRequirements{}, mainContainer(deployment).Resources)
	s.equal("data", map[string]string{"kept": "b", "foreign": "c"}, read(s, settings).Data)
	s.equal("the last-applied annotation", "", deployment.Annotations[oam.AnnotationLastApplied])
	for _, entry := range append(deployment.ManagedFields, settings.ManagedFields...) {
		if entry.Manager == "kubevela" {
			s.Errorf("kubevela still owns %s", s.json(entry.FieldsV1))
		}
	}
	s.requireQuiet()
}
