package delivery_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// With no retries allowed, the order must be right at the first try.
func TestAContainerAndItsContentsApplyFromOneComponent(t *testing.T) {
	s := newScene(t, "--max-workflow-step-error-retry-times=0")
	s.run("a Namespace", func(s *scene) {
		inner := s.in(s.T, s.namespace+"-inner")
		s.deliver("app", objects("all", configMapIn(inner.namespace, "content"),
			fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, inner.namespace)))
		s.equal("the content exists", true, s.exists(inner.configMap("content")))
	})
	s.run("a CRD", func(s *scene) {
		group := s.namespace + ".example.com"
		widget := fmt.Sprintf(`{apiVersion: %s/v1, kind: Widget, metadata: {name: one}, spec: {size: 3}}`, group)
		definition := crd(group, `size: {type: integer}`)
		app := s.deliver("app", objects("all", widget, definition))
		size, _, err := unstructured.NestedInt64(read(s, s.manifest(widget)).Object, "spec", "size")
		s.must(err)
		s.equal("size", int64(3), size)
		s.requireRecreated(s.manifest(widget))

		s.remove(app)
		s.equal("the CRD is left", false, s.exists(s.manifest(definition)))
	})
}
