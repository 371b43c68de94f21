package restrict

import (
	"fmt"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

// Fault is a mistake in a definition's restrictions.
type Fault struct {
	Path    *field.Path
	Problem string
}

func (f Fault) Error() string { return fmt.Sprintf("%s: %s", f.Path, f.Problem) }

type faults []Fault

func (f *faults) addf(path *field.Path, format string, args ...any) {
	*f = append(*f, Fault{path, fmt.Sprintf(format, args...)})
}

// Check finds the restrictions of a definition that would not do what their author means.
func Check(kind v1beta1.DefinitionType, spec *v1beta1.Restrictions, annotations map[string]string) []Fault {
	var f faults
	const unsupported = "this restriction is not supported, so nobody could use the definition"
	annotated := field.NewPath("metadata", "annotations")
	for _, pattern := range annotatedPatterns(annotations) {
		f.checkPattern(annotated.Key(oam.AnnotationRestrictNamespaces), pattern)
	}
	if annotations[oam.AnnotationRequireRoles] != "" {
		f.addf(annotated.Key(oam.AnnotationRequireRoles), unsupported)
	}
	if spec == nil {
		return f
	}
	at := field.NewPath("spec", "restrictions")
	for _, name := range spec.Unknown.Paths() {
		f.addf(at.Child(name), unsupported+"; there are namespaces, namespaceSelector and quota")
	}
	f.checkMatch(at, spec.NamespaceMatch)
	if len(spec.Quota) > 0 && kind != v1beta1.DefinitionComponent && kind != v1beta1.DefinitionTrait {
		f.addf(at.Child("quota"), "only components and traits have quotas")
		return f
	}
	for i, quota := range spec.Quota {
		entry := at.Child("quota").Index(i)
		f.checkMatch(entry, quota.NamespaceMatch)
		switch {
		case quota.Warn == nil && quota.Limit == nil:
			f.addf(entry, "give warn, limit or both")
		case quota.Warn != nil && quota.Limit != nil && *quota.Warn > *quota.Limit:
			f.addf(entry.Child("warn"), "%d is above the limit of %d, and so would never be reached", *quota.Warn, *quota.Limit)
		case isEmpty(quota.NamespaceMatch) && i < len(spec.Quota)-1:
			f.addf(entry, "it matches every namespace, and so hides the entries after it; put it last")
		}
	}
	return f
}

func (f *faults) checkMatch(at *field.Path, match v1beta1.NamespaceMatch) {
	for i, pattern := range match.Namespaces {
		f.checkPattern(at.Child("namespaces").Index(i), pattern)
	}
	if _, err := metav1.LabelSelectorAsSelector(match.NamespaceSelector); err != nil {
		f.addf(at.Child("namespaceSelector"), "%v", err)
	}
}

func (f *faults) checkPattern(at *field.Path, pattern string) {
	if _, err := path.Match(pattern, ""); err != nil {
		f.addf(at, "%q is not a pattern such as team-*: %v", pattern, err)
	} else if pattern == "" || pattern != strings.TrimSpace(pattern) {
		f.addf(at, "%q matches no namespace, since it is empty or has space around it", pattern)
	}
}
