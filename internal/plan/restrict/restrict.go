// Package restrict decides which Applications may use a definition, and how often.
//
// What counts is the Application's own namespace, and not those that it delivers to. No message tells which namespaces would
// be allowed, since the reader may have no right to the definition.
package restrict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
)

// Rules are the restrictions of one definition, from its spec and its annotations.
type Rules struct {
	allowed v1beta1.NamespaceMatch
	quotas  []v1beta1.Quota
	// unenforced names the restrictions that Mizzen does not know. To ignore one would open what its author has closed.
	unenforced []string
}

// Of reads a definition's restrictions. Namespaces in the spec take the place of those in the annotation.
func Of(spec *v1beta1.Restrictions, annotations map[string]string) (r Rules) {
	if spec != nil {
		r.allowed, r.quotas = spec.NamespaceMatch, spec.Quota
		for _, path := range spec.Unknown.Paths() {
			r.unenforced = append(r.unenforced, "spec.restrictions."+path)
		}
	}
	if isEmpty(r.allowed) {
		r.allowed.Namespaces = annotatedPatterns(annotations)
	}
	if annotations[oam.AnnotationRequireRoles] != "" {
		r.unenforced = append(r.unenforced, oam.AnnotationRequireRoles)
	}
	return r
}

func annotatedPatterns(annotations map[string]string) (patterns []string) {
	for pattern := range strings.SplitSeq(annotations[oam.AnnotationRestrictNamespaces], ",") {
		pattern = strings.TrimSpace(pattern)
		if pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// SameAnnotations reports whether two sets of a definition's annotations restrict it alike.
func SameAnnotations(a, b map[string]string) bool {
	return a[oam.AnnotationRestrictNamespaces] == b[oam.AnnotationRestrictNamespaces] && a[oam.AnnotationRequireRoles] == b[oam.AnnotationRequireRoles]
}

// IsZero reports whether the definition is open to all.
func (r Rules) IsZero() bool { return isEmpty(r.allowed) && len(r.quotas)+len(r.unenforced) == 0 }

func isEmpty(m v1beta1.NamespaceMatch) bool {
	return len(m.Namespaces) == 0 && m.NamespaceSelector == nil
}

// Namespace is that of an Application.
type Namespace struct {
	Name string
	// Read is called only where the name does not settle a question.
	Read func() (*metav1.ObjectMeta, error)
}

// matches takes a pattern or a selector that is malformed for one that matches nothing.
func (n Namespace) matches(m v1beta1.NamespaceMatch) (bool, error) {
	isNamed := slices.ContainsFunc(m.Namespaces, func(pattern string) bool {
		matched, _ := path.Match(pattern, n.Name)
		return matched
	})
	if isNamed || isEmpty(m) {
		return true, nil
	}
	selector, fault := metav1.LabelSelectorAsSelector(m.NamespaceSelector)
	if usable := m.NamespaceSelector != nil && fault == nil; !usable || selector.Empty() {
		return usable, nil
	}
	object, err := n.Read()
	return err == nil && selector.Matches(labels.Set(object.Labels)), err
}

// Refusal says why a namespace may not use the definition, in words that follow its name. It is empty if it may.
func (r Rules) Refusal(in Namespace) (string, error) {
	if len(r.unenforced) > 0 {
		return fmt.Sprintf("may not be used, since its restriction %s is not supported", r.unenforced[0]), nil
	}
	if allowed, err := in.matches(r.allowed); allowed || err != nil {
		return "", err
	}
	return fmt.Sprintf("is restricted, and may not be used in namespace %s", in.Name), nil
}

// AbstractRefusal is Refusal for a type whose definition is abstract. Unlike restrictions, that belongs to a revision.
func AbstractRefusal(definitions *v1beta1.Definitions, kind v1beta1.DefinitionType, typ string) string {
	component, trait := render.FindComponent(definitions, typ), render.FindTrait(definitions, typ)
	if kind == v1beta1.DefinitionComponent && component != nil && component.Abstract || kind == v1beta1.DefinitionTrait && trait != nil && trait.Abstract {
		return "is abstract, so no Application may use it"
	}
	return ""
}
