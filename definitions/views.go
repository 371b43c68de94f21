package definitions

import (
	"fmt"
	"path"
	"strings"

	"cuelang.org/go/cue/format"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Views returns the VelaQL views under views/ as ConfigMaps, ready to create in namespace.
//
// KubeVela's command line and VelaUX evaluate them, and look for them in vela-system only. VelaUX does so with CUE 0.9.
func Views(namespace string) ([]*unstructured.Unstructured, error) {
	shared, err := sharedParts()
	if err != nil {
		return nil, fmt.Errorf("loading the views: %w", err)
	}
	var views []*unstructured.Unstructured
	err = eachFile("views", func(name, src string) error {
		assembled, err := shared.assemble(name, src)
		if err != nil {
			return err
		}
		template, err := format.Source([]byte(assembled), format.UseSpaces(2), format.TabIndent(false))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		view := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"template": string(template)}}}
		view.SetName(strings.TrimSuffix(path.Base(name), ".cue"))
		view.SetNamespace(namespace)
		views = append(views, view)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("loading the views: %w", err)
	}
	return views, nil
}
