package render

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// inheritance is what an Application's metadata passes on to its objects.
type inheritance struct {
	labels      map[string]string
	annotations map[string]string
	// unwanted annotations are removed even where a template sets them.
	unwanted []string
}

func newInheritance(app *v1beta1.Application) inheritance {
	h := inheritance{
		labels:      withoutMizzenKeys(oam.WithoutBookkeeping(app.Labels)),
		annotations: withoutMizzenKeys(app.Annotations),
		unwanted: append(strings.Split(app.Annotations[oam.AnnotationFilterAnnotations], ","),
			corev1.LastAppliedConfigAnnotation, oam.AnnotationInplaceUpgrade,
			oam.AnnotationFilterLabels, oam.AnnotationFilterAnnotations, oam.AnnotationTraitIndex),
	}
	for key := range strings.SplitSeq(app.Annotations[oam.AnnotationFilterLabels], ",") {
		delete(h.labels, strings.TrimSpace(key))
	}
	return h
}

// annotate returns an object's final annotations, or nil if it has none.
func (h inheritance) annotate(own map[string]string) map[string]string {
	annotations := merged(own, h.annotations)
	for _, key := range h.unwanted {
		delete(annotations, key)
	}
	if len(annotations) == 0 {
		return nil
	}
	return annotations
}

func withoutMizzenKeys(m map[string]string) map[string]string {
	m = maps.Clone(m)
	maps.DeleteFunc(m, func(key, _ string) bool {
		domain, _, prefixed := strings.Cut(key, "/")
		return prefixed && (domain == oam.MizzenDomain || strings.HasSuffix(domain, "."+oam.MizzenDomain))
	})
	return m
}

// checkMetadata makes sure that the accessors of an unstructured object lose nothing: they read
// a field of the wrong type as absent.
func checkMetadata(obj map[string]any) error {
	if obj["metadata"] == nil {
		delete(obj, "metadata")
		return nil
	}
	metadata, ok := obj["metadata"].(map[string]any)
	if !ok {
		return errors.New("metadata: expected an object")
	}
	for _, name := range []string{"name", "namespace"} {
		if _, ok := metadata[name].(string); !ok && metadata[name] != nil {
			return fmt.Errorf("metadata.%s: expected string, got %v", name, metadata[name])
		}
	}
	for _, name := range []string{"labels", "annotations"} {
		if err := valuesToText(metadata[name]); err != nil {
			return fmt.Errorf("metadata.%s: %w", name, err)
		}
	}
	return nil
}

// valuesToText lets "version: 1" through as "1". vela-core delivers such an object too, though without the map.
func valuesToText(m any) error {
	values, ok := m.(map[string]any)
	if !ok && m != nil {
		return errors.New("expected an object")
	}
	for key, value := range values {
		switch value.(type) {
		case string:
		case nil:
			values[key] = ""
		case bool, int64, float64:
			values[key] = fmt.Sprint(value)
		default:
			return fmt.Errorf("the value of %q is not a string", key)
		}
	}
	return nil
}

// RevisionLabel returns a revision's name as a label's value. Where that would be too long, the Application's name is cut, and not the number.
func RevisionLabel(name string) string {
	excess, number := len(name)-validation.LabelValueMaxLength, strings.LastIndex(name, "-v")
	if excess <= 0 || number <= excess {
		return name
	}
	return name[:number-excess] + name[number:]
}
