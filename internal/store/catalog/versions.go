package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

var threeIntegers = regexp.MustCompile(`^\d+\.\d+\.\d+$`)

// RevisionName returns the web-v3 of web and 3.
func RevisionName(definition, version string) string { return definition + "-v" + version }

// NamedRevision returns the name that spec.version or the annotation gives the revision, or "" if revisions are counted.
func (d Definition) NamedRevision() string {
	if named := cmp.Or(d.Version, d.Object.GetAnnotations()[oam.AnnotationRevisionName]); named != "" {
		return RevisionName(d.Object.GetName(), named)
	}
	return ""
}

// CheckVersion applies the version rules that need only the definition.
func (d Definition) CheckVersion() error {
	switch annotated := d.Object.GetAnnotations()[oam.AnnotationRevisionName]; {
	case d.Version != "" && !threeIntegers.MatchString(d.Version):
		return fmt.Errorf("spec.version is %q; use three integers, such as 1.2.0", d.Version)
	case d.Version != "" && annotated != "":
		return fmt.Errorf("spec.version and the annotation %s both name the revision; keep one", oam.AnnotationRevisionName)
	}
	if name := d.NamedRevision(); name != "" {
		if faults := validation.IsDNS1123Subdomain(name); len(faults) > 0 {
			return fmt.Errorf("%q cannot be the name of a revision: %s", name, faults[0])
		}
	}
	return nil
}

// CheckRevision applies the rule that a named revision never changes. existing is the revision that NamedRevision names.
func (d Definition) CheckRevision(existing *v1beta1.DefinitionRevision) error {
	field := "spec.version"
	if d.Version == "" {
		field = "the annotation " + oam.AnnotationRevisionName
	}
	switch {
	case !IsRevisionOf(existing, d.Type, d.Object.GetName()):
		return fmt.Errorf("revision %s belongs to another definition; change %s", existing.Name, field)
	case !d.Matches(existing):
		return fmt.Errorf("revision %s exists with another spec, and is never rewritten; change %s", existing.Name, field)
	}
	return nil
}

// DefinitionName returns the name of the definition that a revision is of.
func DefinitionName(revision *v1beta1.DefinitionRevision) string {
	if held, ok := HeldBy(revision); ok && held.Object.GetName() != "" {
		return held.Object.GetName()
	}
	return revision.Labels[RevisionLabel(revision.Spec.DefinitionType)]
}

// RevisionLabel returns the key of the label that names a revision's definition.
func RevisionLabel(typ v1beta1.DefinitionType) string { return revisionLabels[typ] }

var revisionLabels = map[v1beta1.DefinitionType]string{
	v1beta1.DefinitionComponent:    oam.LabelComponentDefinition,
	v1beta1.DefinitionTrait:        oam.LabelTraitDefinition,
	v1beta1.DefinitionPolicy:       oam.LabelPolicyDefinition,
	v1beta1.DefinitionWorkflowStep: oam.LabelWorkflowStepDefinition,
}

// IsRevisionOf reports whether a revision holds that definition. Its name does not tell: all kinds share one set of names.
func IsRevisionOf(revision *v1beta1.DefinitionRevision, typ v1beta1.DefinitionType, name string) bool {
	held, ok := HeldBy(revision)
	return ok && held.Type == typ && DefinitionName(revision) == name
}

// Pick returns the revision, among those of one namespace, that a pinned use means, or nil. With partial, and
// no revision of exactly that name, v1 and v1.2 stand for the highest version that begins so.
func (u Use) Pick(revisions []*v1beta1.DefinitionRevision, partial bool) *v1beta1.DefinitionRevision {
	var best *v1beta1.DefinitionRevision
	var highest *version.Version
	name, exact := u.Name(), u.revisionName()
	for _, revision := range revisions {
		if !u.Pinned() || !IsRevisionOf(revision, u.Kind, name) {
			continue
		}
		if revision.Name == exact {
			return revision
		}
		if !partial || !strings.HasPrefix(revision.Name, exact+".") {
			continue
		}
		if v, err := version.Parse(strings.TrimPrefix(revision.Name, name+"-")); err == nil && (best == nil || v.GreaterThan(highest)) {
			best, highest = revision, v
		}
	}
	return best
}
